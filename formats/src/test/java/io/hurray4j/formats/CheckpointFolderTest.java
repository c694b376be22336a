package io.hurray4j.formats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.TensorFile;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Folders as people have them. In a list of files, {@code INDEX>A,B} is an index of those shards,
 * and {@code NAME=TEXT} a text file. Any other holds one tensor, whose name and bytes are its path.
 */
class CheckpointFolderTest {
  @TempDir Path folder;

  private static String expand(String names) {
    return names
        .replace("INDEX", "model.safetensors.index.json")
        .replace("WHOLE", "model.safetensors")
        .replaceAll("SHARD(\\d)", "model-0000$1-of-00002.safetensors");
  }

  private void make(String files) throws IOException {
    for (String file : expand(files).split(" +", -1)) {
      String[] parts = file.split("[>=]", 2);
      Path path = folder.resolve(parts[0]);
      Files.createDirectories(path.getParent());
      if (file.contains("=")) {
        Files.writeString(path, parts[1] + "\r\n");
      } else if (file.contains(">")) {
        StringJoiner map = new StringJoiner(",", "{\"weight_map\":{", "}}");
        for (String shard : parts[1].split(",", -1)) {
          map.add("\"" + shard + "\":\"" + shard + "\"");
        }
        Files.writeString(path, map.toString());
      } else {
        byte[] bytes = file.getBytes(UTF_8);
        TensorDescriptor tensor = TensorDescriptor.of(ElementType.UINT8, bytes.length);
        SafetensorsFile.write(
            path,
            List.of(new SafetensorsFile.Entry(file, tensor, ByteSource.wrap(bytes))),
            Map.of());
      }
    }
  }

  private static String filesRead(Path path) throws IOException {
    StringJoiner read = new StringJoiner(" ");
    try (TensorFile file = SafetensorsCheckpoint.open(path)) {
      for (TensorFile.Item tensor : file.tensors()) {
        read.add(
            new String(
                Channels.newInputStream(tensor.buffers().get(0).newChannel()).readAllBytes(),
                UTF_8));
      }
    }
    return read.toString();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          WHOLE INDEX>SHARD1,SHARD2                                    | WHOLE
          WHOLE INDEX>WHOLE                                            | WHOLE
          WHOLE consolidated.safetensors                               | WHOLE
          WHOLE adapter_model.safetensors pytorch_model.bin            | WHOLE
          WHOLE SHARD1                                                 | WHOLE
          WHOLE model.safetensors.index.fp16.json>a.safetensors a.safetensors | WHOLE
          INDEX>SHARD1,SHARD2 SHARD1 SHARD2 consolidated.safetensors   | SHARD1 SHARD2
          x.safetensors.index.json>a.safetensors a.safetensors         | a.safetensors
          model.fp16.safetensors ._model.fp16.safetensors=junk         | model.fp16.safetensors
          adapter_model.safetensors training_args.bin optimizer.pt     | adapter_model.safetensors
          refs/main=b snapshots/a/WHOLE snapshots/b/WHOLE              | snapshots/b/WHOLE
          blobs/1=x snapshots/a/WHOLE                                  | snapshots/a/WHOLE
          """)
  void readsTheOneCheckpoint(String files, String read) throws IOException {
    make(files);

    assertThat(SafetensorsCheckpoint.isCheckpoint(folder)).isTrue();
    assertThat(filesRead(folder)).isEqualTo(expand(read));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          WHOLE INDEX>SHARD1,SHARD2 SHARD1 SHARD2       | 'WHOLE';'INDEX';name one
          WHOLE INDEX>SHARD1,SHARD2 SHARD2              | 'WHOLE';'INDEX';name one
          a.safetensors b.safetensors c.safetensors     | 'a.safetensors', 'b.safetensors', 'c.safetensors'
          a.safetensors a.safetensors.index.json>SHARD1 SHARD1 | 'a.safetensors';'a.safetensors.index.json'
          INDEX>SHARD1,SHARD2                           | 'SHARD1' is missing;lacks 'SHARD2'
          SHARD1 config.json={}                         | no INDEX for 'SHARD1';finish the save
          SHARD1 consolidated.safetensors               | 'SHARD1';'consolidated.safetensors'
          pytorch_model.bin config.json={}              | 'pytorch_model.bin';save_pretrained
          pytorch_model.bin adapter_model.safetensors   | 'pytorch_model.bin';the adapter
          WHOLE.crdownload                              | 'WHOLE.crdownload';finish
          unet/WHOLE vae/WHOLE logs/1=x                 | folders that has one: 'unet', 'vae'
          config.json={}                                | it has 'config.json';needs a .safetensors
          blobs/1=x snapshots/a/WHOLE snapshots/b/WHOLE | 'snapshots/a', 'snapshots/b'
          refs/main=../.. snapshots/a/WHOLE             | 'snapshots/a'
          WHOLE=../../blobs/0123                        | 'WHOLE';link that was saved as text
          WHOLE=<!DOCTYPE                               | 'WHOLE';a web page
          """)
  void saysWhatItHoldsAndWhatIsNeeded(String files, String phrases) throws IOException {
    make(files);

    assertThatThrownBy(() -> filesRead(folder)).hasMessageContainingAll(expand(phrases).split(";"));
  }

  @Test
  void eitherOfTwoCheckpointsIsReadWhenItIsNamed() throws IOException {
    make("WHOLE INDEX>SHARD1 SHARD1");

    assertThat(filesRead(folder.resolve(expand("WHOLE")))).isEqualTo(expand("WHOLE"));
    assertThat(filesRead(folder.resolve(expand("INDEX")))).isEqualTo(expand("SHARD1"));
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void aLinkThatLeadsNowhereIsNotPassedOver() throws IOException {
    make("consolidated.safetensors");
    Files.createSymbolicLink(folder.resolve("model.safetensors"), Path.of("../../blobs/gone"));

    assertThatThrownBy(() -> filesRead(folder))
        .hasMessageContainingAll("'model.safetensors'", "leads nowhere");
  }
}
