package io.hurray4j.runtime;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import java.lang.foreign.MemorySegment;
import java.math.BigInteger;
import java.nio.ByteBuffer;

/** Makes row-major tensors, of zeros or from Java arrays, on the host or on a device. */
sealed interface ArrayWriter {
  /** Writes to an allocator's memory. */
  record OnHost(Allocator allocator) implements ArrayWriter {
    @Override
    public Buffer allocate(ElementType type, long byteSize) {
      return allocator.allocate(byteSize);
    }

    @Override
    public Bytes store(ElementType type, HostArray array) {
      Bytes bytes =
          allocator.allocateUninitialized(array.segment().byteSize(), BufferHandle.MIN_ALIGNMENT);
      try (View view = bytes.write(AccessPolicy.ZERO_COPY)) {
        array.writeTo(view.segment());
        return bytes;
      } catch (RuntimeException | Error failure) {
        bytes.close();
        throw failure;
      }
    }
  }

  /** Enqueues the writing of a context's memory, in its device's default class. */
  record OnDevice(DeviceContext context) implements ArrayWriter {
    @Override
    public Buffer allocate(ElementType type, long byteSize) {
      return context.allocate(unit(type), byteSize / (unit(type).bitWidth() / Byte.SIZE));
    }

    @Override
    public Buffer store(ElementType type, HostArray array) {
      long length = array.segment().byteSize() / (unit(type).bitWidth() / Byte.SIZE);
      MemoryClass memoryClass = context.device().memoryClasses().getFirst();
      try (DeviceBuffer buffer =
          context.allocateUninitialized(
              unit(type), length, memoryClass, BufferHandle.MIN_ALIGNMENT)) {
        buffer.copyFrom(array.segment());
        return buffer.share();
      }
    }

    // A device buffer holds packed types as bytes.
    private static ElementType unit(ElementType type) {
      return type.bitWidth() >= Byte.SIZE && type instanceof ElementType.Named
          ? type
          : ElementType.UINT8;
    }
  }

  /** Returns zeroed memory. */
  Buffer allocate(ElementType type, long byteSize);

  /** Returns the elements of {@code array}, little-endian. */
  Buffer store(ElementType type, HostArray array);

  default Tensor zeros(ElementType type, Shape shape) {
    long byteSize = byteSize(type, shape);
    if (byteSize < 0) {
      throw new NoRoomException(
          type + " " + shape + " takes " + Long.toUnsignedString(byteSize) + " bytes");
    }
    return wrapOrClose(type, shape, allocate(type, byteSize));
  }

  default Tensor copy(ElementType type, Shape shape, HostArray array) {
    long bits = array.element().byteSize() * Byte.SIZE;
    if (type.bitWidth() != bits) {
      throw new IllegalArgumentException(
          type
              + " has "
              + type.bitWidth()
              + " bits; a "
              + array.element().carrier()
              + " has "
              + bits);
    }
    requireCount(shape, array.length());
    return wrapOrClose(type, shape, store(type, array));
  }

  // A buffer is big-endian unless it was told otherwise, so its order does not say what it holds.
  default Tensor copy(ElementType type, Shape shape, ByteBuffer bytes) {
    if (type.bitWidth() > Byte.SIZE && bytes.order() != LITTLE_ENDIAN) {
      throw new IllegalArgumentException(
          "the buffer is big-endian, and a tensor of "
              + type
              + " is not; call order(LITTLE_ENDIAN) before you fill it");
    }
    long byteSize = byteSize(type, shape);
    if (bytes.remaining() != byteSize) {
      throw new IllegalArgumentException(
          type
              + " "
              + shape
              + " takes "
              + Long.toUnsignedString(byteSize)
              + " bytes; the buffer has "
              + bytes.remaining()
              + " remaining");
    }
    return wrapOrClose(
        type, shape, store(type, new HostArray(MemorySegment.ofBuffer(bytes), JAVA_BYTE)));
  }

  default Tensor pack(Shape shape, boolean[] values) {
    requireCount(shape, values.length);
    return wrapOrClose(
        ElementType.BOOL, shape, store(ElementType.BOOL, HostArray.of(PackedTypes.pack(values))));
  }

  private static long byteSize(ElementType type, Shape shape) {
    requireStatic(shape);
    return TensorDescriptor.builder(type, shape).build().buffers().getFirst().byteSize();
  }

  private static Tensor wrapOrClose(ElementType type, Shape shape, Buffer data) {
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
