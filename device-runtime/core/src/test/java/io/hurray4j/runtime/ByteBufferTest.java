package io.hurray4j.runtime;

import static io.hurray4j.codec.ElementType.BFLOAT16;
import static io.hurray4j.codec.ElementType.FLOAT32;
import static io.hurray4j.codec.ElementType.Named.INT4;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Shape;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Arrays and buffers in and out, as a program that names no foreign memory type uses them. */
class ByteBufferTest {
  @AutoClose private final Allocator allocator = Allocator.host("test", 4L << 30);
  @AutoClose private final DeviceContext context = Device.first(DeviceTag.CPU).open();

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aBuffersRemainingBytesAreCopiedAndItsPositionStays(boolean isDirect) {
    ByteBuffer buffer = isDirect ? ByteBuffer.allocateDirect(16) : ByteBuffer.allocate(16);
    buffer.order(LITTLE_ENDIAN).putFloat(3, 1.5f).putFloat(7, -2).position(3).limit(11);
    for (Tensor tensor :
        List.of(
            Tensor.copyOf(allocator, FLOAT32, buffer, Shape.of(2)),
            Tensor.copyOf(context, FLOAT32, buffer, Shape.of(2)),
            Tensor.wrap(FLOAT32, Shape.of(2), Bytes.copyOf(buffer.asReadOnlyBuffer())))) {
      try (tensor) {
        assertThat(tensor.toFloatArray()).containsExactly(1.5f, -2);
      }
    }
    try (DeviceBuffer onDevice = context.allocate(FLOAT32, 2)) {
      onDevice.copyFrom(new float[] {3, 4});
      onDevice.copyTo(buffer);
    }
    assertThat(buffer.getFloat(7)).isEqualTo(4);
    assertThat(buffer.position()).isEqualTo(3);
  }

  @Test
  void aBufferOfAnotherOrderOrSizeIsRefused() {
    ByteBuffer buffer = ByteBuffer.allocate(8);
    assertThatThrownBy(() -> Tensor.copyOf(allocator, FLOAT32, buffer, Shape.of(2)))
        .hasMessageContaining("big-endian");
    assertThatThrownBy(() -> Tensor.copyOf(context, INT4, buffer, Shape.of(8)))
        .hasMessageContaining("takes 4 bytes; the buffer has 8");
  }

  @Test
  void tensorsOfPackedAndNarrowTypesAndEmptyOnesAreMadeOnADevice() {
    try (Tensor mask = Tensor.copyOf(context, new boolean[] {true, false, true}, Shape.of(3));
        Tensor half = Tensor.copyOf(context, BFLOAT16, new short[] {0x3FC0}, Shape.of(1));
        Tensor zeros = Tensor.allocate(context, INT4, Shape.of(3));
        Tensor empty = Tensor.copyOf(context, new long[0], Shape.of(0, 2))) {
      assertThat(mask.toBooleanArray()).containsExactly(true, false, true);
      assertThat(half.deviceBuffer(0).getDouble(0)).isEqualTo(1.5);
      assertThat(zeros.toIntArray()).containsExactly(0, 0, 0);
      assertThat(empty.toLongArray()).isEmpty();
    }
  }

  @Test
  void memoryPastTwoGibIsWrittenAndReadInPlace() {
    long far = 3L << 30;
    try (Bytes bytes = allocator.allocate(far + 8)) {
      try (View view = bytes.write()) {
        view.byteBuffer(far, 8).putLong(0x0102);
        assertThatThrownBy(() -> view.byteBuffer(far, 9))
            .isInstanceOf(IndexOutOfBoundsException.class);
      }
      try (View view = bytes.read()) {
        assertThat(view.byteBuffer(far + 1, 1).get()).isOne();
      }
    }
  }
}
