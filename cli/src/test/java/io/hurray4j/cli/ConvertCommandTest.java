package io.hurray4j.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hurray4j.cli.files.Descriptions;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.DescriptorBuilder;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.HurrayFileWriter;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.OpaqueBytes;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.Shard;
import io.hurray4j.codec.Statistics;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.codec.TensorDescriptor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConvertCommandTest {
  private static final Path MODEL =
      Run.ROOT.resolve("formats/src/test/resources/arrays/sample.safetensors");
  private static final ByteSource ABC = ByteSource.wrap("abc".getBytes(UTF_8));

  @TempDir Path directory;

  /** Converts, and expects just these warnings. */
  private Path convert(Path in, String out, String warnings, Object... options) {
    Path path = directory.resolve(out);
    Run run = Run.of(Stream.concat(Stream.of("convert", in, path), Stream.of(options)).toArray());
    assertThat(run)
        .isEqualTo(new Run(0, "", warnings.replaceAll("(?m)^(?=.)", "hurray4j: warning: ")));
    return path;
  }

  private static JsonNode inspect(Path path) throws IOException {
    return Run.of("inspect", "--json", "--sha256", path).json();
  }

  private Path file(DescriptorBuilder tensor, Map<String, MetadataValue> metadata)
      throws IOException {
    Path path = directory.resolve("in.hrry");
    try (HurrayFileWriter writer =
        HurrayFileWriter.create(path, HurrayFileWriter.Options.defaults().withMetadata(metadata))) {
      writer.write("w", tensor.build(), List.of(ABC));
      writer.commit();
    }
    return path;
  }

  private static DescriptorBuilder three() {
    return TensorDescriptor.builder(ElementType.INT8, Shape.of(3));
  }

  @Test
  void aModelComesBackByteForByte() throws IOException {
    Path file = convert(MODEL, "model.hrry", "");
    assertThat(Run.of("validate", "--deep", file).exitCode()).isZero();
    assertThat(inspect(file).get("tensors")).isEqualTo(inspect(MODEL).get("tensors"));
    assertThat(inspect(file).at("/kv/format/value").asText()).isEqualTo("np");
    assertThat(convert(file, "back.SAFETENSORS", "")).hasSameBinaryContentAs(MODEL);
  }

  @Test
  void anArrayComesBackThroughEveryFormat() throws IOException {
    String noName = ".npy has no names; left out: '%s'\n";
    Path array =
        convert(
            MODEL,
            "mask.npy",
            noName.formatted("mask") + ".npy has no metadata; left out: 'format'\n",
            "--tensor",
            "mask");
    assertThat(convert(convert(array, "a.hrs", ""), "b.npy", "")).hasSameBinaryContentAs(array);
    assertThat(convert(convert(array, "a.hrry", ""), "c.npy", noName.formatted("mask.npy")))
        .hasSameBinaryContentAs(array);
    assertThat(
            convert(
                convert(array, "a.safetensors", "", "--key", "k"), "d.npy", noName.formatted("k")))
        .hasSameBinaryContentAs(array);
    assertThat(Run.withInput(Files.readAllBytes(array), "inspect", "-").out())
        .startsWith("npy, 1 tensor")
        .contains("bool [9] row_major");
  }

  @Test
  void tensorsOfAStreamAreNamedByPosition() throws IOException {
    Path stream = directory.resolve("s.hrs");
    assertThat(Run.withInput(Files.readAllBytes(MODEL), "convert", "-", stream).err())
        .contains(".hrs has no names; left out: 'scalar', ");
    JsonNode named = inspect(convert(stream, "s.safetensors", ""));
    assertThat(named.findValuesAsText("name")).startsWith("s.hrs.0", "s.hrs.1");
    assertThat(named.findValues("buffer_sha256"))
        .isEqualTo(inspect(MODEL).findValues("buffer_sha256"));
    assertThat(inspect(convert(stream, "first.npy", "", "--tensor", "0")).at("/tensors/0/shape"))
        .isEmpty();
  }

  @Test
  void whatTheTargetHasNoPlaceForIsNamed() throws IOException {
    Statistics count =
        new Statistics(
            OptionalLong.of(3),
            OptionalDouble.empty(),
            Optional.empty(),
            Optional.empty(),
            Optional.empty(),
            Optional.empty());
    Path in =
        file(
            three()
                .statistics(count)
                .placement(DeviceTag.CUDA, SyncMode.PRODUCER_SYNCED, MemoryClass.STANDARD),
            Map.of(
                "tags",
                new MetadataValue.Array(
                    MetadataValue.Type.STRING, List.of(new MetadataValue.Utf8("a\"")))));
    Path out =
        convert(
            in,
            "out.safetensors",
            """
            .safetensors has only text for metadata; written as text: 'tags'
            .safetensors has no statistics; left out of: 'w'
            .safetensors has no devices, memory classes or sync modes; left out of: 'w'
            """);
    assertThat(inspect(out).at("/kv/tags/value").asText()).isEqualTo("[\"a\\\"\"]");
  }

  @Test
  void aRefusalLeavesTheOldFileAndNothingElse() throws IOException {
    Path old = Files.writeString(directory.resolve("old.npy"), "old");
    Run.of("convert", MODEL, old).assertFailed(1, "holds one tensor; found 8. --tensor");
    Run.of("convert", MODEL, old, "--tensor", "brain").assertFailed(1, "the type bfloat16");
    Run.of("convert", MODEL, old, "--tensor", "none").assertFailed(1, "has no tensor 'none'");
    Run.of("convert", old, directory.resolve("a.hrry")).assertFailed(1, "bad .npy file at byte 0");
    Run.withInput(three().build().encode(), "convert", "-", old)
        .assertFailed(1, "BUFFER_TRUNCATED");
    Run.withInput("PK\3\4".getBytes(UTF_8), "convert", "-", old).assertFailed(1, ".npz");
    Run.of("convert", MODEL, directory.resolve("a.bin")).assertFailed(2, "end it in .hrry");
    Run.of("convert", MODEL, directory.resolve("no/a.hrs")).assertFailed(2, "no such directory");
    assertThat(old).hasContent("old");
    assertThat(directory.toFile().list()).containsExactly("old.npy");
  }

  @Test
  void aFileCanBeConvertedOntoItself() throws IOException {
    Path copy = Files.copy(MODEL, directory.resolve("m.safetensors"));
    assertThat(convert(copy, "m.safetensors", "")).hasSameBinaryContentAs(MODEL);
  }

  @Test
  void validateSaysThatAModelIsNotHurrayData() {
    Run run = Run.of("validate", MODEL);
    assertThat(run.out()).contains("NOT_HURRAY_DATA", "it is a .safetensors file");
    assertThat(run.exitCode()).isEqualTo(1);
  }

  @Test
  void inspectShowsCountsUnsigned() throws IOException {
    Path in =
        file(
            three()
                .shard(new Shard(Shape.of(-2), List.of(Long.MIN_VALUE)))
                .layout(new Layout.Private(0xF0, -1, OpaqueBytes.copyOf(new byte[0])))
                .bufferSize(0, 3),
            Map.of());
    assertThat(Run.of("inspect", in).out())
        .contains("id 18446744073709551615", "at [9223372036854775808] of [18446744073709551614]");
    assertThat(Descriptions.of(new Layout.Csr(-1)))
        .isEqualTo("18446744073709551615 stored elements");
    assertThat(
            Descriptions.of(
                new Statistics(
                    OptionalLong.of(-1),
                    OptionalDouble.empty(),
                    Optional.empty(),
                    Optional.empty(),
                    Optional.empty(),
                    Optional.empty())))
        .isEqualTo("18446744073709551615 non-zero");
  }
}
