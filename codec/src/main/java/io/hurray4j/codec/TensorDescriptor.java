package io.hurray4j.codec;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.descriptor.DecodedDescriptor;
import io.hurray4j.codec.internal.descriptor.DescriptorDecoder;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * What a tensor is: its element type, shape and layout, and the handles of its buffers. Immutable,
 * and valid as far as its own bytes can show: every buffer is large enough for what it must hold.
 * Two descriptors are equal when their wire bytes are.
 *
 * <pre>{@code
 * TensorDescriptor matrix = TensorDescriptor.of(ElementType.FLOAT32, 3, 4);
 * TensorDescriptor sparse =
 *     TensorDescriptor.builder(ElementType.FLOAT32, Shape.of(4, 5)).layout(new Csr(5)).build();
 * }</pre>
 */
public sealed interface TensorDescriptor permits DecodedDescriptor {
  /**
   * Returns a row-major tensor in ordinary host memory, with a buffer of just the right size.
   *
   * @throws FormatException if no descriptor can say that
   */
  static TensorDescriptor of(ElementType elementType, long... shape) {
    return builder(elementType, Shape.of(shape)).build();
  }

  /** Starts a descriptor that is row-major and in host memory until told otherwise. */
  static DescriptorBuilder builder(ElementType elementType, Shape shape) {
    return new DescriptorBuilder(elementType, shape);
  }

  /**
   * Decodes the descriptor at {@code offset}, under the default {@link Limits}. It ends {@link
   * #encodedLength()} bytes later. Private tags decode; the validator says whether they were
   * agreed.
   *
   * @throws FormatException for the first rule broken, with its offset within the descriptor
   * @throws IndexOutOfBoundsException if {@code offset} is negative or past the end
   */
  static TensorDescriptor decode(byte[] source, int offset) {
    return decode(ByteBuffer.wrap(source), offset, Limits.defaults());
  }

  /** Decodes the descriptor at {@code index}, as {@link #decode(byte[], int)} does. */
  static TensorDescriptor decode(ByteBuffer source, int index, Limits limits) {
    return requireNonNull(DescriptorDecoder.decode(source, index, limits, FindingSink.THROWING));
  }

  /** Returns the wire bytes; of a decoded descriptor, exactly those that were read. */
  byte[] encode();

  /** Returns the size on the wire. */
  int encodedLength();

  /** Returns the minor version that it was written in. We write 0. */
  int minorVersion();

  /** Returns how one element is stored. */
  ElementType elementType();

  /** Returns the size of each dimension. */
  Shape shape();

  /** Returns where in buffer 0 the first element lies, unsigned. */
  long byteOffset();

  /** Returns how elements are placed in the buffers. */
  Layout layout();

  /** Returns the layout's buffers, then the quantization's. A composite head has none. */
  List<BufferHandle> buffers();

  /** Returns how stored values map to real ones, if they are not the same. */
  Optional<Quantization> quantization();

  /** Returns where this tensor lies within a larger one, if it does. */
  Optional<Shard> shard();

  /** Returns the writer's hints about the values, if it gave any. */
  Optional<Statistics> statistics();

  /** Returns this tensor's part in an overlay, if it is a member of one. */
  Optional<MemberRole> memberRole();

  /**
   * Returns this descriptor with each handle replaced, and every other byte as it is.
   *
   * @throws FormatException if the new handles do not fit the tensor
   */
  TensorDescriptor withBuffers(UnaryOperator<BufferHandle> replacement);

  /** Starts a descriptor with this one's fields and handles. */
  DescriptorBuilder toBuilder();
}
