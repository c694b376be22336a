package io.hurray4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A {@code serve} command in a process of its own. */
record Served(Process process, String address) implements AutoCloseable {
  static ProcessBuilder command(Object... args) {
    return Run.launcher("256m", Stream.concat(Stream.of("serve"), Stream.of(args)).toArray());
  }

  static Served start(Object... args) throws IOException {
    return start(command(args));
  }

  static Served start(ProcessBuilder builder) throws IOException {
    return start(builder, ProcessBuilder.Redirect.INHERIT);
  }

  static Served start(ProcessBuilder builder, Path log) throws IOException {
    return start(builder, ProcessBuilder.Redirect.to(log.toFile()));
  }

  static Served start(ProcessBuilder builder, ProcessBuilder.Redirect log) throws IOException {
    Process process = builder.redirectError(log).start();
    String line = process.inputReader().readLine();
    assertThat(line).startsWith("listening on ");
    return new Served(process, line.substring("listening on ".length()));
  }

  /** Waits until the server's log has a match for {@code pattern}. */
  void awaitLogged(Path log, String pattern) throws IOException, InterruptedException {
    while (!Pattern.compile(pattern).matcher(Files.readString(log)).find()) {
      assertThat(process.waitFor(10, TimeUnit.MILLISECONDS)).as("the server has ended").isFalse();
    }
  }

  @Override
  public void close() {
    process.destroy();
    process.onExit().join();
  }
}
