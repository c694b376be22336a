package io.hurray4j.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.hurray4j.childjvm.ChildJvm;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Starts real processes, and ends those that a test leaves behind. */
final class Programs implements AutoCloseable {
  private static final String PYTHON = "/usr/bin/python3";

  private final List<Process> started = new ArrayList<>();

  Process java(Class<?> example, Path socket) throws IOException {
    return start(new ChildJvm().shortLived().builder(example.getName(), socket));
  }

  Process python(String... arguments) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(PYTHON, "-B", "-W", "error::ResourceWarning");
    builder.command().addAll(List.of(arguments));
    builder.environment().put("PYTHONPATH", "../python/src");
    return start(builder);
  }

  static void assumeNumpy() throws IOException, InterruptedException {
    assumeTrue(
        System.getProperty("ci") != null
            || new ProcessBuilder("sh", "-c", PYTHON + " -c 'import numpy'").start().waitFor() == 0,
        "found no " + PYTHON + " with NumPy");
  }

  static void awaitListening(Process server) throws IOException {
    assertThat(server.inputReader(UTF_8).readLine()).startsWith("listening on ");
  }

  /** Returns the rest of what it prints, once it has succeeded. */
  static List<String> output(Process process) throws InterruptedException {
    CompletableFuture<List<String>> lines =
        CompletableFuture.supplyAsync(() -> process.inputReader(UTF_8).lines().toList());
    assertThat(process.waitFor()).as(() -> String.join("\n", lines.join())).isZero();
    return lines.join();
  }

  private Process start(ProcessBuilder builder) throws IOException {
    builder.environment().remove("JAVA_TOOL_OPTIONS"); // The JVM would announce them.
    started.add(builder.redirectErrorStream(true).start());
    return started.getLast();
  }

  @Override
  public void close() {
    started.forEach(Process::destroyForcibly);
  }
}
