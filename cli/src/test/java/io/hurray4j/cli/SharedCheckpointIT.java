package io.hurray4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.transport.Address;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/**
 * A checkpoint of 3,000 tensors in four shards, shared and replaced under {@code ulimit -n 256}.
 */
@EnabledOnOs(OS.LINUX)
class SharedCheckpointIT {
  private static final int DESCRIPTORS = 256;
  private static final long TENSOR_BYTES = 716_000;
  private static final String BROKE = ": broke: ";

  @TempDir Path directory;
  private final List<Process> children = new ArrayList<>();

  @AfterEach
  void stopChildren() {
    children.forEach(child -> child.destroyForcibly().onExit().join());
  }

  private Path version(int number, long tensorBytes) throws IOException {
    return Checkpoints.sharded(directory.resolve("v" + number), 4, 750, tensorBytes, number);
  }

  private Served serve(Path checkpoint, String maxBytes) throws IOException {
    String address = "unix:" + directory.resolve("s");
    ProcessBuilder command =
        Served.command("--listen", address, "--verbose", "--max-bytes", maxBytes, checkpoint);
    return Served.start(Run.withDescriptors(DESCRIPTORS, command), directory.resolve("log"));
  }

  private Process start(ProcessBuilder builder) throws IOException {
    children.add(Run.withDescriptors(DESCRIPTORS, builder).start());
    return children.getLast();
  }

  private static ProcessBuilder send(Served server, Path checkpoint, boolean copy) {
    return Run.launcher(
            "96m", "send", checkpoint, "--to", server.address(), "--copy=" + copy, "--max-bytes=4g")
        .redirectOutput(ProcessBuilder.Redirect.DISCARD);
  }

  private static String whole(int version) {
    return "3000 of [" + version + "] by [shared-memory]";
  }

  private static String ask(Process reader) throws IOException {
    reader.getOutputStream().write(0);
    reader.getOutputStream().flush();
    return reader.inputReader().readLine();
  }

  /** Returns the process's share of the pages that it maps: each page's shares add up to one. */
  private static long proportionalBytes(Process process) throws IOException {
    Matcher size =
        Pattern.compile("(?m)^Pss: +(\\d+) kB")
            .matcher(Files.readString(Path.of("/proc/" + process.pid() + "/smaps")));
    return size.results().mapToLong(kilobytes -> Long.parseLong(kilobytes.group(1)) << 10).sum();
  }

  @Test
  void twoGibibytesAreHeldOnceForThreeWorkersWhoKeepTheirVersion() throws Exception {
    try (Served server = serve(version(1, TENSOR_BYTES), "5GiB")) {
      List<Process> workers = new ArrayList<>();
      for (boolean keyByKey : List.of(false, false, true)) {
        workers.add(start(CheckpointReader.command(server.address(), keyByKey)));
      }
      for (Process worker : workers) {
        assertThat(ask(worker)).isEqualTo(whole(1));
      }
      long held = proportionalBytes(server.process());
      for (Process worker : workers) {
        held += proportionalBytes(worker);
      }
      assertThat(held).as("with four JVMs").isBetween(2L << 30, (2L << 30) + (640 << 20));

      Run.toEnd(Run.withDescriptors(DESCRIPTORS, send(server, version(2, TENSOR_BYTES), false)))
          .assertSucceeded();

      assertThat(ask(workers.getFirst())).isEqualTo(whole(1));
      assertThat(ask(start(CheckpointReader.command(server.address(), false)))).isEqualTo(whole(2));
    }
  }

  @Test
  void readersSeeOneWholeVersionWhileWritersAreKilledOrRefused() throws Exception {
    // Seven versions of 2 GiB take over a minute, so without -Dci they are an eighth of that.
    int divisor = System.getProperty("ci") == null ? 8 : 1;
    long bytes = TENSOR_BYTES / divisor;
    AtomicBoolean writing = new AtomicBoolean(true);
    try (Served server = serve(version(1, bytes), 4200 / divisor + "MiB");
        TensorClient client =
            TensorClient.connect(Address.parse(server.address()), TransportOptions.defaults())) {
      FutureTask<Set<String>> reads = new FutureTask<>(() -> readWhile(writing, client));
      Thread.ofPlatform().start(reads);
      try {
        for (int number = 2; number < 8; number += 3) {
          boolean copy = number > 2;
          killHalfWay(server, bytes, number, copy);
          Run.toEnd(send(server, version(number + 1, bytes * 4 / 3), copy))
              .assertFailed(1, "NO_ROOM");
          assertThat(read(client)).isEqualTo(whole(number - 1));
          Run.toEnd(send(server, version(number + 2, bytes), copy)).assertSucceeded();
          assertThat(read(client)).isEqualTo(whole(number + 2));
        }
      } finally {
        writing.set(false);
      }
      assertThat(reads.get()).isSubsetOf(whole(1), whole(4), whole(7)).contains(whole(1), whole(4));
    }
  }

  private void killHalfWay(Served server, long bytes, int version, boolean copy) throws Exception {
    Path log = directory.resolve("log");
    long broken = Files.readString(log).lines().filter(line -> line.contains(BROKE)).count();
    Process writer = start(CheckpointWriter.command(server.address(), bytes, version, copy));
    assertThat(writer.inputReader().readLine()).isEqualTo(CheckpointWriter.HALF_SENT);
    writer.destroyForcibly().waitFor();
    server.awaitLogged(log, "(?s)" + (BROKE + ".*?").repeat((int) broken) + BROKE);
  }

  private static Set<String> readWhile(AtomicBoolean writing, TensorClient client)
      throws InterruptedException {
    Set<String> seen = new LinkedHashSet<>();
    while (writing.get()) {
      seen.add(read(client));
      Thread.sleep(200); // It leaves the writers a core.
    }
    return seen;
  }

  private static String read(TensorClient client) {
    try (NamedTensors model = client.fetchAll("").join()) {
      return CheckpointReader.describe(model);
    }
  }
}
