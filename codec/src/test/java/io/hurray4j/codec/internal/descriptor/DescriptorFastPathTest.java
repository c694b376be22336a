package io.hurray4j.codec.internal.descriptor;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.FindingSink;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DescriptorFastPathTest {
  private static final byte[] PLAIN = TensorDescriptor.of(ElementType.FLOAT32, 3, 4).encode();

  private static FindingSink recording(List<Object> events) {
    return new FindingSink() {
      @Override
      public void report(Finding finding) {
        events.add(finding);
      }

      @Override
      public void onHandle(long byteSize, long fields, long offset) {
        events.add(List.of(byteSize, fields, offset));
      }
    };
  }

  /** Returns whether it is plain, having checked that the general decoder then finds the same. */
  private static boolean agrees(byte[] bytes) {
    List<Object> quick = new ArrayList<>();
    List<Object> full = new ArrayList<>();
    DescriptorDecoder.Outcome plain = DescriptorFastPath.decode(bytes, recording(quick));
    if (plain == null) {
      assertThat(quick).isEmpty();
      return false;
    }
    DescriptorDecoder.Outcome general = DescriptorDecoder.decodeInFull(bytes, recording(full));
    assertThat(quick).isEqualTo(full);
    assertThat(plain.descriptor().parts()).isEqualTo(general.descriptor().parts());
    assertThat(plain.tableAt()).isEqualTo(general.tableAt());
    return true;
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 64})
  void everyValueOfEveryByteGetsTheGeneralDecodersAnswer(int rank) {
    long[] shape = new long[rank];
    Arrays.setAll(shape, axis -> axis < 2 ? axis + 3 : 1);
    byte[] sound = TensorDescriptor.of(ElementType.FLOAT32, shape).encode();
    assertThat(agrees(sound)).isEqualTo(rank > 0);
    for (int at = DescriptorHeader.PREFIX_BYTES; at < sound.length; at++) {
      for (int value = 0; value < 256; value++) {
        byte[] changed = sound.clone();
        changed[at] = (byte) value;
        agrees(changed);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "1, 2305843009213693951, true",
    "4611686018427387905, 12, false",
    "-1, -12, false",
    "0, 0, false"
  })
  void aProductThatWrapsOrIsEmptyIsNotPlain(long rows, long columns, boolean isPlain) {
    byte[] bytes = PLAIN.clone();
    ByteBuffer.wrap(bytes)
        .order(LITTLE_ENDIAN)
        .putLong(20, rows)
        .putLong(28, columns)
        .putLong(45, 4 * rows * columns);
    assertThat(agrees(bytes)).isEqualTo(isPlain);
  }
}
