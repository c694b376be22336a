package io.hurray4j.runtime;

import static io.hurray4j.runtime.AccessPolicy.ALLOW_COPY;
import static io.hurray4j.runtime.AccessPolicy.ZERO_COPY;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HostBytesTest extends BytesContract {
  @Override
  Allocator newAllocator(long limit) {
    return Allocator.host("test", limit);
  }

  private static String hex(Bytes bytes) {
    try (bytes) {
      return HexFormat.of().formatHex(contents(bytes));
    }
  }

  @Test
  void everyPrimitiveArrayIsCopiedLittleEndian() {
    assertThat(hex(Bytes.copyOf(new byte[] {1, 2}))).isEqualTo("0102");
    assertThat(hex(Bytes.copyOf(new short[] {0x0102}))).isEqualTo("0201");
    assertThat(hex(Bytes.copyOf(new char[] {'A'}))).isEqualTo("4100");
    assertThat(hex(Bytes.copyOf(new int[] {1, -2}))).isEqualTo("01000000feffffff");
    assertThat(hex(Bytes.copyOf(new long[] {1}))).isEqualTo("0100000000000000");
    assertThat(hex(Bytes.copyOf(new float[] {1}))).isEqualTo("0000803f");
    assertThat(hex(Bytes.copyOf(new double[] {1}))).isEqualTo("000000000000f03f");
    assertThat(hex(Bytes.copyOf(new boolean[] {true, false, true, true, false}))).isEqualTo("0d");
    assertThat(hex(Bytes.copyOf(new int[0]))).isEmpty();
  }

  @Test
  void theDocumentedExampleRuns() {
    try (Bytes mine = Bytes.copyOf(new float[] {1, 2});
        Bytes yours = mine.share()) {
      assertThat(mine).hasToString("Bytes[8 bytes, aligned to 64, native memory, shared]");
      try (View view = mine.write(JAVA_FLOAT, ALLOW_COPY)) {
        view.segment().setAtIndex(JAVA_FLOAT, 0, 9);
      }
      try (View view = yours.read(JAVA_FLOAT, ZERO_COPY)) {
        assertThat(view.segment().toArray(JAVA_FLOAT)).containsExactly(1, 2);
      }
    }
  }

  @Test
  void aMappedFileIsReadInPlaceAndNeverWritten(@TempDir Path dir) throws IOException {
    byte[] original = new byte[130];
    original[129] = 5;
    Path file = Files.write(dir.resolve("mapped.bin"), original);
    try (Bytes mapped = Bytes.mapFile(file, 128, 2)) {
      assertThat(mapped.alignment()).isEqualTo(128);
      assertThat(address(mapped) % 128).isZero();
      assertThatThrownBy(() -> mapped.write(ZERO_COPY)).hasMessageContaining("a mapped file");
      try (View view = mapped.write()) {
        view.segment().set(JAVA_BYTE, 0, (byte) 4);
      }
      assertThat(contents(mapped)).containsExactly(4, 5);
    }
    assertThat(file).hasBinaryContent(original);
    assertThatThrownBy(() -> Bytes.mapFile(file, 128, 3)).isInstanceOf(EOFException.class);
    assertThatThrownBy(() -> Bytes.mapFile(file, 1, 2)).hasMessageContaining("multiple of 64");
  }
}
