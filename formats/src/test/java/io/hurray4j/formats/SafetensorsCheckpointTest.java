package io.hurray4j.formats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.TensorFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SafetensorsCheckpointTest {
  @TempDir Path directory;
  private Path folder;

  @BeforeEach
  void makeShards() throws IOException {
    folder = Files.createDirectory(directory.resolve("model"));
    shard(folder.resolve("1.safetensors"), "pt", "01", "a", "b");
    shard(folder.resolve("2.safetensors"), "pt", "02", "c");
  }

  private static void shard(Path path, String format, String hex, String... names)
      throws IOException {
    TensorDescriptor one = TensorDescriptor.of(ElementType.UINT8, 1);
    SafetensorsFile.write(
        path,
        Stream.of(names)
            .map(name -> new SafetensorsFile.Entry(name, one, Samples.source(hex)))
            .toList(),
        Map.of("format", format));
  }

  private Path index(String members) throws IOException {
    return Files.writeString(
        folder.resolve("model.safetensors.index.json"),
        ("{'metadata':{'total_size':3},'weight_map':{" + members + "}}").replace('\'', '"'));
  }

  private static List<String> read(Path path) throws IOException {
    List<String> found = new ArrayList<>();
    try (TensorFile file = SafetensorsCheckpoint.open(path)) {
      for (TensorFile.Item tensor : file.tensors()) {
        found.add(tensor.name() + "=" + Samples.hex(tensor.buffers().get(0)));
      }
    }
    return found;
  }

  @Test
  void readsAnIndexOrItsFolder() throws IOException {
    Path index = index("'c':'2.safetensors','a':'1.safetensors','b':'./1.safetensors'");

    assertThat(read(index)).containsExactly("a=01", "b=01", "c=02").isEqualTo(read(folder));
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void followsTheLinksOfAModelCache() throws IOException {
    index("'a':'1.safetensors','b':'1.safetensors','c':'2.safetensors'");
    Path blobs = Files.createDirectory(directory.resolve("blobs"));
    for (String name : folder.toFile().list()) {
      String blob = Integer.toHexString(name.hashCode());
      Files.move(folder.resolve(name), blobs.resolve(blob));
      Files.createSymbolicLink(folder.resolve(name), Path.of("../blobs", blob));
    }

    assertThat(read(folder)).containsExactly("a=01", "b=01", "c=02");
  }

  @Test
  void theIndexChoosesAmongCopiesAndNothingElseIsDropped() throws IOException {
    shard(folder.resolve("2.safetensors"), "np", "02", "a", "c");
    Path index = index("'a':'2.safetensors','b':'1.safetensors'");

    assertThat(read(index)).containsExactly("b=01", "a=02", "c=02");
    try (TensorFile file = SafetensorsCheckpoint.open(index)) {
      assertThat(file.keyValues())
          .isEqualTo(
              Map.of(
                  "format",
                  new MetadataValue.Utf8("pt"),
                  "2.safetensors:format",
                  new MetadataValue.Utf8("np")));
    }
    assertThatThrownBy(() -> read(index("'b':'1.safetensors','c':'2.safetensors'")))
        .hasMessageContaining("another shard has tensor 'a'");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'a':'3.safetensors'          | at byte 47: the shard '3.safetensors' is missing
          'a':'../model/1.safetensors' | leads out of the index's folder
          'a':'/1.safetensors'         | leads out of the index's folder
          'a':''                       | is not a regular file
          'a':'x\\u0000'              | is not a file's name
          'a':1                        | the shard of 'a' must be a string
          'z':'1.safetensors'          | shard '1.safetensors': bad .safetensors file at byte 8: it lacks tensor 'z'
          'a':'1.safetensors','a':''   | Duplicate field 'a'
          """)
  void namesTheFault(String members, String message) {
    assertThatThrownBy(() -> read(index(members)))
        .isInstanceOf(MalformedFileException.class)
        .hasMessageContaining(message);
  }

  @Test
  void namesAShardThatIsCutShort() throws IOException {
    Path second = folder.resolve("2.safetensors");
    Files.write(second, Arrays.copyOf(Files.readAllBytes(second), (int) Files.size(second) - 1));

    assertThatThrownBy(() -> read(index("'a':'1.safetensors','c':'2.safetensors'")))
        .hasMessageContainingAll("shard '2.safetensors'", "cut short");
  }

  @Test
  void theIndexKeepsItsAliasesAndMayHaveAByteOrderMark() throws IOException {
    Files.writeString(
        index(""),
        ("\uFEFF{'metadata':{'total_size':1,'head':'c','format':'np','tied':{'x':['c',1.50]}},\r\n"
                + "'weight_map':{'c':'2.safetensors'}}")
            .replace('\'', '"'));

    try (TensorFile file = SafetensorsCheckpoint.open(folder)) {
      assertThat(file.keyValues())
          .containsOnly(
              entry("format", new MetadataValue.Utf8("pt")),
              entry("head", new MetadataValue.Utf8("c")),
              entry("model.safetensors.index.json:format", new MetadataValue.Utf8("np")),
              entry("tied", new MetadataValue.Utf8("{\"x\":[\"c\",1.50]}")));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"cut", "replaced", "written to", "deleted"})
  @DisabledOnOs(OS.WINDOWS)
  void aShardThatChangesOnceItIsOpenIsNamed(String change) throws IOException {
    Path second = folder.resolve("2.safetensors");
    Files.setLastModifiedTime(second, FileTime.fromMillis(0));
    try (SafetensorsCheckpoint file =
        SafetensorsCheckpoint.open(index("'a':'1.safetensors','c':'2.safetensors'"))) {
      file.requireUnchanged();
      switch (change) {
        case "cut" -> {
          Files.write(second, new byte[8]);
          assertThatThrownBy(() -> Samples.hex(file.tensors().get(2).buffers().get(0)))
              .hasMessageStartingWith("shard '2.safetensors' was cut");
        }
        case "replaced" -> shard(second, "pt", "03", "c");
        case "written to" -> Files.write(second, Files.readAllBytes(second));
        default -> Files.delete(second);
      }

      assertThatThrownBy(file::requireUnchanged)
          .hasMessageStartingWith("shard '2.safetensors' was " + change);
    }
  }

  @Test
  void aFolderWithNoIndexNeedsOneWholeFile() throws IOException {
    assertThatThrownBy(() -> read(folder)).hasMessageContaining("several checkpoints");
    Files.delete(folder.resolve("1.safetensors"));
    assertThat(read(folder)).containsExactly("c=02");
    Files.move(folder.resolve("2.safetensors"), folder.resolve("model-00001-of-00002.safetensors"));
    assertThatThrownBy(() -> read(folder))
        .hasMessageContaining("it has no model.safetensors.index.json");
  }
}
