package io.hurray4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The commands on {@code .safetensors} files at the edge of the format, and on checkpoints. */
class SafetensorsInputTest {
  @TempDir Path directory;

  private Path withAForeignType() throws IOException {
    return Checkpoints.file(
        directory.resolve("in.safetensors"),
        "{"
            + Checkpoints.member("odd", "F8_E4M3FNUZ", 0, 3)
            + ","
            + Checkpoints.member("good", "U8", 3, 5)
            + "}",
        8);
  }

  @Test
  void aHeaderAtTheLimitOfTheFormatsOwnLibraryIsRead() throws IOException {
    String header = Checkpoints.header(0, 2, 1);
    Path path = directory.resolve("in.safetensors");
    Checkpoints.file(path, header + " ".repeat(100_000_000 - header.length()), 2);
    assertThat(Run.of("inspect", "--json", path).json().findValuesAsText("name"))
        .containsExactly("t0", "t1");

    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
      file.writeLong(Long.reverseBytes(100_000_001));
    }
    Run.of("inspect", path).assertFailed(1, "the limit is 100000000");
  }

  @Test
  void onlyTheTensorOfAForeignTypeIsRefused() throws IOException {
    Path in = withAForeignType();
    Path out = directory.resolve("out.hrry");

    Run.of("convert", in, out).assertFailed(1, "'F8_E4M3FNUZ' of tensor 'odd'");
    Run.of("convert", in, out, "--tensor", "odd").assertFailed(1, "'F8_E4M3FNUZ' of tensor 'odd'");
    assertThat(out).doesNotExist();
    assertThat(Run.of("convert", in, out, "--tensor", "good").exitCode()).isZero();
    assertThat(Run.of("inspect", out).out()).contains("good: uint8 [5]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"out.hrry", "out.hrs"})
  void anExponentThatHurrayForbidsIsRefusedByName(String name) throws IOException {
    String header = "{" + Checkpoints.member("scales", "F8_E8M0", 0, 3) + "}";
    Path in = Checkpoints.file(directory.resolve("in.safetensors"), header, 0);
    Path out = directory.resolve(name);
    byte[] start = Files.readAllBytes(in);
    for (byte last : new byte[] {0, -1, -2}) {
      Files.write(in, start);
      Files.write(in, new byte[] {1, 127, last}, StandardOpenOption.APPEND);
      if (last != -2) {
        Run.of("convert", in, out).assertFailed(1, "tensor 'scales': ELEMENT_RESERVED");
        assertThat(out).doesNotExist();
        Run.of("convert", in, directory.resolve("out.safetensors")).assertSucceeded();
      }
    }

    assertThat(Run.of("convert", in, out).exitCode()).isZero();
    Run.of("validate", "--deep", out).assertSucceeded();
  }

  @Test
  void packedFourBitFloatsSurviveAHurrayFile() throws IOException {
    String header = "{\"w\":{\"dtype\":\"F4\",\"shape\":[2,2],\"data_offsets\":[0,2]}}";
    Path in = Checkpoints.file(directory.resolve("in.safetensors"), header, 0);
    Files.write(in, new byte[] {0x21, 0x7F}, StandardOpenOption.APPEND);
    Path back = directory.resolve("back.safetensors");

    Run.of("convert", in, directory.resolve("w.hrry")).assertSucceeded();
    Run.of("convert", directory.resolve("w.hrry"), back).assertSucceeded();

    assertThat(Run.of("inspect", back).out()).contains("w: float4_e2m1 [2, 2]");
    assertThat(Files.readAllBytes(back)).endsWith(0x21, 0x7F);
  }

  @Test
  void inspectListsTheOtherTensorsAndFails() throws IOException {
    Run run = Run.of("inspect", withAForeignType());

    run.assertFailed(1, "tensor 'odd'");
    assertThat(run.out()).contains("good: uint8 [5]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", Checkpoints.INDEX})
  void aCheckpointIsOneInput(String within) throws IOException {
    Path in = Checkpoints.sharded(directory.resolve("model"), 3, 2, 10, 7).resolve(within);
    Path out = directory.resolve("out.safetensors");

    JsonNode listed = Run.of("inspect", "--json", "--sha256", in).json();
    assertThat(Run.of("convert", in, out).exitCode()).isZero();

    assertThat(listed.findValuesAsText("name")).containsExactly("t0", "t1", "t2", "t3", "t4", "t5");
    assertThat(Run.of("inspect", "--json", "--sha256", out).json()).isEqualTo(listed);
  }

  @Test
  void aMissingShardIsNamedAndAFolderIsNotBytes() throws IOException {
    Path in = Checkpoints.sharded(directory.resolve("model"), 2, 1, 10, 7);
    Files.delete(in.resolve("model-2-of-2.safetensors"));

    Run.of("inspect", in).assertFailed(1, "'model-2-of-2.safetensors' is missing");
    Run.of("inspect", "--as", "file", in).assertFailed(2, "it is a directory");
    Run.of("inspect", directory).assertFailed(2, "it is a directory");
  }
}
