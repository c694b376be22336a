package io.hurray4j.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.HurrayFileWriter;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.StreamWriter;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.codec.TensorDescriptor;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class TensorCommandsTest {
  private static final TensorDescriptor THREE = TensorDescriptor.of(ElementType.INT8, 3);
  private static final String SHA256_OF_ABC =
      "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

  @TempDir Path directory;

  private static byte[] stream(TensorDescriptor... tensors) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    StreamWriter writer = StreamWriter.wrap(Channels.newChannel(out));
    for (TensorDescriptor tensor : tensors) {
      writer.write(tensor, List.of(ByteSource.wrap("abc".getBytes(UTF_8))));
    }
    return out.toByteArray();
  }

  private Path file(String tensorName) throws IOException {
    Path path = directory.resolve("model");
    HurrayFileWriter.Options options =
        HurrayFileWriter.Options.defaults()
            .withMetadata(Map.of("k\n", new MetadataValue.Uint64(-1)));
    try (HurrayFileWriter writer = HurrayFileWriter.create(path, options)) {
      writer.write(tensorName, THREE, List.of(ByteSource.wrap("abc".getBytes(UTF_8))));
      writer.commit();
    }
    return path;
  }

  @Test
  void theKindComesFromTheMagicBytesOfAFileOrAPipe() throws IOException {
    Map<String, byte[]> inputs =
        Map.of(
            "descriptor",
            THREE.encode(),
            "stream",
            stream(THREE),
            "file",
            Files.readAllBytes(file("w")));
    for (Map.Entry<String, byte[]> input : inputs.entrySet()) {
      Path path = Files.write(directory.resolve("input"), input.getValue());
      assertThat(Run.of("validate", "--json", path).json().get("kind").asText())
          .isEqualTo(input.getKey());
      assertThat(
              Run.withInput(input.getValue(), "validate", "--json", "--deep", "-")
                  .json()
                  .get("kind")
                  .asText())
          .isEqualTo(input.getKey());
      assertThat(Run.withInput(input.getValue(), "inspect", "--json", "-").json())
          .isEqualTo(Run.of("inspect", "--json", path).json());
    }
  }

  @Test
  void aNameThatStatesAKindBindsIt() throws IOException {
    assertThat(Run.of("validate", Files.write(directory.resolve("a.hrry"), stream(THREE))).out())
        .contains("BAD_MAGIC");
    assertThat(Run.of("validate", Files.write(directory.resolve("a.hrs"), THREE.encode())).out())
        .contains("BUFFER_TRUNCATED");
    assertThat(Run.of("validate", Files.createFile(directory.resolve("empty.hrs"))).exitCode())
        .isZero();
    Run other = Run.of("validate", Files.writeString(directory.resolve("a.txt"), "hello"));
    assertThat(other.out()).contains("not Hurray data", "--as handle");
    assertThat(other.exitCode()).isEqualTo(1);
  }

  @Test
  void inspectShowsWhatIsInsideWithNamesAsText() throws IOException {
    Path path = file("w\u001b[2J\u202e");
    assertThat(Run.of("inspect", "--json", "--sha256", path).out())
        .isEqualTo(
            """
            {"kind":"file","tensors":[{"name":"w\\u001B[2J\\u202E","type_tag":16,"layout_tag":1,\
            "shape":["3"],"handles":["03000000000000004000000000000000"],"buffer_sha256":["%s"]}],\
            "kv":{"k\\n":{"type":"uint64","value":"18446744073709551615"}}}
            """
                .formatted(SHA256_OF_ABC));
    assertThat(Run.of("inspect", path).out())
        .contains("w\\u001b[2J\\u202e: int8 [3] row_major", "k\\n  18446744073709551615");
  }

  @Test
  void inspectPrintsNothingOfAnInputThatIsCut() throws IOException {
    byte[] whole = stream(THREE, THREE);
    Run run = Run.withInput(Arrays.copyOf(whole, whole.length - 1), "inspect", "--json", "-");
    run.assertFailed(1, "BUFFER_TRUNCATED at byte 111: buffer 0 needs 3 bytes; found 2");
    assertThat(run.out()).isEmpty();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void sendKeysTensorsByNameOrByPosition() throws IOException {
    assertThat(
            Run.of("send", "--json", "--key", "unused", file("w")).json().findValuesAsText("key"))
        .containsExactly("w");
    assertThat(
            Run.withInput(stream(THREE), "send", "--json", "--key", "k", "-")
                .json()
                .findValuesAsText("key"))
        .containsExactly("k");
    JsonNode two =
        Run.of("send", "--json", Files.write(directory.resolve("s"), stream(THREE, THREE))).json();
    assertThat(two.findValuesAsText("key")).containsExactly("s.0", "s.1");
    assertThat(two.findValuesAsText("sha256")).containsExactly(SHA256_OF_ABC, SHA256_OF_ABC);
    assertThat(two.get("path").asText()).isEqualTo("shared-memory");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void sendRefusesAnAbsentDeviceByNameUnlessItIsToldWhereToPlaceIt() throws IOException {
    byte[] onGpu =
        stream(
            TensorDescriptor.builder(ElementType.INT8, Shape.of(3))
                .placement(DeviceTag.ROCM, SyncMode.EVENT, MemoryClass.PEER)
                .build());
    Run.withInput(onGpu, "send", "-").assertFailed(1, "device rocm");
    assertThat(
            Run.withInput(onGpu, "send", "--json", "--device", "cpu", "-")
                .json()
                .findValuesAsText("handle"))
        .containsExactly("03000000000000000010000000000000");
    JsonNode pinned =
        Run.withInput(
                "abc".getBytes(UTF_8), "send", "--json", "--raw", "--class", "host_pinned", "-")
            .json();
    assertThat(pinned.findValuesAsText("handle"))
        .containsExactly("03000000000000000010000000000100");
    assertThat(pinned.findValuesAsText("sha256")).containsExactly(SHA256_OF_ABC);
    assertThat(pinned.get("path").asText()).isEqualTo("socket");
  }

  @Test
  void sendCopiesWhenToldToAndKeepsToItsLimit() throws IOException {
    byte[] input = new byte[(3 << 20) + 1];
    JsonNode copied = Run.withInput(input, "send", "--raw", "--copy", "--json", "-").json();
    assertThat(copied.get("path").asText()).isEqualTo("socket");
    assertThat(copied.get("socket_bytes").asLong())
        .isBetween((long) input.length, input.length + 4096L);
    Run.withInput(input, "send", "--raw", "--max-bytes", "1MiB", "-").assertFailed(1, "NO_ROOM");
  }

  @Test
  void sendFitsManyTensorsThroughALimitThatHoldsFew() throws IOException {
    byte[] many = stream(Collections.nCopies(1000, THREE).toArray(TensorDescriptor[]::new));
    JsonNode sent = Run.withInput(many, "send", "--json", "--max-bytes", "64KiB", "-").json();
    assertThat(sent.findValuesAsText("sha256")).hasSize(1000).containsOnly(SHA256_OF_ABC);
  }
}
