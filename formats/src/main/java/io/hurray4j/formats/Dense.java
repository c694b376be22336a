package io.hurray4j.formats;

import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Converts between Hurray tensors and the dense arrays of other formats, which have no gaps and a
 * byte for each boolean.
 *
 * @param format the other format, for messages
 * @param subject the tensor, for messages
 */
record Dense(String format, String subject, TensorDescriptor descriptor) {
  private static final int CHUNK_BYTES = 256 << 10;

  /** Returns the order of the elements: row-major, if both orders are true of them. */
  Layout order() throws NotRepresentableException {
    if (descriptor.layout() instanceof Layout.Composite || descriptor.memberRole().isPresent()) {
      throw refusal("a composite");
    } else if (descriptor.quantization().isPresent()) {
      throw refusal("quantization");
    } else if (descriptor.shard().isPresent()) {
      throw refusal("the place of a shard");
    } else if (Arrays.stream(descriptor.shape().toArray()).anyMatch(size -> size < 0)) {
      throw refusal("the shape " + descriptor.shape());
    }
    Layout order = contiguousOrder();
    if (order == null) {
      throw refusal("the layout of " + descriptor);
    } else if (descriptor.buffers().size() != 1) {
      throw refusal(descriptor.buffers().size() + " buffers");
    }
    return order;
  }

  private @Nullable Layout contiguousOrder() {
    Shape shape = descriptor.shape();
    if (descriptor.layout() instanceof Layout.Contiguous given) {
      boolean either =
          shape.isEmpty() || Arrays.stream(shape.toArray()).filter(size -> size > 1).count() < 2;
      return either ? Layout.ROW_MAJOR : given;
    } else if (descriptor.layout() instanceof Layout.Strided strided) {
      return shape.isEmpty() || hasNoGaps(strided, true)
          ? Layout.ROW_MAJOR
          : hasNoGaps(strided, false) ? Layout.COLUMN_MAJOR : null;
    }
    return null;
  }

  private boolean hasNoGaps(Layout.Strided layout, boolean lastFastest) {
    Shape shape = descriptor.shape();
    BigInteger step = BigInteger.ONE;
    for (int i = 0; i < shape.rank(); i++) {
      int axis = lastFastest ? shape.rank() - 1 - i : i;
      if (shape.size(axis) > 1 && !step.equals(BigInteger.valueOf(layout.strides().get(axis)))) {
        return false;
      }
      step = step.multiply(BigInteger.valueOf(shape.size(axis)));
    }
    return true;
  }

  /** Returns just the elements of {@code buffer}. The tensor has an {@link #order}. */
  ByteSource unpacked(ByteSource buffer) throws NotRepresentableException {
    long declared = descriptor.buffers().get(0).byteSize();
    if (buffer.size() != declared) {
      throw new IllegalArgumentException(
          subject
              + " has a buffer of "
              + buffer.size()
              + " bytes; its handle declares "
              + Long.toUnsignedString(declared));
    }
    BigInteger count = descriptor.shape().elementCount();
    if (count.signum() == 0) {
      return buffer.slice(0, 0);
    }
    ByteSource rest = buffer.slice(descriptor.byteOffset(), declared - descriptor.byteOffset());
    if (descriptor.elementType().equals(ElementType.BOOL)) {
      return new Recoded.Unpacked(rest, count.longValueExact());
    }
    BigInteger bytes = storedBytes(descriptor.elementType(), descriptor.shape());
    if (bytes == null) {
      throw refusal(
          count + " elements of " + descriptor.elementType() + ", which end within a byte");
    }
    return rest.slice(0, bytes.longValueExact());
  }

  NotRepresentableException refusal(String what) {
    return new NotRepresentableException(
        format + " cannot hold " + subject + ": it has no way to say " + what);
  }

  /** Returns the bytes that the elements take in the other format, or null if not whole ones. */
  static @Nullable BigInteger storedBytes(ElementType type, Shape shape) {
    long width = type.equals(ElementType.BOOL) ? Byte.SIZE : type.bitWidth();
    BigInteger bits = shape.elementCount().multiply(BigInteger.valueOf(width));
    return bits.intValue() % Byte.SIZE == 0 ? bits.shiftRight(3) : null;
  }

  /** Returns the bytes of one element in the other format, or 1 if it is narrower. */
  static int itemBytes(ElementType type) {
    return (int) Math.max(1, type.bitWidth() / Byte.SIZE);
  }

  /** Returns little-endian elements of the other format as a Hurray buffer. */
  static ByteSource packed(ElementType type, ByteSource elements) {
    return type.equals(ElementType.BOOL) ? new Recoded.Packed(elements) : elements;
  }

  static TensorDescriptor describe(String subject, ElementType type, Shape shape, Layout order)
      throws NotRepresentableException {
    try {
      return TensorDescriptor.builder(type, shape).layout(order).build();
    } catch (FormatException e) {
      throw new NotRepresentableException(
          "Hurray cannot hold " + subject + ": " + e.finding().message());
    }
  }

  /** Returns the name that a format's table gives {@code type}, or null if it has none. */
  static @Nullable String keyOf(Map<String, ElementType> table, ElementType type) {
    for (Map.Entry<String, ElementType> row : table.entrySet()) {
      if (row.getValue().equals(type)) {
        return row.getKey();
      }
    }
    return null;
  }

  /** Writes the parts one after another, gathering small ones into one write. */
  static void copy(List<ByteSource> parts, WritableByteChannel out) throws IOException {
    ByteBuffer chunk = ByteBuffer.allocate(CHUNK_BYTES);
    for (ByteSource part : parts) {
      ReadableByteChannel in = part.newChannel();
      while (in.read(chunk) >= 0) {
        if (!chunk.hasRemaining()) {
          drain(chunk, out);
        }
      }
    }
    drain(chunk, out);
  }

  private static void drain(ByteBuffer chunk, WritableByteChannel out) throws IOException {
    chunk.flip();
    while (chunk.hasRemaining()) {
      out.write(chunk);
    }
    chunk.clear();
  }
}
