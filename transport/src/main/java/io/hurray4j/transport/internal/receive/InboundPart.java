package io.hurray4j.transport.internal.receive;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.internal.plane.DataPlane;
import io.hurray4j.transport.internal.plane.InboundBuffer;
import io.hurray4j.transport.internal.wire.Refusal;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The buffers of one descriptor, as they arrive. They get storage only when bytes come. */
final class InboundPart {
  private final TensorDescriptor descriptor;
  private final long totalBytes;
  private final DataPlane copying;
  private final Deque<InboundBuffer> buffers = new ArrayDeque<>(2);
  private @Nullable DataPlane plane;
  private long receivedBytes;

  /**
   * A part whose descriptor is valid and served, and whose buffers add up to the total.
   *
   * @param copying the plane of data frames, which also makes the empty buffers
   */
  InboundPart(TensorDescriptor descriptor, long totalBytes, DataPlane copying) {
    this.descriptor = descriptor;
    this.totalBytes = totalBytes;
    this.copying = copying;
  }

  /** Returns how its bytes came, or null if none have. */
  @Nullable TransferPath path() {
    return plane == null ? null : plane.path();
  }

  Iterable<InboundBuffer> buffers() {
    return buffers;
  }

  /** Stores bytes from the socket. Their offsets run over all buffers, joined with no padding. */
  void write(long offset, ByteBuf bytes) throws Refusal {
    if (offset != receivedBytes) {
      throw new Refusal(
          Rule.DATA_OUT_OF_ORDER,
          "a frame starts at " + Unsigned.text(offset) + "; expected " + receivedBytes);
    }
    if (bytes.readableBytes() > totalBytes - receivedBytes) {
      throw new Refusal(
          Rule.DATA_LENGTH_MISMATCH, "the frames pass the declared " + totalBytes + " bytes");
    }
    while (bytes.isReadable()) {
      take(copying);
      if (buffers.isEmpty() || buffers.getLast().missingBytes() == 0) {
        buffers.add(copying.receive(nextWithBytes(), DataPlane.NO_LOCATOR));
      }
      int before = bytes.readableBytes();
      buffers.getLast().fill(bytes);
      receivedBytes += before - bytes.readableBytes();
    }
  }

  /**
   * Returns the memory that the bytes at {@code offset} belong in, or null if there is none yet.
   */
  @Nullable ByteBuf readTarget(long offset, int mostBytes) {
    return buffers.isEmpty() || offset != receivedBytes
        ? null
        : buffers.getLast().readTarget(mostBytes);
  }

  /** Returns the handle that the next locator is for. Empty buffers have none. */
  BufferHandle nextToLocate(DataPlane lender) throws Refusal {
    take(lender);
    return nextWithBytes();
  }

  /** Takes over the buffer for the handle that {@link #nextToLocate} gave. */
  void add(InboundBuffer borrowed, long byteSize) {
    buffers.add(borrowed);
    receivedBytes += byteSize;
  }

  /** Checks, at the part's end, that all its bytes came. */
  void end() throws Refusal {
    if (receivedBytes != totalBytes) {
      throw new Refusal(
          Rule.DATA_LENGTH_MISMATCH,
          "the data ended after " + receivedBytes + " of " + totalBytes + " bytes");
    }
    addEmptyBuffers();
  }

  /** Returns the tensor, which takes over the buffers. If it throws, {@link #discard} the rest. */
  Tensor finish() throws Refusal {
    List<Buffer> finished = new ArrayList<>(buffers.size());
    try {
      while (!buffers.isEmpty()) {
        finished.add(buffers.remove().finish());
      }
      return Tensor.wrap(descriptor, finished);
    } catch (Refusal | RuntimeException | Error failure) {
      finished.forEach(Buffer::close);
      throw failure;
    }
  }

  void discard() {
    while (!buffers.isEmpty()) {
      buffers.remove().discard();
    }
  }

  private void take(DataPlane wanted) throws Refusal {
    if (plane != null && !plane.equals(wanted)) {
      throw Refusal.unexpected(
          "one tensor cannot come by both " + plane.path() + " and " + wanted.path());
    }
    plane = wanted;
  }

  private BufferHandle nextWithBytes() throws Refusal {
    addEmptyBuffers();
    if (buffers.size() == descriptor.buffers().size()) {
      throw new Refusal(
          Rule.DATA_LENGTH_MISMATCH, "there are more locators than non-empty buffers");
    }
    return descriptor.buffers().get(buffers.size());
  }

  private void addEmptyBuffers() throws Refusal {
    List<BufferHandle> handles = descriptor.buffers();
    while (buffers.size() < handles.size() && handles.get(buffers.size()).byteSize() == 0) {
      buffers.add(copying.receive(handles.get(buffers.size()), DataPlane.NO_LOCATOR));
    }
  }
}
