package io.hurray4j.workers;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.hurray4j.transport.Address;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * A worker's process group and its socket's folder, which cannot outlive this JVM.
 *
 * <p>A second process, the watchdog, reads a pipe from us. When the pipe closes, because we close
 * it or because the JVM has died in any way, the watchdog kills the group and removes the folder.
 * That asks nothing of the worker's program, and reaches the processes that it starts. Each of the
 * two has a session of its own, so a Ctrl-C reaches only the JVM, which can then drain.
 */
final class WorkerProcess {
  private static final String WATCHDOG =
      "read -r pid && { read -r _; kill -s KILL -- \"$pid\" \"-$pid\"; }; "
          + "rm -rf -- \"$1\" || rm -rf -- \"$1\"";
  // The command does not run until the watchdog has been told its process id.
  private static final String GATE = "read -r _ && exec \"$@\" </dev/null";
  private static final int LONGEST_TEMPORARY_FOLDER = 50;
  private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(5);

  private final String name;
  private final Path socket;
  private final Process watchdog;
  private final Process process;
  private final OutputLog errors;

  /** Starts the worker with this index. */
  WorkerProcess(PoolSettings settings, int index) throws IOException {
    Path folder = Files.createTempDirectory(temporaryFolder(), "hurray4j-"); // Mode 0700.
    socket = folder.resolve("socket");
    try {
      watchdog =
          shell(WATCHDOG, List.of(folder.toString()))
              .redirectOutput(Redirect.DISCARD)
              .redirectError(Redirect.DISCARD)
              .start();
    } catch (IOException failure) {
      Files.delete(folder);
      throw failure;
    }
    try {
      process = command(settings, index, address()).start();
      try (OutputStream gate = process.getOutputStream()) {
        watchdog.getOutputStream().write((process.pid() + "\n").getBytes(US_ASCII));
        watchdog.getOutputStream().flush();
        gate.write('\n');
      }
    } catch (IOException | RuntimeException failure) {
      watchdog.getOutputStream().close();
      throw failure;
    }
    name = "worker " + index + " (process " + process.pid() + ")";
    errors = new OutputLog(name, process.getErrorStream());
    var unused = new OutputLog(name, process.getInputStream());
  }

  // A socket's path has at most 104 bytes, and a cluster's temporary folders are often longer.
  private static Path temporaryFolder() {
    Path folder = Path.of(System.getProperty("java.io.tmpdir")).toAbsolutePath();
    return folder.toString().length() <= LONGEST_TEMPORARY_FOLDER ? folder : Path.of("/tmp");
  }

  private static ProcessBuilder shell(String script, List<String> arguments) {
    List<String> words = new ArrayList<>(List.of("setsid", "sh", "-c", script, "hurray4j"));
    words.addAll(arguments);
    return new ProcessBuilder(words);
  }

  private static ProcessBuilder command(PoolSettings settings, int index, Address address) {
    ProcessBuilder builder = shell(GATE, settings.command());
    builder.directory(settings.directory().toAbsolutePath().toFile());
    Map<String, String> environment = builder.environment();
    environment.putAll(settings.environment().apply(index));
    int threads = Math.max(1, Runtime.getRuntime().availableProcessors() / settings.count());
    environment.putIfAbsent("OMP_NUM_THREADS", Integer.toString(threads));
    environment.putIfAbsent("PYTHONUNBUFFERED", "1");
    environment.put("HURRAY4J_WORKER", Integer.toString(index));
    environment.put("HURRAY4J_LISTEN", address.toString());
    return builder;
  }

  Address address() {
    return new Address.Unix(socket.toString());
  }

  boolean hasSocket() {
    return Files.exists(socket);
  }

  long pid() {
    return process.pid();
  }

  boolean isAlive() {
    return process.isAlive();
  }

  CompletableFuture<Process> whenExited() {
    return process.onExit();
  }

  /** Returns whether the process exited within this time. */
  boolean awaitExit(Duration timeout) throws InterruptedException {
    return process.waitFor(timeout.toNanos(), TimeUnit.NANOSECONDS);
  }

  /** Kills the process without waiting. Call {@link #stop} afterwards. */
  void kill() {
    process.toHandle().destroyForcibly(); // Process.destroy would discard the unread output.
  }

  /** Asks the process to exit, kills what is left of its group, and waits for that. */
  void stop() {
    process.toHandle().destroy();
    awaitBriefly(process);
    kill();
    try {
      watchdog.getOutputStream().close();
    } catch (IOException watchdogGone) {
      watchdog.destroyForcibly();
    }
    awaitBriefly(watchdog);
    awaitBriefly(process);
  }

  // It ignores interrupts, so that closing a pool always leaves nothing behind.
  private static void awaitBriefly(Process process) {
    process.onExit().completeOnTimeout(process, EXIT_TIMEOUT.toSeconds(), TimeUnit.SECONDS).join();
  }

  /** Says how a process that has been stopped ended. */
  String describeExit() {
    return process.isAlive() ? "could not be killed" : "exited with code " + process.exitValue();
  }

  /** Returns the end of a stopped process's standard error, to append to a message. */
  String describeErrors() throws InterruptedException {
    String tail = errors.tail();
    return tail.isEmpty() ? "" : "\nIts standard error ends:\n" + tail;
  }

  @Override
  public String toString() {
    return name;
  }
}
