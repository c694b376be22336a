package io.hurray4j.cli.gpucheck;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.childjvm.ChildJvm;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;

/** Another process of a step, which answers each line with a line. Its errors go in the report. */
final class Peer {
  /** Begins the answer to a command that has failed. */
  static final String FAILED = "failed: ";

  private final Process process;
  private final BufferedReader answers;
  private final PrintStream commands;

  Peer(ProcessBuilder builder) throws IOException {
    this.process = builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
    this.answers = process.inputReader(UTF_8);
    this.commands = new PrintStream(process.getOutputStream(), true, UTF_8);
  }

  /** Returns a JVM for a step or its peer, whose report is spared the libraries' warnings. */
  static ChildJvm jvm() {
    return new ChildJvm().flags("-Dsun.misc.unsafe.memory.access=allow");
  }

  String ask(String command) throws IOException {
    commands.println(command);
    return nextLine();
  }

  String nextLine() throws IOException {
    String line = answers.readLine();
    if (line == null) {
      throw new AssertionError("a peer ended with status " + process.onExit().join().exitValue());
    }
    Bench.require(!line.startsWith(FAILED), "a peer " + line);
    return line;
  }

  /** Sends SIGKILL, and waits until the process has gone. */
  void kill() {
    process.destroyForcibly().onExit().join();
  }
}
