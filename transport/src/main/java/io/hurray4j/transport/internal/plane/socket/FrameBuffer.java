package io.hurray4j.transport.internal.plane.socket;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.interop.ArrivingMemory;
import io.hurray4j.runtime.interop.HostMemory;
import io.hurray4j.transport.internal.connection.ConnectionMemory;
import io.hurray4j.transport.internal.connection.StorageByteBuf;
import io.hurray4j.transport.internal.plane.InboundBuffer;
import io.hurray4j.transport.internal.wire.Refusal;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/**
 * Host memory that data frames fill, charged as they come. For pinned or unified memory it is a
 * staging copy, which goes where the handle says once it is whole.
 */
final class FrameBuffer implements InboundBuffer {
  private final BufferHandle handle;
  private final ConnectionMemory budget;
  private final long alignment;
  private final @Nullable ArrivingMemory memory;
  private long filledBytes;

  FrameBuffer(BufferHandle handle, ConnectionMemory budget) throws Refusal {
    this.handle = handle;
    this.budget = budget;
    this.alignment = blocks() ? 1 : Math.min(handle.alignment(), Allocator.MAX_ALIGNMENT);
    this.memory = handle.byteSize() == 0 ? null : budget.startFilling(handle.byteSize(), alignment);
  }

  @Override
  public long missingBytes() {
    return handle.byteSize() - filledBytes;
  }

  @Override
  public void fill(ByteBuf bytes) throws Refusal {
    ArrivingMemory target = requireNonNull(memory);
    int length = (int) Math.min(bytes.readableBytes(), missingBytes());
    budget.fill(target, filledBytes + length);
    take(bytes, target, filledBytes, length);
    filledBytes += length;
    if (missingBytes() == 0) {
      budget.stopFilling(target);
    }
  }

  /** Moves bytes to their place, unless they came through a window and so are there already. */
  static void take(ByteBuf bytes, HostMemory target, long offset, int length) {
    if (bytes instanceof StorageByteBuf) {
      bytes.skipBytes(length);
    } else {
      bytes.readBytes(target.memory(AccessPolicy.ZERO_COPY).asSlice(offset, length).asByteBuffer());
    }
  }

  @Override
  public @Nullable ByteBuf readTarget(int mostBytes) {
    int length = (int) Math.min(mostBytes, missingBytes());
    return length == 0
        ? null
        : new StorageByteBuf(requireNonNull(memory), filledBytes, length).clear();
  }

  @Override
  public boolean blocks() {
    return !handle.isPlainHostMemory();
  }

  @Override
  public Buffer finish() {
    Bytes bytes =
        memory != null ? memory.toBytes() : budget.quota().allocator().allocate(0, alignment);
    if (!blocks()) {
      return bytes;
    }
    try (bytes) {
      return budget.place(handle, bytes);
    }
  }

  @Override
  public void discard() {
    if (memory != null) {
      if (missingBytes() > 0) {
        budget.stopFilling(memory);
      }
      memory.release();
    }
  }
}
