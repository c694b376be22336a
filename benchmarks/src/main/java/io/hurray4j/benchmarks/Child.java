package io.hurray4j.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.hurray4j.benchmarks.transfer.Congestion;
import io.hurray4j.benchmarks.transfer.EndProcess;
import io.hurray4j.benchmarks.transfer.Load;
import io.hurray4j.childjvm.ChildJvm;
import java.io.BufferedReader;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A running {@link EndProcess}, or a Python script that behaves as one. Whoever starts it closes
 * it.
 */
final class Child implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final Duration TIME_TO_EXIT = Duration.ofSeconds(20);

  private final Contender contender;
  private final Process process;
  private final BlockingQueue<Optional<String>> answers = new LinkedBlockingQueue<>();

  /** Starts the end that listens, or with its address the end that connects. */
  Child(Contender contender, Settings settings, @Nullable String address) throws IOException {
    List<String> command = new ArrayList<>(contender.placement(settings).launcher(address == null));
    String end = address == null ? requireNonNull(contender.listener) : contender.connector;
    if (end.endsWith(".py")) {
      command.addAll(settings.checkout().python(end));
    } else {
      command.addAll(
          new ChildJvm()
              .flags(Settings.JVM)
              .flags("-D" + Congestion.PROPERTY + "=" + settings.congestion())
              .flags("-Dproject.root=" + settings.checkout().root())
              .flags("--class-path=" + settings.checkout().classPath())
              .flags(contender.flags(settings))
              .command());
      command.addAll(List.of(EndProcess.class.getName(), Child.class.getPackageName() + "." + end));
    }
    if (address != null) {
      command.add(address);
    }
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
    builder.environment().putAll(contender.environment(settings));
    this.contender = contender;
    this.process = builder.start();
    Thread.ofPlatform().daemon().start(this::sortOutput);
  }

  private void sortOutput() {
    try (BufferedReader lines = process.inputReader(UTF_8)) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        if (line.startsWith(EndProcess.ANSWER)) {
          answers.add(Optional.of(line.substring(EndProcess.ANSWER.length())));
        } else {
          System.err.println(line);
        }
      }
    } catch (IOException killed) {
      // The same as its end.
    }
    answers.add(Optional.empty());
  }

  String answer() throws IOException, InterruptedException {
    Optional<String> answer = answers.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    if (answer == null) {
      throw new IOException(contender.label + " gave no answer in " + PATIENCE.toSeconds() + " s");
    }
    return answer.orElseThrow(() -> new IOException("a process of " + contender.label + " failed"));
  }

  /** Returns the nanoseconds for each item of {@code count} operations. */
  double time(Load load, int count) throws IOException, InterruptedException {
    process.outputWriter(UTF_8).append(load + " " + count + "\n").flush();
    return Double.parseDouble(answer()) / count / load.items();
  }

  /** Lets it exit by itself, so that a profiler in it writes its file. */
  @Override
  public void close() {
    try {
      process.getOutputStream().close();
    } catch (IOException alreadyGone) {
      // It has exited.
    }
    process
        .onExit()
        .completeOnTimeout(process, TIME_TO_EXIT.toSeconds(), TimeUnit.SECONDS)
        .join()
        .destroyForcibly();
  }
}
