package io.hurray4j.runtime;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DescriptorBuilder;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.ArrayWriter.OnDevice;
import io.hurray4j.runtime.ArrayWriter.OnHost;
import io.hurray4j.runtime.internal.device.DefaultDeviceBuffer;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/**
 * A descriptor together with storage for each of its buffers. Usable from any thread. Closing it
 * closes its buffers.
 *
 * <pre>{@code
 * try (Tensor matrix = Tensor.copyOf(allocator, new float[] {1, 2, 3, 4, 5, 6}, Shape.of(2, 3))) {
 *   float[] values = matrix.toFloatArray();
 * }
 * }</pre>
 */
public final class Tensor implements AutoCloseable {
  /** What a tensor holds. */
  public enum Kind {
    /** Elements of its descriptor's type. */
    NUMBERS,
    /** A list of strings, for {@link #toStrings}. */
    TEXT,
    /** A list of byte strings, for {@link #toByteArrays}. */
    BYTES
  }

  private final TensorDescriptor descriptor;
  private final List<Buffer> buffers;

  private Tensor(TensorDescriptor descriptor, List<Buffer> buffers) {
    this.descriptor = descriptor;
    this.buffers = buffers;
  }

  /**
   * Returns a row-major tensor of zeros in host memory. The caller closes it.
   *
   * @throws IllegalArgumentException if the shape is dynamic
   * @throws NoRoomException if it does not fit the allocator
   */
  public static Tensor allocate(Allocator allocator, ElementType elementType, Shape shape) {
    return new OnHost(allocator).zeros(elementType, shape);
  }

  /**
   * Returns a row-major {@code float32} tensor with a copy of {@code values}. The caller closes it.
   *
   * @throws IllegalArgumentException unless the shape has as many elements as {@code values}
   * @throws NoRoomException if it does not fit the allocator
   */
  public static Tensor copyOf(Allocator allocator, float[] values, Shape shape) {
    return new OnHost(allocator).copy(ElementType.FLOAT32, shape, HostArray.of(values));
  }

  /**
   * Returns an {@code int8} tensor, as {@link #copyOf(Allocator, float[], Shape)} does for floats.
   */
  public static Tensor copyOf(Allocator allocator, byte[] values, Shape shape) {
    return new OnHost(allocator).copy(ElementType.INT8, shape, HostArray.of(values));
  }

  /**
   * Returns an {@code int16} tensor, as {@link #copyOf(Allocator, float[], Shape)} does for floats.
   */
  public static Tensor copyOf(Allocator allocator, short[] values, Shape shape) {
    return new OnHost(allocator).copy(ElementType.INT16, shape, HostArray.of(values));
  }

  /**
   * Returns a {@code uint16} tensor, as {@link #copyOf(Allocator, float[], Shape)} does for floats.
   */
  public static Tensor copyOf(Allocator allocator, char[] values, Shape shape) {
    return new OnHost(allocator).copy(ElementType.UINT16, shape, HostArray.of(values));
  }

  /**
   * Returns an {@code int32} tensor, as {@link #copyOf(Allocator, float[], Shape)} does for floats.
   */
  public static Tensor copyOf(Allocator allocator, int[] values, Shape shape) {
    return new OnHost(allocator).copy(ElementType.INT32, shape, HostArray.of(values));
  }

  /**
   * Returns an {@code int64} tensor, as {@link #copyOf(Allocator, float[], Shape)} does for floats.
   */
  public static Tensor copyOf(Allocator allocator, long[] values, Shape shape) {
    return new OnHost(allocator).copy(ElementType.INT64, shape, HostArray.of(values));
  }

  /**
   * Returns a {@code float64} tensor, as {@link #copyOf(Allocator, float[], Shape)} does for
   * floats.
   */
  public static Tensor copyOf(Allocator allocator, double[] values, Shape shape) {
    return new OnHost(allocator).copy(ElementType.FLOAT64, shape, HostArray.of(values));
  }

  /**
   * Returns a {@code bool} tensor, packed eight to a byte, as {@link #copyOf(Allocator, float[],
   * Shape)} does for floats.
   */
  public static Tensor copyOf(Allocator allocator, boolean[] values, Shape shape) {
    return new OnHost(allocator).pack(shape, values);
  }

  /**
   * Returns a tensor of any 8-bit type, such as {@code uint8} pixels, whose elements have the bits
   * of {@code bits}. The caller closes it.
   *
   * @throws IllegalArgumentException if the type has another width, or the shape another count
   */
  public static Tensor copyOf(
      Allocator allocator, ElementType elementType, byte[] bits, Shape shape) {
    return new OnHost(allocator).copy(elementType, shape, HostArray.of(bits));
  }

  /**
   * Returns a tensor of any 16-bit type, such as {@code float16} or {@code bfloat16}, whose
   * elements have the bits of {@code bits}. The caller closes it.
   *
   * @throws IllegalArgumentException if the type has another width, or the shape another count
   */
  public static Tensor copyOf(
      Allocator allocator, ElementType elementType, short[] bits, Shape shape) {
    return new OnHost(allocator).copy(elementType, shape, HostArray.of(bits));
  }

  /**
   * Returns a tensor of text, with a row for each string. Its descriptor is that of the {@code
   * uint8} tensor which carries it, as {@code spec/text.md} describes. The caller closes it.
   *
   * @throws IllegalArgumentException if a string has half a surrogate pair
   * @throws NoRoomException if it does not fit the allocator
   */
  public static Tensor ofStrings(Allocator allocator, String... strings) {
    return Strings.ofText(allocator, strings);
  }

  /**
   * Returns a tensor of byte strings, such as encoded images, as {@link #ofStrings} does of text.
   */
  public static Tensor ofByteArrays(Allocator allocator, byte[]... strings) {
    return Strings.ofBytes(allocator, strings);
  }

  /**
   * Returns a row-major tensor of any type, with a copy of the remaining bytes of {@code bytes},
   * whose position does not change. The caller closes it.
   *
   * @throws IllegalArgumentException unless the shape takes that many bytes; or if the elements are
   *     wider than a byte, and the buffer's order is not little-endian
   */
  public static Tensor copyOf(
      Allocator allocator, ElementType elementType, ByteBuffer bytes, Shape shape) {
    return new OnHost(allocator).copy(elementType, shape, bytes);
  }

  /** Returns a row-major tensor on a device, and enqueues its zeroing. The caller closes it. */
  public static Tensor allocate(DeviceContext context, ElementType elementType, Shape shape) {
    return new OnDevice(context).zeros(elementType, shape);
  }

  /**
   * Returns a row-major {@code float32} tensor on a device, in its default class. The caller closes
   * it. The values go through page-locked chunks, each uploaded while the next is filled. The array
   * is not read after this returns, and later work on the tensor comes after the upload.
   *
   * @throws IllegalArgumentException unless the shape has as many elements as {@code values}
   * @throws NoRoomException if it does not fit the context
   */
  public static Tensor copyOf(DeviceContext context, float[] values, Shape shape) {
    return new OnDevice(context).copy(ElementType.FLOAT32, shape, HostArray.of(values));
  }

  /** Returns an {@code int8} tensor on a device. */
  public static Tensor copyOf(DeviceContext context, byte[] values, Shape shape) {
    return new OnDevice(context).copy(ElementType.INT8, shape, HostArray.of(values));
  }

  /** Returns an {@code int16} tensor on a device. */
  public static Tensor copyOf(DeviceContext context, short[] values, Shape shape) {
    return new OnDevice(context).copy(ElementType.INT16, shape, HostArray.of(values));
  }

  /** Returns a {@code uint16} tensor on a device. */
  public static Tensor copyOf(DeviceContext context, char[] values, Shape shape) {
    return new OnDevice(context).copy(ElementType.UINT16, shape, HostArray.of(values));
  }

  /** Returns an {@code int32} tensor on a device. */
  public static Tensor copyOf(DeviceContext context, int[] values, Shape shape) {
    return new OnDevice(context).copy(ElementType.INT32, shape, HostArray.of(values));
  }

  /** Returns an {@code int64} tensor on a device. */
  public static Tensor copyOf(DeviceContext context, long[] values, Shape shape) {
    return new OnDevice(context).copy(ElementType.INT64, shape, HostArray.of(values));
  }

  /** Returns a {@code float64} tensor on a device. */
  public static Tensor copyOf(DeviceContext context, double[] values, Shape shape) {
    return new OnDevice(context).copy(ElementType.FLOAT64, shape, HostArray.of(values));
  }

  /** Returns a {@code bool} tensor on a device, packed eight to a byte. */
  public static Tensor copyOf(DeviceContext context, boolean[] values, Shape shape) {
    return new OnDevice(context).pack(shape, values);
  }

  /** Returns a tensor of any 8-bit type on a device, whose elements have these bits. */
  public static Tensor copyOf(
      DeviceContext context, ElementType elementType, byte[] bits, Shape shape) {
    return new OnDevice(context).copy(elementType, shape, HostArray.of(bits));
  }

  /** Returns a tensor of any 16-bit type on a device, whose elements have these bits. */
  public static Tensor copyOf(
      DeviceContext context, ElementType elementType, short[] bits, Shape shape) {
    return new OnDevice(context).copy(elementType, shape, HostArray.of(bits));
  }

  /** Returns a tensor of any type on a device, from a buffer of little-endian elements. */
  public static Tensor copyOf(
      DeviceContext context, ElementType elementType, ByteBuffer bytes, Shape shape) {
    return new OnDevice(context).copy(elementType, shape, bytes);
  }

  /**
   * Returns a row-major tensor over {@code data}, which it takes over. If this throws, the caller
   * still owns {@code data}. A sub-buffer that has no handle of its own becomes the whole of its
   * parent, with a byte offset.
   *
   * @throws FormatException if {@code data} is too small for the shape
   * @throws IllegalArgumentException if the type is packed, as {@code bool} is, and {@code data}
   *     has one byte for each element instead
   */
  public static Tensor wrap(ElementType elementType, Shape shape, Buffer data) {
    PackedTypes.requirePacked(elementType, shape, data.byteSize());
    if (data instanceof DefaultDeviceBuffer buffer && buffer.offsetInHandle() != 0) {
      DescriptorBuilder builder = TensorDescriptor.builder(elementType, shape);
      // The sub-buffer must hold the shape by itself, or the tensor would reach into its
      // neighbours.
      var unused =
          builder
              .buffers(List.of(BufferHandle.cpu(buffer.byteSize(), BufferHandle.MIN_ALIGNMENT)))
              .build();
      try (DefaultDeviceBuffer whole = buffer.withHandle()) {
        builder.buffers(List.of(whole.handle())).byteOffset(buffer.offsetInHandle());
        Tensor tensor = new Tensor(builder.build(), List.of(whole.share()));
        buffer.close();
        return tensor;
      }
    }
    return new Tensor(RowMajorDescriptors.of(elementType, shape, data.handle()), List.of(data));
  }

  /**
   * Returns a tensor over {@code buffers}, which it takes over. If this throws, the caller still
   * owns them. The descriptor is kept as it is, so one descriptor can serve any number of tensors.
   *
   * @throws IllegalArgumentException if a handle is not true of its buffer
   */
  public static Tensor wrap(TensorDescriptor descriptor, List<? extends Buffer> buffers) {
    List<BufferHandle> handles = descriptor.buffers();
    if (handles.size() != buffers.size()) {
      throw new IllegalArgumentException(
          "the descriptor has " + handles.size() + " buffers; found " + buffers.size());
    }
    for (int i = 0; i < handles.size(); i++) {
      BufferHandle declared = handles.get(i);
      BufferHandle real = buffers.get(i).handle();
      if (!isTrueOf(declared, real)) {
        throw new IllegalArgumentException(
            "buffer " + i + " is declared as (" + declared + "); it is (" + real + ")");
      }
    }
    // copyOf goes through two arrays, which the usual tensor can be spared.
    return new Tensor(
        descriptor, buffers.size() == 1 ? List.of(buffers.getFirst()) : List.copyOf(buffers));
  }

  private static boolean isTrueOf(BufferHandle declared, BufferHandle real) {
    return declared.byteSize() == real.byteSize()
        && (real.byteSize() == 0 || declared.alignment() <= real.alignment())
        && declared.deviceTag().equals(real.deviceTag())
        && declared.memoryClass().equals(real.memoryClass());
  }

  /** Returns what the tensor is. */
  public TensorDescriptor descriptor() {
    return descriptor;
  }

  /** Returns the storage, in the order of the descriptor's handles. The tensor still owns it. */
  public List<Buffer> buffers() {
    return buffers;
  }

  /**
   * Returns one of {@link #buffers()} as host memory; a dense tensor's elements are in buffer 0.
   *
   * @throws IllegalStateException if it is on a device; {@link Buffer#toBytes()} reads any buffer
   */
  public Bytes bytes(int index) {
    return buffer(index, Bytes.class);
  }

  /**
   * Returns one of {@link #buffers()} as a device's memory.
   *
   * @throws IllegalStateException if it is {@link Bytes}
   */
  public DeviceBuffer deviceBuffer(int index) {
    return buffer(index, DeviceBuffer.class);
  }

  private <T> T buffer(int index, Class<T> kind) {
    Buffer buffer = buffers.get(index);
    if (!kind.isInstance(buffer)) {
      throw new IllegalStateException(
          "buffer " + index + " is no " + kind.getSimpleName() + ": it is " + buffer);
    }
    return kind.cast(buffer);
  }

  /**
   * Copies the elements to a new array, in row-major order, from the host or a device. It follows
   * strides and the byte offset, and widens every type whose values a {@code float} holds exactly:
   * {@code float16}, {@code bfloat16}, {@code float8_e4m3}, {@code float8_e5m2}, and integers of up
   * to 16 bits.
   *
   * @throws IllegalStateException naming the cause, if values could be lost, the tensor is
   *     quantized, its layout is not row-major, column-major or strided, or no array is that long
   */
  public float[] toFloatArray() {
    return ArrayReader.floats(Strings.requireNumbers(this));
  }

  /**
   * Copies as {@link #toFloatArray} does, from float types of up to 64 bits, and integers of up to
   * 32.
   */
  public double[] toDoubleArray() {
    return ArrayReader.doubles(Strings.requireNumbers(this));
  }

  /**
   * Copies as {@link #toFloatArray} does, from any integer type, unless a {@code uint64} element is
   * 2^63 or more.
   */
  public long[] toLongArray() {
    return ArrayReader.longs(Strings.requireNumbers(this));
  }

  /** Copies as {@link #toFloatArray} does, from {@code int32} and narrower integers. */
  public int[] toIntArray() {
    return ArrayReader.ints(Strings.requireNumbers(this));
  }

  /** Copies as {@link #toFloatArray} does, from {@code int16} and narrower integers. */
  public short[] toShortArray() {
    return ArrayReader.shorts(Strings.requireNumbers(this));
  }

  /** Copies as {@link #toFloatArray} does, from {@code int8} and narrower integers. */
  public byte[] toByteArray() {
    return ArrayReader.bytes(Strings.requireNumbers(this));
  }

  /** Copies as {@link #toFloatArray} does, from {@code uint16} and narrower unsigned integers. */
  public char[] toCharArray() {
    return ArrayReader.chars(Strings.requireNumbers(this));
  }

  /** Copies as {@link #toFloatArray} does, from {@code bool}. */
  public boolean[] toBooleanArray() {
    return ArrayReader.booleans(Strings.requireNumbers(this));
  }

  /** Returns whether this holds numbers, text or byte strings. */
  public Kind kind() {
    return Strings.kindOf(this);
  }

  /**
   * Copies the strings of a tensor of text.
   *
   * @throws IllegalStateException if it is of another {@link #kind}
   * @throws FormatException naming the string, if its offsets are wrong or it is not UTF-8
   */
  public String[] toStrings() {
    return Strings.toText(this);
  }

  /** Copies byte strings, or the UTF-8 of text, as {@link #toStrings} does. */
  public byte[][] toByteArrays() {
    return Strings.toBytes(this);
  }

  /** Returns a tensor that shares these buffers with no copy. The caller closes it. */
  public Tensor share() {
    return assemble(descriptor, i -> buffers.get(i).share());
  }

  /** Returns a tensor with a buffer from {@code source} for each handle, or leaves nothing open. */
  static Tensor assemble(TensorDescriptor descriptor, IntFunction<Buffer> source) {
    List<Buffer> buffers = new ArrayList<>(descriptor.buffers().size());
    try {
      for (int i = 0; i < descriptor.buffers().size(); i++) {
        buffers.add(source.apply(i));
      }
      return wrap(descriptor, buffers);
    } catch (RuntimeException | Error failure) {
      buffers.forEach(Buffer::close);
      throw failure;
    }
  }

  @Override
  public void close() {
    for (Buffer buffer : buffers) {
      buffer.close();
    }
  }

  @Override
  public String toString() {
    return "Tensor[" + descriptor + "]";
  }
}
