package io.hurray4j.cli.limits;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.transport.Address;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A process that a test started, with both of its outputs in one file. Closing it kills it. */
record Child(Process process, Path log) implements AutoCloseable {
  String output() {
    try {
      return Files.readString(log);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Waits for a line that starts with {@code prefix}, and returns its rest. */
  String awaitLine(String prefix) throws InterruptedException {
    Pattern line = Pattern.compile("(?m)^" + Pattern.quote(prefix) + "(.*)\n");
    var unused = Scene.eventually(() -> !process.isAlive() || line.matcher(output()).find());
    Matcher found = line.matcher(output());
    assertThat(found.find()).as("a line with '%s' in:%n%s", prefix, output()).isTrue();
    return found.group(1);
  }

  Address address() throws InterruptedException {
    return Address.parse(awaitLine("listening on "));
  }

  /** Lets a program go on that waits for a line. */
  void proceed() throws IOException {
    process.outputWriter().append('\n').flush();
  }

  void signal(String name) throws IOException, InterruptedException {
    assertThat(new ProcessBuilder("kill", "-" + name, "" + process.pid()).start().waitFor())
        .isZero();
  }

  /** Waits for its end, which must have this code, and returns what it printed. */
  String exits(int code) throws InterruptedException {
    boolean ended = process.waitFor(Scene.PATIENCE.toSeconds(), TimeUnit.SECONDS);
    assertThat(ended).as("its end, after:%n%s", output()).isTrue();
    assertThat(process.exitValue()).as("its exit code, after:%n%s", output()).isEqualTo(code);
    return output();
  }

  /** Asserts that it is running, and has not run out of anything. */
  void assertHealthy() {
    assertThat(output()).doesNotContain("OutOfMemoryError", "Too many open files", "\tat ");
    assertThat(process.isAlive()).as(output()).isTrue();
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
