package io.hurray4j.runtime;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.math.BigInteger;

/** Makes row-major host tensors, of zeros or from Java arrays. */
final class ArrayWriter {
  private ArrayWriter() {}

  static Tensor zeros(Allocator allocator, ElementType type, Shape shape) {
    requireStatic(shape);
    long byteSize = TensorDescriptor.builder(type, shape).build().buffers().getFirst().byteSize();
    if (byteSize < 0) {
      throw new NoRoomException(
          type + " " + shape + " takes " + Long.toUnsignedString(byteSize) + " bytes");
    }
    return wrapOrClose(type, shape, allocator.allocate(byteSize));
  }

  /** Returns a tensor of {@code array}, whose elements have the layout {@code element}. */
  static Tensor copy(
      Allocator allocator,
      ElementType type,
      Shape shape,
      MemorySegment array,
      ValueLayout element) {
    long bits = element.byteSize() * Byte.SIZE;
    if (type.bitWidth() != bits) {
      throw new IllegalArgumentException(
          type + " has " + type.bitWidth() + " bits; a " + element.carrier() + " has " + bits);
    }
    requireCount(shape, array.byteSize() / element.byteSize());
    return wrapOrClose(type, shape, store(allocator, array, element));
  }

  static Tensor pack(Allocator allocator, Shape shape, boolean[] values) {
    requireCount(shape, values.length);
    MemorySegment packed = MemorySegment.ofArray(PackedTypes.pack(values));
    return wrapOrClose(ElementType.BOOL, shape, store(allocator, packed, JAVA_BYTE));
  }

  /** Returns the elements of {@code array}, little-endian. */
  static Bytes store(Allocator allocator, MemorySegment array, ValueLayout element) {
    Bytes bytes = allocator.allocateUninitialized(array.byteSize(), BufferHandle.MIN_ALIGNMENT);
    try (View view = bytes.write(element, AccessPolicy.ZERO_COPY)) {
      MemorySegment.copy(
          array, element, 0, view.segment(), element.withOrder(LITTLE_ENDIAN), 0, view.length());
    }
    return bytes;
  }

  private static Tensor wrapOrClose(ElementType type, Shape shape, Bytes data) {
    try {
      return Tensor.wrap(type, shape, data);
    } catch (RuntimeException | Error failure) {
      data.close();
      throw failure;
    }
  }

  private static void requireCount(Shape shape, long length) {
    requireStatic(shape);
    BigInteger count = shape.elementCount();
    if (!count.equals(BigInteger.valueOf(length))) {
      throw new IllegalArgumentException(
          "shape " + shape + " has " + count + " elements; the array has " + length);
    }
  }

  private static void requireStatic(Shape shape) {
    if (shape.isDynamic()) {
      throw new IllegalArgumentException("shape " + shape + " is dynamic; give every size");
    }
  }
}
