package io.hurray4j.workers;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A tensor, seen as rows along its first dimension. It does not own the tensor.
 *
 * @param count the number of rows, or {@link #NONE} for a scalar
 * @param format null if the rows cannot be joined or split
 * @param strings the strings of a string tensor, each a {@code String} or a {@code byte[]}
 */
record Rows(Tensor tensor, long count, @Nullable RowFormat format, List<?> strings) {
  static final long NONE = -1;

  /**
   * Returns the rows of a tensor.
   *
   * @throws FormatException if it is a string tensor that is not valid
   */
  static Rows of(Tensor tensor) {
    RowFormat format = RowFormat.of(tensor);
    if (format == null || format.kind() == Tensor.Kind.NUMBERS) {
      Shape shape = tensor.descriptor().shape();
      return new Rows(tensor, shape.rank() == 0 ? NONE : shape.size(0), format, List.of());
    }
    List<?> strings =
        format.kind() == Tensor.Kind.TEXT
            ? Arrays.asList(tensor.toStrings())
            : Arrays.asList(tensor.toByteArrays());
    return new Rows(tensor, strings.size(), format, strings);
  }

  static Tensor ofStrings(Allocator allocator, RowFormat format, List<?> strings) {
    return format.kind() == Tensor.Kind.TEXT
        ? Tensor.ofStrings(allocator, strings.toArray(String[]::new))
        : Tensor.ofByteArrays(allocator, strings.toArray(byte[][]::new));
  }

  /** Returns room for rows on a device. */
  static DeviceBuffer allocate(DeviceContext context, RowFormat format, long rows) {
    return context.allocateUninitialized(
        format.type(),
        format.elements(rows),
        context.device().memoryClasses().getFirst(),
        BufferHandle.MIN_ALIGNMENT);
  }

  /** Returns an alias of some of the rows of a tensor on a device. */
  DeviceBuffer onDevice(RowFormat format, long first, long rows) {
    long start = tensor.descriptor().byteOffset() / (format.type().bitWidth() / Byte.SIZE);
    return tensor
        .deviceBuffer(0)
        .subBuffer(format.type(), start + format.elements(first), format.elements(rows));
  }

  /** Returns where a row starts in the buffer, in bits. */
  long bitOffset(RowFormat format, long row) {
    return tensor.descriptor().byteOffset() * Byte.SIZE + format.bits(row);
  }

  /**
   * Copies some of the rows of a host tensor to the end of those that {@code target} has so far.
   * The bits after them, in their last byte, become 0.
   */
  void appendTo(View target, long targetRows, RowFormat format, long first, long rows) {
    try (View from = tensor.bytes(0).read()) {
      appendBits(
          from.segment(),
          bitOffset(format, first),
          target.segment(),
          format.bits(targetRows),
          format.bits(rows));
    }
  }

  private static void appendBits(
      MemorySegment source, long sourceBit, MemorySegment target, long targetBit, long bits) {
    long wholeBytes = (sourceBit | targetBit) % 8 == 0 ? bits / 8 : 0;
    MemorySegment.copy(source, sourceBit / 8, target, targetBit / 8, wholeBytes);
    for (long done = wholeBytes * 8; done < bits; ) {
      long from = sourceBit + done;
      long to = targetBit + done;
      int run = (int) Math.min(bits - done, 8 - Math.max(from % 8, to % 8));
      int value = (source.get(JAVA_BYTE, from / 8) >> (from % 8)) & ((1 << run) - 1);
      int before = to % 8 == 0 ? 0 : target.get(JAVA_BYTE, to / 8);
      target.set(JAVA_BYTE, to / 8, (byte) (before | (value << (to % 8))));
      done += run;
    }
  }
}
