package io.hurray4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.transport.Address;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What an operator sees of {@code serve}: its log, its users, its limits and its end. */
@EnabledOnOs(OS.LINUX)
class ServeOperationIT {
  private static final Path MODEL =
      Run.ROOT.resolve("formats/src/test/resources/arrays/sample.safetensors");

  @TempDir Path directory;

  private String socket() {
    return "unix:" + directory.resolve("s");
  }

  private Path tensors(String name, int first, int count, long length) throws IOException {
    return Checkpoints.file(
        directory.resolve(name), Checkpoints.header(first, count, length), count * length);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void refusalsAndBrokenConnectionsAreLoggedAndTransfersIfAsked(boolean verbose) throws Exception {
    Path log = directory.resolve("log");
    Path out = directory.resolve("out");
    ProcessBuilder command = Served.command("--listen=tcp://127.0.0.1:0", "--verbose=" + verbose);
    try (Served server = Served.start(command, log)) {
      Run.of("send", MODEL, "--to", server.address()).assertSucceeded();
      Run.of("fetch", "weights", "--from", server.address(), "--out", out).assertSucceeded();
      Run.of("fetch", "a\nb\033", "--from", server.address(), "--out", out).assertFailed(1, "'a");
      try (Socket torn =
          new Socket(
              InetAddress.getLoopbackAddress(),
              ((Address.Tcp) Address.parse(server.address())).port())) {
        torn.getOutputStream().write(new byte[] {1, 0, 0});
      }
      server.awaitLogged(log, "connection \\d+: broke: ");
    }
    List<String> lines = Files.readAllLines(log);
    assertThat(lines).allMatch(line -> line.startsWith("hurray4j: ") && !line.contains("\033"));
    assertThat(lines).filteredOn(line -> line.contains("admits every local user")).hasSize(1);
    assertThat(lines).anyMatch(line -> line.contains("refused: UNKNOWN_TENSOR"));
    assertThat(lines)
        .filteredOn(line -> line.matches(".*: (sent|received) 'weights', 24 bytes by socket"))
        .hasSize(verbose ? 2 : 0);
  }

  @Test
  void aLogThatNobodyReadsDoesNotStopTheServer() throws Exception {
    ProcessBuilder command = Served.command("--listen", socket(), "--verbose");
    try (Served server = Served.start(command, ProcessBuilder.Redirect.PIPE)) {
      Run.of(
              "send",
              tensors("many.safetensors", 0, 10_000, 1),
              "--atomic",
              "--to",
              server.address())
          .assertSucceeded();
      assertThat(server.process().errorReader().lines().anyMatch(l -> l.contains("not logged")))
          .isTrue();
    }
  }

  @Test
  void anotherUserIsAdmittedByNameAtEachEnd() throws Exception {
    Run.assumeRoot();
    Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
    Path out = directory.resolve("out");
    try (Served server =
        Served.start(asNobody(Served.command("--listen", socket(), "--allow-user=root")))) {
      Run.of("send", MODEL, "--to", server.address()).assertFailed(1, "nobody");
      assertThat(Run.of("ls", "--from", server.address(), "--allow-user=65534").out())
          .startsWith("0 tensors");
      assertThat(
              Run.of("send", MODEL, "--to", server.address(), "--allow-user=nobody", "--json")
                  .json()
                  .get("path")
                  .asText())
          .isEqualTo("shared-memory");
    }
    ProcessBuilder fetch =
        asNobody(Run.launcher("64m", "fetch", "weights", "--from", socket(), "--out", out));
    try (Served unused = Served.start("--listen", socket(), MODEL)) {
      Run.toEnd(fetch).assertFailed(1, "could not connect");
    }
    try (Served unused = Served.start("--listen", socket(), "--allow-user=nobody", MODEL)) {
      assertThat(Run.toEnd(fetch).out()).contains("24 bytes by shared-memory");
    }
  }

  private static ProcessBuilder asNobody(ProcessBuilder builder) {
    return OtherUser.run(65534, builder);
  }

  @Test
  void aThousandTensorsFitInFewDescriptors() throws Exception {
    try (Served server =
        Served.start(Run.withDescriptors(128, Served.command("--listen", socket())))) {
      for (int first : List.of(0, 500)) {
        Path file = tensors(first + ".safetensors", first, 500, 64 << 10);
        ProcessBuilder send = Run.launcher("64m", "send", file, "--to", server.address());
        assertThat(Run.toEnd(Run.withDescriptors(128, send)).out()).contains("shared-memory from");
      }
      Path out = directory.resolve("out");
      assertThat(Run.of("fetch", "--prefix=", "--from", socket(), "--out", out, "--json").lines())
          .hasSize(1000)
          .allMatch(line -> line.get("path").asText().equals("shared-memory"));
    }
  }

  @Test
  void anAtomicSendOfManySizesFitsInFewDescriptors() throws Exception {
    StringJoiner header = new StringJoiner(",", "{", "}");
    Random sizes = new Random(1);
    long total = 0;
    for (int i = 0; i < 600; i++) {
      long length = (long) Math.pow(2, sizes.nextDouble(12, 20));
      header.add(Checkpoints.member("t" + i, "U8", total, length));
      total += length;
    }
    Path file = Checkpoints.file(directory.resolve("in.safetensors"), header.toString(), total);
    try (Served server = Served.start("--listen", socket())) {
      ProcessBuilder send = Run.launcher("64m", "send", file, "--atomic", "--to", server.address());
      assertThat(Run.toEnd(Run.withDescriptors(160, send)).out()).contains("shared-memory from");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theRoomOfAFilesTensorsIsFreeOnceTheyAreReplaced(boolean overTcp) throws Exception {
    Path file = tensors("model.safetensors", 0, 39, 4 << 20);
    String address = overTcp ? "tcp://127.0.0.1:0" : socket();
    try (Served server = Served.start("--listen", address, "--max-bytes=256MiB", file)) {
      for (int round = 0; round < 2; round++) {
        Run.of("send", file, "--to", server.address()).assertSucceeded();
      }
      assertThat(Run.of("ls", "--from", server.address()).out())
          .endsWith((156 << 20) + " bytes used and " + (100 << 20) + " free\n");
    }
  }

  @Test
  void aServerWhoseEventLoopStopsEndsWithTheReason() throws Exception {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    CompletableFuture<Run> serve =
        CompletableFuture.supplyAsync(() -> Run.of("serve", "--listen", socket()));
    while (Run.toEnd(Run.launcher("64m", "ls", "--from", socket())).exitCode() != 0) {
      assertThat(serve).isNotDone();
    }
    Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> !before.contains(thread))
        .flatMap(thread -> loopsOf(thread).stream())
        .findFirst()
        .orElseThrow()
        .shutdownGracefully(0, 1, TimeUnit.SECONDS)
        .sync();

    serve.join().assertFailed(1, "has stopped: its event loop was shut down");
    assertThat(directory).isEmptyDirectory();
  }

  private static List<EventExecutor> loopsOf(Thread thread) {
    if (!(thread instanceof FastThreadLocalThread loop)) {
      return List.of();
    }
    return IntStream.range(0, 1024)
        .mapToObj(Objects.requireNonNull(loop.threadLocalMap())::indexedVariable)
        .filter(EventExecutor.class::isInstance)
        .map(EventExecutor.class::cast)
        .toList();
  }
}
