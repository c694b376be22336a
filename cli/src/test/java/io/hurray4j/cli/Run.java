package io.hurray4j.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.hurray4j.cli.console.Terminal;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** What one command printed, and how it ended. */
record Run(int exitCode, String out, String err) {
  static final Path ROOT = Path.of(System.getProperty("project.root"));

  /** Runs a command in this JVM. */
  static Run of(Object... args) {
    return withInput(new byte[0], args);
  }

  static Run withInput(byte[] in, Object... args) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    int exitCode =
        Main.run(new Terminal(new ByteArrayInputStream(in), out, err, false, false), words(args));
    return new Run(exitCode, out.toString(UTF_8), err.toString(UTF_8));
  }

  /** Returns the real launcher, with this much heap. */
  static ProcessBuilder launcher(String heap, Object... args) {
    List<String> command = new ArrayList<>(List.of(ROOT.resolve("bin/hurray4j").toString()));
    command.addAll(List.of(words(args)));
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().put("HURRAY4J_OPTS", "-Xmx" + heap);
    return builder;
  }

  /** Makes {@code builder} run under {@code ulimit -n}. */
  static ProcessBuilder withDescriptors(int limit, ProcessBuilder builder) {
    builder.command().addAll(0, List.of("prlimit", "--nofile=" + limit));
    return builder;
  }

  static Run toEnd(ProcessBuilder builder) throws IOException, InterruptedException {
    Process process = builder.start();
    process.getOutputStream().close();
    String out = new String(process.getInputStream().readAllBytes(), UTF_8);
    String err = new String(process.getErrorStream().readAllBytes(), UTF_8);
    return new Run(process.waitFor(), out, err);
  }

  /** Skips a test that needs root, unless -Dci forbids skipping. */
  static void assumeRoot() {
    assumeTrue(
        System.getProperty("user.name").equals("root") || System.getProperty("ci") != null,
        "only root can act for another user");
  }

  private static String[] words(Object... args) {
    return Stream.of(args).map(Object::toString).toArray(String[]::new);
  }

  /** Returns each line of the output as JSON. */
  List<JsonNode> lines() throws IOException {
    List<JsonNode> lines = new ArrayList<>();
    for (String line : out.lines().toList()) {
      lines.add(new ObjectMapper().readTree(line));
    }
    return lines;
  }

  /** Returns the one JSON line of a command that succeeded and had nothing else to say. */
  JsonNode json() throws IOException {
    assertThat(err).isEmpty();
    assertThat(exitCode).isZero();
    assertThat(lines()).hasSize(1);
    return lines().getFirst();
  }

  void assertSucceeded() {
    assertThat(exitCode).as(err).isZero();
  }

  void assertFailed(int expectedCode, String message) {
    assertThat(err).startsWith("hurray4j: ").contains(message).doesNotContain("\tat ");
    assertThat(exitCode).isEqualTo(expectedCode);
  }
}
