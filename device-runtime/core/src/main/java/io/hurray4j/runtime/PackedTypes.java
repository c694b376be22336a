package io.hurray4j.runtime;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import java.math.BigInteger;

/** Element types narrower than a byte, which Hurray packs from the lowest bit up. */
final class PackedTypes {
  private PackedTypes() {}

  static byte[] pack(boolean[] values) {
    byte[] packed = new byte[Math.ceilDiv(values.length, Byte.SIZE)];
    for (int i = 0; i < values.length; i++) {
      packed[i / Byte.SIZE] |= (byte) (values[i] ? 1 << (i % Byte.SIZE) : 0);
    }
    return packed;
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
