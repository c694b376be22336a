package io.hurray4j.cli.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.childjvm.ChildJvm;
import io.hurray4j.cli.console.CommandException;
import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.transport.Address;
import java.io.BufferedReader;
import java.io.IOException;
import java.lang.management.ManagementFactory;

/** A {@link ReceiveCommand} in a second JVM, which never outlives this one. */
final class ReceiverProcess implements AutoCloseable {

  private final Process process;
  private final BufferedReader lines;
  private final Thread onExit = new Thread(this::stop);

  private ReceiverProcess(Process process) {
    this.process = process;
    this.lines = process.inputReader(UTF_8);
    Runtime.getRuntime().addShutdownHook(onExit);
  }

  /**
   * Starts the JVM, with the heap limit and the libraries of this one, to serve as {@code runtime}
   * does.
   */
  static ReceiverProcess start(String mainClass, DeviceRuntime runtime) throws IOException {
    ChildJvm jvm = new ChildJvm().flags("-Xmx" + Runtime.getRuntime().maxMemory());
    ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(flag -> flag.startsWith("-XX:SharedArchiveFile="))
        .forEach(jvm::flags);
    ProcessBuilder builder =
        jvm.builder(mainClass, "receive", "--max-bytes=" + runtime.hostAllocator().limitBytes());
    runtime.deviceTags().forEach(device -> builder.command().add("--device=" + device));
    return new ReceiverProcess(builder.start());
  }

  long pid() {
    return process.pid();
  }

  /** Waits until it listens. */
  Address awaitAddress() throws IOException {
    return Address.parse(nextLine().substring(ListenOptions.LISTENING.length()));
  }

  /** Waits until it has read the next buffer, and returns its digest, which must be ours. */
  String confirm(String key, BufferHandle handle, String sha256) throws IOException {
    String ours = ReceiveCommand.describe(handle, sha256);
    String theirs = nextLine();
    if (!theirs.equals(ours)) {
      throw CommandException.invalid(
          "a buffer of " + Text.quote(key) + " was sent as " + ours + " and arrived as " + theirs);
    }
    return theirs.substring(theirs.indexOf(' ') + 1);
  }

  private String nextLine() throws IOException {
    String line = lines.readLine();
    if (line == null) {
      throw CommandException.invalid(
          "the receiver, process "
              + pid()
              + ", ended with status "
              + process.onExit().join().exitValue());
    }
    return line;
  }

  // It holds nothing that needs putting away, so it need not be asked.
  private void stop() {
    process.destroyForcibly().onExit().join();
  }

  @Override
  public void close() {
    stop();
    try {
      Runtime.getRuntime().removeShutdownHook(onExit);
    } catch (IllegalStateException alreadyExiting) {
      // The hook has run, or will find nothing to do.
    }
  }
}
