package io.hurray4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The commands that list, delete, await and move many tensors, against a real server. */
@EnabledOnOs(OS.LINUX)
class StoreCommandsIT {
  private static final Path MODEL =
      Run.ROOT.resolve("formats/src/test/resources/arrays/sample.safetensors");

  @TempDir Path directory;
  private Served server;

  @BeforeEach
  void serve() throws IOException {
    server = Served.start("--listen", "unix:" + directory.resolve("s"), "--max-bytes", "32MiB");
  }

  @AfterEach
  void stop() {
    server.close();
  }

  private Run run(String command, Object... args) {
    String option = command.equals("send") ? "--to" : "--from";
    return Run.of(
        Stream.concat(Stream.of(command, option, server.address()), Stream.of(args)).toArray());
  }

  private List<String> keys(Object prefix) throws IOException {
    return run("ls", prefix, "--json").lines().stream()
        .map(line -> line.get("key").asText())
        .toList();
  }

  private static List<JsonNode> digests(Path file) throws IOException {
    return Run.of("inspect", "--json", "--sha256", file).json().findValues("buffer_sha256");
  }

  @Test
  void keysAreListedPageAfterPageAndDeleted() throws IOException {
    run("send", Checkpoints.sharded(directory.resolve("model"), 2, 1100, 4, 1)).assertSucceeded();
    run("send", MODEL).assertSucceeded();

    assertThat(keys("t"))
        .isEqualTo(IntStream.range(0, 2200).mapToObj(i -> "t" + i).sorted().toList());
    assertThat(run("ls", "weights", "--json").out())
        .isEqualTo(
            "{\"key\":\"weights\",\"type_tag\":3,\"shape\":[\"2\",\"3\"],\"bytes\":\"24\"}\n");
    assertThat(run("ls", "weights").out())
        .matches("weights: float32 .2, 3. row_major, 24 bytes\n1 tensor; .* used and \\d+ free\n");

    run("rm", "t2190", "absent", "t2191", "t2191").assertFailed(1, "'absent'");
    run("rm", "t2192").assertSucceeded();
    assertThat(keys("t219")).startsWith("t219", "t2193").hasSize(8);
  }

  @Test
  void aPrefixIsReplacedAndDeletedAndItsHoldersAreListed() throws IOException {
    run("send", Checkpoints.sharded(directory.resolve("old"), 1, 3, 4096, 1)).assertSucceeded();
    run("send", MODEL).assertSucceeded();
    Path smaller = Checkpoints.sharded(directory.resolve("new"), 1, 2, 4096, 2);

    try (TensorClient worker =
            TensorClient.connect(Address.parse(server.address()), TransportOptions.defaults());
        ReceivedTensor held = worker.fetch("t2").join()) {
      run("send", smaller, "--replace", "t").assertSucceeded();

      assertThat(keys("t")).containsExactly("t0", "t1");
      assertThat(run("ls", held.key()).out())
          .contains("process " + ProcessHandle.current().pid(), "holds 4096 bytes of old versions");
    }
    run("rm", "--prefix", "t").assertSucceeded();
    assertThat(keys("")).contains("weights").noneMatch(key -> key.startsWith("t"));
    run("rm").assertFailed(2, "--prefix");
  }

  @Test
  void aFetchIsWrittenInTheFormatOfItsEnding() throws IOException {
    run("send", MODEL, "--atomic").assertSucceeded();
    Path expected = directory.resolve("expected.hrry");
    Run.of("convert", MODEL, expected, "--tensor", "weights").assertSucceeded();

    for (String kind : List.of("npy", "safetensors", "hrs", "hrry", "other")) {
      Path out = directory.resolve("out." + kind);
      run("fetch", "weights", "--out", out, "--json").json();
      assertThat(Run.of("inspect", "--json", out).json().get("kind").asText())
          .isEqualTo(kind.replace("hrs", "stream").replaceAll("hrry|other", "file"));
      assertThat(digests(out)).isEqualTo(digests(expected));
    }
    Path raw = directory.resolve("raw.npy");
    run("fetch", "weights", "--out", raw, "--raw").assertSucceeded();
    assertThat(raw).hasSize(24);

    Path all = directory.resolve("all.safetensors");
    List<JsonNode> lines = run("fetch", "--prefix", "", "--out", all, "--json").lines();
    assertThat(lines).map(line -> line.get("key").asText()).isEqualTo(keys(""));
    assertThat(lines).allMatch(line -> line.get("path").asText().equals("shared-memory"));
    assertThat(digests(all)).containsExactlyInAnyOrderElementsOf(digests(MODEL));
    run("fetch", "--prefix", "absent", "--out", all).assertFailed(1, "no key starts with");
    assertThat(digests(all)).hasSameSizeAs(lines);
  }

  @Test
  void aFetchWaitsForItsKeyAndNoLonger() throws IOException {
    Path out = directory.resolve("out.hrry");
    CompletableFuture<Run> waiting =
        CompletableFuture.supplyAsync(() -> run("fetch", "weights", "--wait", 120, "--out", out));

    run("fetch", "never", "--wait", "0.5", "--out", out).assertFailed(1, "within 500 ms");
    assertThat(waiting).isNotDone();
    run("send", MODEL).assertSucceeded();

    waiting.join().assertSucceeded();
    assertThat(digests(out)).hasSize(1);
  }

  @Test
  void anAtomicSendThatFailsChangesNothing() throws IOException {
    Path small = Checkpoints.sharded(directory.resolve("small"), 2, 4, 1000, 1);
    Path large = Checkpoints.sharded(directory.resolve("large"), 2, 4, 10 << 20, 2);
    Path torn = directory.resolve("torn.hrs");
    Run.of("convert", small, torn).assertSucceeded();
    byte[] stream = Files.readAllBytes(torn);
    assertThat(run("send", small, "--json").json().get("buffers")).hasSize(8);
    String before = run("ls").out();

    run("send", large).assertFailed(1, "NO_ROOM");
    run("send", large.resolve(Checkpoints.INDEX)).assertFailed(1, "NO_ROOM");
    run("send", large.resolve("model-1-of-2.safetensors"), "--atomic").assertFailed(1, "NO_ROOM");
    Run.withInput(
            Arrays.copyOf(stream, stream.length - 1),
            "send",
            "-",
            "--atomic",
            "--to",
            server.address())
        .assertFailed(1, "TRUNCATED");

    assertThat(run("ls").out()).isEqualTo(before);
    run("send", large.resolve(Checkpoints.INDEX), "--raw").assertSucceeded();
    assertThat(keys("m")).containsExactly(Checkpoints.INDEX);
  }
}
