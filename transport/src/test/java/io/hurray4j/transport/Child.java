package io.hurray4j.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.childjvm.ChildJvm;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** A {@link ChildMain} in a process of its own, with a heap of 256 MiB. Closing it kills it. */
public final class Child implements AutoCloseable {
  private final Process process;
  private final Path errors;
  private final BufferedReader answers;
  private final PrintStream commands;

  public Child(Map<String, String> environment) throws IOException {
    this(ChildMain.class, environment);
  }

  public Child(Class<?> main, Map<String, String> environment) throws IOException {
    errors = Files.createTempFile("hurray4j-child", ".log");
    ProcessBuilder builder =
        new ChildJvm()
            .shortLived()
            .flags("-Xmx256m", "-Dsun.misc.unsafe.memory.access=allow")
            .builder(main.getName())
            .redirectError(errors.toFile());
    builder.environment().putAll(environment);
    process = builder.start();
    answers = process.inputReader(UTF_8);
    commands = new PrintStream(process.getOutputStream(), true, UTF_8);
  }

  /** Sends a command, which {@link #answer} then waits for. */
  public void tell(String command) {
    commands.println(command);
  }

  public String answer() throws IOException {
    String line = answers.readLine();
    assertThat(line).as("the answer; its errors are: %s", Files.readString(errors)).isNotNull();
    return line;
  }

  public String ask(String command) throws IOException {
    tell(command);
    return answer();
  }

  /** Sends SIGKILL, and waits until the process has gone. */
  public void kill() {
    process.destroyForcibly().onExit().join();
  }

  @Override
  public void close() throws IOException {
    kill();
    String printed = Files.readString(errors);
    Files.delete(errors);
    assertThat(printed).as("the child's standard error").isEmpty();
  }
}
