package io.hurray4j.runtime.internal.device;

import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.internal.host.HostAllocator;
import io.hurray4j.runtime.internal.host.ParallelCopy;
import io.hurray4j.runtime.internal.host.Storage;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.internal.ownership.RefCounted;
import io.hurray4j.runtime.internal.queue.Location;
import io.hurray4j.runtime.spi.Queue;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Copies between a device buffer and a caller's segment, through a few chunks of host memory. A
 * driver never sees the segment itself, which could move, or close, or outlast a failed wait. The
 * host works on one chunk while the device works on its neighbours. On CUDA the chunks are pinned,
 * and come from the context's pool; if that has no room, they are ordinary memory.
 */
final class ChunkedCopy implements AutoCloseable {
  private static final long CHUNK_BYTES = 4 << 20;
  private static final int CHUNKS_AT_ONCE = 3;

  // Drivers copy less than this through pinned memory of their own.
  private static final long LEAST_PINNED_BYTES = 64 << 10;

  /** Host memory, and the part of the buffer that it is carrying. */
  private static final class Chunk {
    final RefCounted owner;
    final MemorySegment memory;
    long offset;
    MemorySegment used;
    @Nullable DefaultDeviceEvent pending;

    Chunk(RefCounted owner, MemorySegment memory) {
      this.owner = owner;
      this.memory = memory;
      this.used = memory;
    }
  }

  private final DefaultDeviceBuffer buffer;
  private final Deque<Chunk> chunks = new ArrayDeque<>();

  private ChunkedCopy(DefaultDeviceBuffer buffer) {
    this.buffer = buffer;
  }

  /** Has {@code source} fill each chunk, given its offset. The last uploads are left pending. */
  static void upload(ObjLongConsumer<MemorySegment> source, DefaultDeviceBuffer target) {
    try (ChunkedCopy copy = new ChunkedCopy(target)) {
      for (long at = 0; at < target.byteSize(); at += CHUNK_BYTES) {
        Chunk chunk = copy.next(at, done -> {});
        source.accept(chunk.used, at);
        Location to = target.location().plus(at);
        boolean isReused = at + CHUNKS_AT_ONCE * CHUNK_BYTES < target.byteSize();
        copy.enqueue(chunk, true, isReused, queue -> to.upload(queue, chunk.used));
      }
    }
  }

  static void download(DefaultDeviceBuffer source, MemorySegment target) {
    Consumer<Chunk> deliver = chunk -> ParallelCopy.copy(chunk.used, target.asSlice(chunk.offset));
    try (ChunkedCopy copy = new ChunkedCopy(source)) {
      Runnable awaitLast = () -> {};
      for (long at = 0; at < source.byteSize(); at += CHUNK_BYTES) {
        Chunk chunk = copy.next(at, deliver);
        boolean isLast = at + CHUNK_BYTES >= source.byteSize();
        awaitLast =
            copy.enqueue(
                chunk,
                false,
                !isLast,
                queue -> source.location().plus(chunk.offset).download(queue, chunk.used));
      }
      for (Chunk chunk : copy.chunks) {
        if (chunk.pending == null) {
          awaitLast.run();
        }
        await(chunk);
        deliver.accept(chunk);
      }
    }
  }

  /** Returns a chunk for the bytes at {@code offset}: a new one, or the oldest once it is done. */
  private Chunk next(long offset, Consumer<Chunk> whenDone) {
    long byteSize = Math.min(CHUNK_BYTES, buffer.byteSize() - offset);
    if (chunks.size() < CHUNKS_AT_ONCE) {
      chunks.add(allocate(byteSize));
    } else {
      await(chunks.getFirst());
      whenDone.accept(chunks.getFirst());
      chunks.add(chunks.removeFirst());
    }
    Chunk chunk = chunks.getLast();
    chunk.offset = offset;
    chunk.used = chunk.memory.asSlice(0, byteSize);
    return chunk;
  }

  private Chunk allocate(long byteSize) {
    DeviceAllocation pinned =
        byteSize >= LEAST_PINNED_BYTES && !buffer.allocation().peek().isHostVisible()
            ? buffer.context().tryAllocatePinned(byteSize)
            : null;
    if (pinned != null) {
      return new Chunk(pinned, Libc.at(pinned.location().address(), byteSize));
    }
    Storage ordinary = HostAllocator.GLOBAL.allocateStorage(byteSize, 1, false);
    return new Chunk(ordinary, ordinary.memory(AccessPolicy.ZERO_COPY));
  }

  /** Enqueues work on a chunk, with an event if it is to be awaited apart from later work. */
  private Runnable enqueue(Chunk chunk, boolean writes, boolean needsEvent, Consumer<Queue> work) {
    Runnable await =
        buffer.enqueue(
            List.of(chunk.owner, buffer.allocation().peek()),
            queue -> {
              buffer.recheckAccess(writes);
              work.accept(queue);
            });
    chunk.pending = needsEvent ? buffer.stream().record() : null;
    return await;
  }

  private static void await(Chunk chunk) {
    try (DefaultDeviceEvent event = chunk.pending) {
      chunk.pending = null;
      if (event != null) {
        event.synchronize();
      }
    }
  }

  /** Lets go of the chunks, which pending work holds for as long as it needs them. */
  @Override
  public void close() {
    for (Chunk chunk : chunks) {
      if (chunk.pending != null) {
        chunk.pending.close();
      }
      chunk.owner.release();
    }
  }
}
