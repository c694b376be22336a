package io.hurray4j.runtime;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.hurray4j.codec.Layout;
import io.hurray4j.codec.TensorDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/**
 * Reads the elements of a row-major, column-major or strided tensor in row-major order. They have
 * 1, 2, 4, 8, 16, 32 or 64 bits. The descriptor vouches that each lies within the buffer.
 */
final class ElementCursor {
  private static final ValueLayout.OfShort SHORT = JAVA_SHORT_UNALIGNED.withOrder(LITTLE_ENDIAN);
  private static final ValueLayout.OfInt INT = JAVA_INT_UNALIGNED.withOrder(LITTLE_ENDIAN);
  private static final ValueLayout.OfLong LONG = JAVA_LONG_UNALIGNED.withOrder(LITTLE_ENDIAN);

  private final MemorySegment data;
  private final long byteOffset;
  private final int bitWidth;
  private final long[] sizes;
  private final long[] strides;
  private final long[] index;
  // In elements from the byte offset. Negative strides make it negative.
  private long position;

  ElementCursor(TensorDescriptor descriptor, MemorySegment data) {
    this.data = data;
    this.byteOffset = descriptor.byteOffset();
    this.bitWidth = (int) descriptor.elementType().bitWidth();
    this.sizes = descriptor.shape().toArray();
    this.strides = strides(descriptor.layout(), sizes);
    this.index = new long[sizes.length];
  }

  static boolean reads(Layout layout) {
    return layout instanceof Layout.Contiguous || layout instanceof Layout.Strided;
  }

  private static long[] strides(Layout layout, long[] sizes) {
    if (layout instanceof Layout.Strided strided) {
      return strided.strides().stream().mapToLong(Long::longValue).toArray();
    }
    long[] strides = new long[sizes.length];
    long stride = 1;
    for (int i = 0; i < sizes.length; i++) {
      int axis = layout.equals(Layout.ROW_MAJOR) ? sizes.length - 1 - i : i;
      strides[axis] = stride;
      stride *= sizes[axis];
    }
    return strides;
  }

  /** Returns the bits of the next element, with zeros above them. */
  long next() {
    long bits = bitsAtPosition();
    for (int axis = sizes.length - 1; axis >= 0; axis--) {
      position += strides[axis];
      if (++index[axis] < sizes[axis]) {
        break;
      }
      position -= strides[axis] * sizes[axis];
      index[axis] = 0;
    }
    return bits;
  }

  private long bitsAtPosition() {
    long bit = position * bitWidth;
    long at = byteOffset + (bit >> 3);
    return switch (bitWidth) {
      case Long.SIZE -> data.get(LONG, at);
      case Integer.SIZE -> Integer.toUnsignedLong(data.get(INT, at));
      case Short.SIZE -> Short.toUnsignedLong(data.get(SHORT, at));
      default -> (data.get(JAVA_BYTE, at) >> (bit & 7)) & ((1 << bitWidth) - 1);
    };
  }
}
