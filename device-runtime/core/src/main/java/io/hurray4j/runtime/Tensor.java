package io.hurray4j.runtime;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DescriptorBuilder;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.internal.device.DefaultDeviceBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/**
 * A descriptor together with storage for each of its buffers. Usable from any thread. Closing it
 * closes its buffers.
 */
public final class Tensor implements AutoCloseable {
  private final TensorDescriptor descriptor;
  private final List<Buffer> buffers;

  private Tensor(TensorDescriptor descriptor, List<Buffer> buffers) {
    this.descriptor = descriptor;
    this.buffers = buffers;
  }

  /**
   * Returns a row-major tensor over {@code data}, which it takes over. If this throws, the caller
   * still owns {@code data}. A sub-buffer that has no handle of its own becomes the whole of its
   * parent, with a byte offset.
   *
   * @throws FormatException if {@code data} is too small for the shape
   */
  public static Tensor wrap(ElementType elementType, Shape shape, Buffer data) {
    DescriptorBuilder builder = TensorDescriptor.builder(elementType, shape);
    if (data instanceof DefaultDeviceBuffer range && range.offsetInHandle() != 0) {
      // The sub-buffer must hold the shape by itself, or the tensor would reach into its
      // neighbours.
      var _ =
          builder
              .buffers(List.of(BufferHandle.cpu(range.byteSize(), BufferHandle.MIN_ALIGNMENT)))
              .build();
      try (DefaultDeviceBuffer whole = range.withHandle()) {
        builder.buffers(List.of(whole.handle())).byteOffset(range.offsetInHandle());
        Tensor tensor = new Tensor(builder.build(), List.of(whole.share()));
        range.close();
        return tensor;
      }
    }
    return new Tensor(builder.buffers(List.of(data.handle())).build(), List.of(data));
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
    return new Tensor(descriptor, List.copyOf(buffers));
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

  /** Returns a tensor that shares these buffers with no copy. The caller closes it. */
  public Tensor share() {
    return assemble(descriptor, i -> buffers.get(i).share());
  }

  /** Returns a tensor with a buffer from {@code source} for each handle, or leaves nothing open. */
  static Tensor assemble(TensorDescriptor descriptor, IntFunction<Buffer> source) {
    List<Buffer> buffers = new ArrayList<>();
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
