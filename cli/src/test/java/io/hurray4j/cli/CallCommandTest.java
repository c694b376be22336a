package io.hurray4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hurray4j.codec.Shape;
import io.hurray4j.formats.SafetensorsFile;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.Call;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TensorServer;
import io.hurray4j.transport.TensorService;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class CallCommandTest {
  private static final Path MODEL =
      Run.ROOT.resolve("formats/src/test/resources/arrays/sample.safetensors");

  @TempDir Path directory;
  private final CompletableFuture<Void> cancelled = new CompletableFuture<>();
  private TensorServer server;

  @BeforeEach
  void listen() throws IOException {
    TensorService service =
        TensorService.builder()
            .method("echo", CallCommandTest::echo)
            .method("names", CallCommandTest::names)
            .asyncMethod("fail", call -> call.fail("bad \033 batch"))
            .method("hang", this::hang)
            .build();
    server =
        TensorServer.listen(
            Address.parse("unix:" + directory.resolve("s")), TransportOptions.defaults(), service);
  }

  private static NamedTensors echo(Call call) {
    NamedTensors.Builder outputs = NamedTensors.builder();
    for (String name : call.inputs().names()) {
      Tensor input = call.inputs().get(name);
      try (View bytes = input.bytes(0).read()) {
        Bytes copy = call.allocator().copyOf(bytes.segment());
        outputs.add(name, Tensor.wrap(input.descriptor(), List.of(copy)));
      }
    }
    call.inputs().metadata().forEach(outputs::metadata);
    return outputs.build();
  }

  private static NamedTensors names(Call call) {
    return NamedTensors.builder()
        .add("count", Tensor.copyOf(call.allocator(), new int[] {call.inputs().size()}, Shape.of()))
        .metadata("names", String.join(",", call.inputs().names()))
        .build();
  }

  private NamedTensors hang(Call call) {
    cancelled.complete(call.whenCancelled().join());
    return NamedTensors.of();
  }

  @AfterEach
  void close() {
    server.close();
  }

  private Run call(Object... args) {
    return Run.of(
        Stream.concat(Stream.of("call", "--to", server.address()), Stream.of(args)).toArray());
  }

  private static JsonNode contents(Path file) throws IOException {
    return Run.of("inspect", "--json", "--sha256", file).json();
  }

  @Test
  void theOutputsAndTheirMetadataAreWrittenInTheFormatOfTheEnding() throws IOException {
    Path out = directory.resolve("out.safetensors");
    for (String path : new String[] {"shared-memory", "socket"}) {
      JsonNode result =
          call("echo", "--in", MODEL, "--out", out, "--json", "--copy=" + path.equals("socket"))
              .json();

      assertThat(result.get("path").asText()).isEqualTo(path);
      assertThat(result.get("outputs").findValuesAsText("key"))
          .isEqualTo(contents(MODEL).findValuesAsText("name"));
      for (String field : List.of("name", "shape", "buffer_sha256", "kv")) {
        assertThat(contents(out).findValues(field)).isEqualTo(contents(MODEL).findValues(field));
      }
    }
    call("echo", "--out", out, "--metadata", "k=a=b").assertSucceeded();
    try (SafetensorsFile empty = SafetensorsFile.open(out)) {
      assertThat(empty.entries()).isEmpty();
      assertThat(empty.metadata()).containsOnlyKeys("k").containsValue("a=b");
    }
  }

  @Test
  void inputsMayBeAbsentUnnamedOrACheckpoint() throws IOException {
    Path array = directory.resolve("x.npy");
    Run.of("convert", MODEL, array, "--tensor", "weights").assertSucceeded();
    Path checkpoint = Checkpoints.sharded(directory.resolve("model"), 2, 2, 8, 1);

    assertThat(call("names").out()).contains("output    count: int32 []");
    assertThat(call("names", "--in", array, "--key", "pixels").out()).contains("names: pixels\n");
    assertThat(call("names", "--in", checkpoint).out()).contains("names: t0,t1,t2,t3\n");
  }

  @Test
  void aFailedCallNamesItsCauseAndLeavesTheOutput() throws IOException {
    Path out = Files.writeString(directory.resolve("out.npy"), "earlier");

    Run failed = call("fail", "--out", out);
    failed.assertFailed(1, "METHOD_FAILED");
    assertThat(failed.err()).contains("batch").doesNotContain("\033");
    call("absent", "--out", out).assertFailed(1, "'echo'");
    call("echo", "--in", MODEL, "--out", out).assertFailed(1, ".npy holds one tensor");
    call("hang", "--timeout", "0.5", "--out", out).assertFailed(1, "within 500 ms");
    cancelled.join();
    Run.of("ls", "--from", server.address()).assertFailed(1, "OPERATION_UNSUPPORTED");

    assertThat(out).hasContent("earlier");
  }
}
