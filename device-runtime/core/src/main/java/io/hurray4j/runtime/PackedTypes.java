package io.hurray4j.runtime;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.internal.host.ParallelCopy;
import java.math.BigInteger;

/** Element types narrower than a byte, which Hurray packs from the lowest bit up. */
final class PackedTypes {
  private PackedTypes() {}

  static byte[] pack(boolean[] values) {
    byte[] packed = new byte[Math.ceilDiv(values.length, Byte.SIZE)];
    ParallelCopy.run(
        values.length / Byte.SIZE,
        Byte.SIZE,
        (from, to) -> packBytes(values, packed, (int) from, (int) to));
    for (int i = values.length & -Byte.SIZE; i < values.length; i++) {
      packed[i / Byte.SIZE] |= (byte) (bit(values[i]) << (i % Byte.SIZE));
    }
    return packed;
  }

  private static void packBytes(boolean[] values, byte[] packed, int from, int to) {
    for (int i = from; i < to; i++) {
      int bits = 0;
      for (int j = 0; j < Byte.SIZE; j++) {
        bits |= bit(values[i * Byte.SIZE + j]) << j;
      }
      packed[i] = (byte) bits;
    }
  }

  private static int bit(boolean value) {
    return value ? 1 : 0;
  }

  /**
   * Refuses data that has a byte for each element of a packed type, as NumPy and PyTorch keep
   * masks. Such a buffer is large enough, so it would be read as bits with no error.
   */
  static void requirePacked(ElementType type, Shape shape, long byteSize) {
    if (type.bitWidth() >= Byte.SIZE
        || shape.isDynamic()
        || !shape.elementCount().equals(BigInteger.valueOf(byteSize))) {
      return;
    }
    long packedBytes = TensorDescriptor.of(type, byteSize).buffers().getFirst().byteSize();
    if (packedBytes < byteSize) {
      throw new IllegalArgumentException(
          type
              + " is packed, so shape "
              + shape
              + " takes "
              + packedBytes
              + (packedBytes == 1 ? " byte" : " bytes")
              + "; the data has "
              + byteSize
              + ", one for each element. Pack the elements from the lowest bit up"
              + (type.equals(ElementType.BOOL) ? ", as Tensor.copyOf does for a boolean[]" : "")
              + ", or wrap the data as uint8");
    }
  }
}
