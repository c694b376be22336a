package io.hurray4j.cli.gpucheck;

import java.nio.file.Path;
import java.util.List;

/** Starts and ends the check's processes. */
final class Jvm {
  private Jvm() {}

  /** Returns a JVM with the libraries of this one. */
  static ProcessBuilder of(Class<?> main, List<String> arguments) {
    ProcessBuilder builder =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:+UseSerialGC",
            "-XX:-UsePerfData",
            "-Xlog:disable", // The JVM logs to standard output, where our lines go.
            "--enable-native-access=ALL-UNNAMED",
            "--sun-misc-unsafe-memory-access=allow",
            "-Djava.library.path=" + System.getProperty("java.library.path"),
            "-Djava.io.tmpdir=" + System.getProperty("java.io.tmpdir"),
            "-cp",
            System.getProperty("java.class.path"),
            main.getName());
    builder.command().addAll(arguments);
    return builder;
  }

  /** Sends SIGKILL to a process and those that it started. */
  static void kill(Process process) {
    List<ProcessHandle> started = process.descendants().toList();
    process.destroyForcibly();
    started.forEach(ProcessHandle::destroyForcibly);
  }
}
