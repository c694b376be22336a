package io.hurray4j.transport.internal.plane.socket;

import static io.hurray4j.transport.internal.connection.Staging.CHUNK_BYTES;
import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.interop.ArrivingMemory;
import io.hurray4j.runtime.interop.DeviceCopier;
import io.hurray4j.runtime.interop.DeviceQuota;
import io.hurray4j.runtime.interop.DeviceSharing;
import io.hurray4j.runtime.interop.HostMemory;
import io.hurray4j.transport.internal.connection.ConnectionMemory;
import io.hurray4j.transport.internal.connection.StorageByteBuf;
import io.hurray4j.transport.internal.connection.Workers;
import io.hurray4j.transport.internal.plane.InboundBuffer;
import io.hurray4j.transport.internal.wire.Refusal;
import io.netty.buffer.ByteBuf;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * A device's buffer that data frames fill. Each chunk is uploaded while the next one arrives.
 *
 * <p>The event loop never waits for the device. It fills a pinned chunk if one is free, and
 * otherwise ordinary memory, which counts against the connection. Nothing is taken from the device,
 * and nothing is pinned, until the peer has sent a whole chunk.
 */
final class StagedUpload implements InboundBuffer {
  private static final int PINNED_CHUNKS = 3;

  private final BufferHandle handle;
  private final ConnectionMemory memory;
  private final DeviceQuota quota;
  private final Queue<HostMemory> freePinned = new ConcurrentLinkedQueue<>();
  private final CompletableFuture<Void> uploaded = new CompletableFuture<>();
  private volatile @Nullable Refusal failure;

  // The session's.
  private @Nullable HostMemory chunk;
  private boolean chunkIsPinned;
  private long filledBytes;

  // The staging thread's, until the last chunk has been uploaded.
  private @Nullable DeviceBuffer target;

  StagedUpload(BufferHandle handle, ConnectionMemory memory) {
    this.handle = handle;
    this.memory = memory;
    this.quota = memory.quota(handle.deviceTag());
  }

  @Override
  public long missingBytes() {
    return handle.byteSize() - filledBytes;
  }

  private long missingInChunk() {
    return Math.min(missingBytes(), CHUNK_BYTES - filledBytes % CHUNK_BYTES);
  }

  @Override
  public void fill(ByteBuf bytes) throws Refusal {
    Refusal failed = failure;
    if (failed != null) {
      throw failed;
    }
    while (bytes.isReadable() && missingBytes() > 0) {
      HostMemory open = chunk != null ? chunk : beginChunk();
      long inChunk = filledBytes % CHUNK_BYTES;
      int length = (int) Math.min(bytes.readableBytes(), missingInChunk());
      boolean completes = length == missingInChunk();
      if (!chunkIsPinned) {
        memory.fill((ArrivingMemory) open, inChunk + length);
      }
      FrameBuffer.take(bytes, open, inChunk, length);
      filledBytes += length;
      if (completes) {
        endChunk(open, inChunk + length);
      }
    }
  }

  private HostMemory beginChunk() throws Refusal {
    HostMemory pinned = freePinned.poll();
    chunkIsPinned = pinned != null;
    chunk = pinned != null ? pinned : memory.startFilling(missingInChunk(), 1);
    return chunk;
  }

  private void endChunk(HostMemory full, long length) {
    boolean isPinned = chunkIsPinned;
    long offset = filledBytes - length;
    leaveChunk(full);
    memory.staging().run(() -> upload(full, isPinned, offset, length));
  }

  private void leaveChunk(HostMemory open) {
    chunk = null;
    if (!chunkIsPinned) {
      memory.stopFilling((ArrivingMemory) open);
    }
  }

  private void upload(HostMemory full, boolean isPinned, long offset, long length) {
    try {
      if (failure == null) {
        DeviceCopier copier = memory.staging().copier(DeviceSharing.rootOf(quota.context()));
        if (target == null) {
          target = quota.allocate(handle);
          pinChunks(copier);
        }
        copier.upload(full.memory(AccessPolicy.ZERO_COPY).asSlice(0, length), target, offset);
      }
    } catch (RuntimeException | Error e) {
      failure = Refusal.of(e);
    }
    if (isPinned) {
      freePinned.add(full);
    } else {
      full.release();
    }
    if (offset + length == handle.byteSize()) {
      releasePinned();
      uploaded.complete(null);
    }
  }

  // The second chunk is arriving already.
  private void pinChunks(DeviceCopier copier) {
    long later = Math.ceilDiv(handle.byteSize(), CHUNK_BYTES) - 2;
    for (int i = 0; i < Math.min(PINNED_CHUNKS, later); i++) {
      HostMemory pinned = copier.tryAllocatePinned(CHUNK_BYTES, Workers::free);
      if (pinned != null) {
        freePinned.add(pinned);
      }
    }
  }

  private void releasePinned() {
    for (HostMemory idle = freePinned.poll(); idle != null; idle = freePinned.poll()) {
      idle.release();
    }
  }

  @Override
  public @Nullable ByteBuf readTarget(int mostBytes) {
    int length = (int) Math.min(mostBytes, missingInChunk());
    return chunk == null
        ? null
        : new StorageByteBuf(chunk, filledBytes % CHUNK_BYTES, length).clear();
  }

  @Override
  public boolean blocks() {
    return true;
  }

  @Override
  public Buffer finish() throws Refusal {
    uploaded.join();
    Refusal failed = failure;
    if (failed != null) {
      closeTarget();
      throw failed;
    }
    return requireNonNull(target);
  }

  @Override
  public void discard() {
    HostMemory open = chunk;
    if (open != null) {
      leaveChunk(open);
      open.release();
    }
    memory
        .staging()
        .run(
            () -> {
              releasePinned();
              closeTarget();
            });
  }

  private void closeTarget() {
    if (target != null) {
      target.close();
    }
  }
}
