package io.hurray4j.runtime;

import static io.hurray4j.codec.ElementType.Named.BOOL;
import static io.hurray4j.codec.ElementType.Named.INT2;
import static io.hurray4j.codec.ElementType.Named.INT4;
import static io.hurray4j.codec.ElementType.Named.UINT2;
import static io.hurray4j.codec.ElementType.Named.UINT4;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.internal.linux.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Map;

/**
 * Reads the elements of a row-major, column-major or strided tensor in row-major order, a block at
 * a time. A block is a slice of the tensor where the elements lie side by side, and is otherwise
 * gathered into memory that stays in the cache. Elements of 1, 2 or 4 bits get a byte each. The
 * descriptor vouches that each element lies within the buffer.
 */
final class ElementBlock implements AutoCloseable {
  static final int MAX_LENGTH = 16 << 10;

  static final ValueLayout.OfShort SHORT = JAVA_SHORT_UNALIGNED.withOrder(LITTLE_ENDIAN);
  static final ValueLayout.OfInt INT = JAVA_INT_UNALIGNED.withOrder(LITTLE_ENDIAN);
  static final ValueLayout.OfLong LONG = JAVA_LONG_UNALIGNED.withOrder(LITTLE_ENDIAN);

  // For each packed type: the elements of each byte, spread to a byte each.
  private static final Map<ElementType, long[]> UNPACKED =
      Map.of(
          BOOL,
          unpacked(1, false),
          UINT2,
          unpacked(2, false),
          INT2,
          unpacked(2, true),
          UINT4,
          unpacked(4, false),
          INT4,
          unpacked(4, true));

  // Calling for a bulk copy costs as much as reading this many elements.
  private static final int SHORTEST_BULK_RUN = 16;

  private final Arena arena = Arena.ofConfined();

  private final MemorySegment data;
  private final long byteOffset;
  private final int bitWidth;
  private final long[] unpacked;
  private final int capacity;
  private MemorySegment gathered = MemorySegment.NULL;

  // The axes, innermost first. Strides count elements, and may be negative.
  private final long[] sizes;
  private final long[] strides;
  private final long[] index;
  private long position;

  /** A block of up to {@code capacity} elements, which starts to read at element {@code first}. */
  ElementBlock(TensorDescriptor descriptor, MemorySegment data, long first, int capacity) {
    this.data = data;
    this.byteOffset = descriptor.byteOffset();
    this.bitWidth = (int) descriptor.elementType().bitWidth();
    this.unpacked = UNPACKED.getOrDefault(descriptor.elementType(), new long[0]);
    this.capacity = capacity;
    long[] shape = descriptor.shape().toArray();
    this.sizes = new long[shape.length + 1];
    this.strides = new long[shape.length + 1];
    this.index = new long[mergeAxes(shape, strides(descriptor.layout(), shape))];
    long rest = first;
    for (int axis = 0; axis < index.length; axis++) {
      index[axis] = rest % sizes[axis];
      rest /= sizes[axis];
      position += index[axis] * strides[axis];
    }
  }

  static boolean reads(Layout layout) {
    return layout instanceof Layout.Contiguous || layout instanceof Layout.Strided;
  }

  private static long[] strides(Layout layout, long[] shape) {
    if (layout instanceof Layout.Strided strided) {
      return strided.strides().stream().mapToLong(Long::longValue).toArray();
    }
    long[] strides = new long[shape.length];
    long stride = 1;
    for (int i = 0; i < shape.length; i++) {
      int axis = layout.equals(Layout.ROW_MAJOR) ? shape.length - 1 - i : i;
      strides[axis] = stride;
      stride *= shape[axis];
    }
    return strides;
  }

  /** Joins each axis to the one inside it if it continues that, and returns how many are left. */
  private int mergeAxes(long[] shape, long[] shapeStrides) {
    int last = 0;
    sizes[0] = 1;
    for (int axis = shape.length - 1; axis >= 0; axis--) {
      if (shape[axis] == 1
          || (sizes[last] > 1 && shapeStrides[axis] == sizes[last] * strides[last])) {
        sizes[last] *= shape[axis];
      } else {
        last += sizes[last] > 1 ? 1 : 0;
        sizes[last] = shape[axis];
        strides[last] = shapeStrides[axis];
      }
    }
    return last + 1;
  }

  /** Returns memory that starts with the next {@code length} elements, until the next call. */
  MemorySegment read(int length) {
    if (strides[0] == 1 && bitWidth >= Byte.SIZE && length <= sizes[0] - index[0]) {
      long offset = offset();
      advance(length);
      return data.asSlice(offset);
    }
    if (gathered.byteSize() == 0) {
      long byteSize = (long) capacity * Math.ceilDiv(bitWidth, Byte.SIZE) + Long.BYTES;
      gathered =
          Libc.at(arena.allocate(byteSize).address(), byteSize); // Of one kind with the data.
    }
    for (int at = 0; at < length; ) {
      int run = (int) Math.min(length - at, sizes[0] - index[0]);
      if (strides[0] == 1 && run >= SHORTEST_BULK_RUN && position * bitWidth % Byte.SIZE == 0) {
        copyRun(at, run);
      } else {
        gatherRun(at, at + run);
      }
      at += run;
      advance(run);
    }
    return gathered;
  }

  private long offset() {
    return byteOffset + ((position * bitWidth) >> 3);
  }

  private void advance(int run) {
    index[0] += run;
    position += run * strides[0];
    for (int axis = 0; axis < index.length - 1 && index[axis] == sizes[axis]; axis++) {
      position += strides[axis + 1] - sizes[axis] * strides[axis];
      index[axis] = 0;
      index[axis + 1]++;
    }
  }

  private void copyRun(int at, int run) {
    if (bitWidth >= Byte.SIZE) {
      long width = bitWidth / Byte.SIZE;
      MemorySegment.copy(data, offset(), gathered, at * width, run * width);
      return;
    }
    // Each store is of eight bytes, and the next one overwrites those that were not elements.
    int perByte = Byte.SIZE / bitWidth;
    MemorySegment packed = data.asSlice(offset());
    MemorySegment target = gathered;
    for (int i = 0, count = Math.ceilDiv(run, perByte); i < count; i++) {
      target.set(LONG, at + (long) i * perByte, unpacked[packed.get(JAVA_BYTE, i) & 0xFF]);
    }
  }

  private static long[] unpacked(int bitWidth, boolean isSigned) {
    int sign = isSigned ? 1 << (bitWidth - 1) : 0;
    long[] table = new long[256];
    for (int packed = 0; packed < table.length; packed++) {
      for (int i = 0; i < Byte.SIZE / bitWidth; i++) {
        int bits = (packed >> (i * bitWidth)) & ((1 << bitWidth) - 1);
        table[packed] |= (((bits ^ sign) - sign) & 0xFFL) << (i * Byte.SIZE);
      }
    }
    return table;
  }

  private void gatherRun(int from, int to) {
    long step = (strides[0] * bitWidth) >> 3;
    long offset = offset();
    MemorySegment source = data;
    MemorySegment target = gathered;
    switch (bitWidth) {
      case Long.SIZE -> {
        for (int i = from; i < to; i++, offset += step) {
          target.setAtIndex(LONG, i, source.get(LONG, offset));
        }
      }
      case Integer.SIZE -> {
        for (int i = from; i < to; i++, offset += step) {
          target.setAtIndex(INT, i, source.get(INT, offset));
        }
      }
      case Short.SIZE -> {
        for (int i = from; i < to; i++, offset += step) {
          target.setAtIndex(SHORT, i, source.get(SHORT, offset));
        }
      }
      case Byte.SIZE -> {
        for (int i = from; i < to; i++, offset += step) {
          target.setAtIndex(JAVA_BYTE, i, source.get(JAVA_BYTE, offset));
        }
      }
      default -> {
        long bit = position * bitWidth;
        for (int i = from; i < to; i++, bit += strides[0] * bitWidth) {
          int packed = (source.get(JAVA_BYTE, byteOffset + (bit >> 3)) & 0xFF) >> (bit & 7);
          target.set(JAVA_BYTE, i, (byte) unpacked[packed]);
        }
      }
    }
  }

  @Override
  public void close() {
    arena.close();
  }
}
