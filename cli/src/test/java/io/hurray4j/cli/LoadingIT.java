package io.hurray4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Loading a checkpoint on several threads, and what happens if it changes meanwhile. */
@EnabledOnOs(OS.LINUX)
class LoadingIT {
  // More than one chunk, and a last one that is no whole page.
  private static final int TENSOR_BYTES = (8 << 20) + 77;
  private static final String SHARD = "model-2-of-2.safetensors";

  @TempDir Path directory;
  private Path model;

  @BeforeEach
  void writeRandomShards() throws IOException {
    model = Checkpoints.sharded(directory.resolve("model"), 2, 2, TENSOR_BYTES, 0);
    Random random = new Random(3);
    byte[] data = new byte[2 * TENSOR_BYTES];
    for (String shard : List.of("model-1-of-2.safetensors", SHARD)) {
      try (RandomAccessFile file = new RandomAccessFile(model.resolve(shard).toFile(), "rw")) {
        random.nextBytes(data);
        file.seek(file.length() - data.length);
        file.write(data);
      }
    }
  }

  private static List<JsonNode> digests(Path file) throws IOException {
    return Run.of("inspect", "--json", "--sha256", file).json().findValues("buffer_sha256");
  }

  private List<JsonNode> storedDigests(Served server) throws IOException {
    Path out = directory.resolve("out.safetensors");
    Run.of("fetch", "--prefix", "", "--from", server.address(), "--out", out).assertSucceeded();
    return digests(out);
  }

  @ParameterizedTest
  @CsvSource({"cpu, model", "cuda, model", "cpu, model.hrs"})
  void everyByteIsServed(String device, String input) throws IOException {
    Path in = directory.resolve(input);
    if (!in.equals(model)) {
      Run.of("convert", model, in).assertSucceeded();
    }
    Object[] arguments = {"serve", in, "--device", device, "--listen", "unix:" + directory + "/s"};

    try (Served server =
        Served.start(
            device.equals("cuda")
                ? DevicesIT.onStandIn(arguments)
                : Run.launcher("256m", arguments))) {
      assertThat(storedDigests(server)).hasSize(4).isEqualTo(digests(model));
    }
  }

  @Test
  void aShardThatIsCutOrReplacedFailsTheLoadAndLeavesTheStore() throws Exception {
    Path shard = model.resolve(SHARD);
    Path copy = Files.copy(shard, directory.resolve("copy"));
    try (Served server = Served.start("--listen", "tcp://127.0.0.1:0")) {
      Run.of(
              "send",
              Checkpoints.sharded(directory.resolve("old"), 1, 5, 9, 1),
              "--to",
              server.address())
          .assertSucceeded();
      List<JsonNode> before = storedDigests(server);

      Sender send = address -> Run.of("send", model, "--replace", "t", "--to", address);
      whileOpen(server, send, () -> Files.copy(copy, shard, StandardCopyOption.REPLACE_EXISTING))
          .assertFailed(2, "shard '" + SHARD + "' was replaced");
      whileOpen(server, send, () -> Files.write(shard, new byte[100]))
          .assertFailed(2, "shard '" + SHARD + "' was cut");

      assertThat(storedDigests(server)).hasSize(5).isEqualTo(before);
    }
  }

  @Test
  void aTerminalShowsABar() throws Exception {
    Sender onATerminal =
        address -> {
          ProcessBuilder send = Run.launcher("256m", "send", model, "--to", address);
          String line =
              send.command().stream()
                  .map(word -> "'" + word + "'")
                  .collect(Collectors.joining(" "));
          send.environment().put("TERM", "xterm");
          return Run.toEnd(send.command("script", "-qec", line, "/dev/null"));
        };
    try (Served server = Served.start("--listen", "tcp://127.0.0.1:0")) {
      Run run =
          whileOpen(
              server,
              onATerminal,
              () -> {
                Thread.sleep(200); // Work that ends at once draws nothing.
                return null;
              });

      run.assertSucceeded();
      assertThat(run.out())
          .containsPattern("\rmodel \\[#+-+] 2 of 32 MiB|\rmodel \\[-+] 0 of 32 MiB");
    }
  }

  private interface Sender {
    Run to(String address) throws Exception;
  }

  /** Runs {@code action} once the sender has opened its input and connected, before it reads. */
  private static Run whileOpen(Served server, Sender sender, Callable<?> action) throws Exception {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    try (ExecutorService threads = Executors.newCachedThreadPool();
        ServerSocket relay = new ServerSocket(0, 1, loopback)) {
      Future<Run> run = threads.submit(() -> sender.to("tcp://127.0.0.1:" + relay.getLocalPort()));
      try (Socket from = relay.accept();
          Socket to = new Socket(loopback, URI.create(server.address()).getPort())) {
        action.call();
        var unused = threads.submit(() -> to.getInputStream().transferTo(from.getOutputStream()));
        from.getInputStream().transferTo(to.getOutputStream());
      }
      return run.get();
    }
  }
}
