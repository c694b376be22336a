package io.hurray4j.transport.internal.receive;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.internal.host.DefaultBytes;
import io.hurray4j.runtime.internal.host.Storage;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.internal.connection.ConnectionMemory;
import io.hurray4j.transport.internal.connection.StorageByteBuf;
import io.hurray4j.transport.internal.plane.InboundBuffer;
import io.hurray4j.transport.internal.wire.Refusal;
import io.netty.buffer.ByteBuf;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The buffers of one descriptor, as they arrive. They get storage only when bytes come. */
public final class InboundPart {
  final TensorDescriptor descriptor;
  private final long totalBytes;
  private final ConnectionMemory room;
  private final Deque<InboundBuffer> landings = new ArrayDeque<>(2);

  // Where data frames go. The landings hold the references.
  private final List<Storage> targets = new ArrayList<>(1);

  private @Nullable TransferPath path;
  private long received;
  private int filling;
  private long inBuffer;

  /** A tensor whose descriptor is valid and served, and whose buffers add up to the total. */
  InboundPart(TensorDescriptor descriptor, long totalBytes, ConnectionMemory room) {
    this.descriptor = descriptor;
    this.totalBytes = totalBytes;
    this.room = room;
  }

  /** Returns how its bytes came, or null if none have. */
  @Nullable TransferPath path() {
    return path;
  }

  /** Stores bytes from the socket. Their offsets run over all buffers, joined with no padding. */
  void write(long offset, ByteBuf bytes) throws Refusal {
    if (offset != received) {
      throw new Refusal(
          Rule.DATA_OUT_OF_ORDER,
          "a frame starts at " + Unsigned.text(offset) + "; expected " + received);
    }
    if (bytes.readableBytes() > totalBytes - received) {
      throw new Refusal(
          Rule.DATA_LENGTH_MISMATCH, "the frames pass the declared " + totalBytes + " bytes");
    }
    if (!bytes.isReadable()) {
      return;
    }
    take(TransferPath.SOCKET);
    allocateUpTo(descriptor.buffers().size());
    received += bytes.readableBytes();
    if (bytes instanceof StorageByteBuf) { // From window(): the socket has written them in place.
      inBuffer += bytes.readableBytes();
      return;
    }
    while (bytes.isReadable()) {
      int length = span(bytes.readableBytes());
      MemorySegment target = targets.get(filling).memory(AccessPolicy.ZERO_COPY);
      bytes.readBytes(target.asSlice(inBuffer, length).asByteBuffer());
      inBuffer += length;
    }
  }

  /** Returns the storage that the bytes at {@code offset} belong in, or null if there is none. */
  @Nullable ByteBuf window(long offset, int mostBytes) {
    if (path != TransferPath.SOCKET || offset != received || received == totalBytes) {
      return null;
    }
    int length = span(mostBytes);
    return new StorageByteBuf(targets.get(filling), inBuffer, length).clear();
  }

  /** Moves on to a buffer that has room, and returns how many of so many bytes fit in it. */
  private int span(int bytes) {
    while (inBuffer == targets.get(filling).byteSize()) {
      filling++;
      inBuffer = 0;
    }
    return (int) Math.min(bytes, targets.get(filling).byteSize() - inBuffer);
  }

  /** Returns the handle that the next locator is for. Empty buffers have none. */
  BufferHandle nextToLocate(TransferPath way) throws Refusal {
    take(way);
    List<BufferHandle> handles = descriptor.buffers();
    int next = landings.size();
    while (next < handles.size() && handles.get(next).byteSize() == 0) {
      next++;
    }
    if (next == handles.size()) {
      throw new Refusal(
          Rule.DATA_LENGTH_MISMATCH, "there are more locators than non-empty buffers");
    }
    allocateUpTo(next);
    return handles.get(next);
  }

  /** Takes over the storage for the handle that {@link #nextToLocate} gave. */
  void add(InboundBuffer borrowed, long byteSize) {
    landings.add(borrowed);
    received += byteSize;
  }

  /** Checks, at the tensor's end, that all its bytes came. */
  void end() throws Refusal {
    if (received != totalBytes) {
      throw new Refusal(
          Rule.DATA_LENGTH_MISMATCH,
          "the data ended after " + received + " of " + totalBytes + " bytes");
    }
    allocateUpTo(descriptor.buffers().size());
  }

  boolean blocks() {
    for (InboundBuffer landing : landings) {
      if (landing.blocks()) {
        return true;
      }
    }
    return false;
  }

  /** Returns the tensor, which takes over the buffers. If it throws, {@link #discard} the rest. */
  Tensor finish() throws Refusal {
    List<Buffer> buffers = new ArrayList<>(landings.size());
    try {
      while (!landings.isEmpty()) {
        buffers.add(landings.remove().finish());
      }
      return Tensor.wrap(descriptor, buffers);
    } catch (Refusal | RuntimeException | Error failure) {
      buffers.forEach(Buffer::close);
      throw failure;
    }
  }

  void discard() {
    while (!landings.isEmpty()) {
      landings.remove().discard();
    }
  }

  private void take(TransferPath wanted) throws Refusal {
    if (path != null && path != wanted) {
      throw new Refusal(
          Rule.UNEXPECTED_MESSAGE, "one tensor cannot come by both " + path + " and " + wanted);
    }
    path = wanted;
  }

  private void allocateUpTo(int count) throws Refusal {
    while (landings.size() < count) {
      BufferHandle handle = descriptor.buffers().get(landings.size());
      boolean plain = handle.isPlainHostMemory();
      long alignment = plain ? Math.min(handle.alignment(), Allocator.MAX_ALIGNMENT) : 1;
      Bytes bytes = room.allocate(handle.byteSize(), alignment);
      landings.add(
          plain ? new InboundBuffer.OnHost(bytes) : new InboundBuffer.Staged(bytes, handle, room));
      Storage storage = ((DefaultBytes) bytes).retainStorage();
      storage.release();
      targets.add(storage);
    }
  }
}
