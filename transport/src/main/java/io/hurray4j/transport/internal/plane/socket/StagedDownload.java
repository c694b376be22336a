package io.hurray4j.transport.internal.plane.socket;

import static io.hurray4j.transport.internal.connection.Staging.CHUNK_BYTES;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.interop.DeviceCopier;
import io.hurray4j.runtime.interop.DeviceLoan;
import io.hurray4j.runtime.interop.HostMemory;
import io.hurray4j.transport.internal.connection.ConnectionMemory;
import io.hurray4j.transport.internal.connection.StorageByteBuf;
import io.hurray4j.transport.internal.connection.Workers;
import io.hurray4j.transport.internal.plane.OutboundPart;
import io.hurray4j.transport.internal.wire.Refusal;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;

/**
 * A device's buffer on its way to the socket. While one chunk is written, the next ones are
 * downloaded, into pinned memory if there is any. The session's thread calls it.
 */
final class StagedDownload implements OutboundPart.Progress {
  private static final int CHUNKS_AT_ONCE = 3;

  private final DeviceLoan source;
  private final ConnectionMemory memory;
  private final Queue<CompletableFuture<HostMemory>> chunks = new ArrayDeque<>();
  private long requestedBytes;

  /** Starts to download a buffer that is ready, and that stays held until {@link #discard}. */
  StagedDownload(DeviceLoan source, ConnectionMemory memory) {
    this.source = source;
    this.memory = memory;
    requestMore();
  }

  /** Returns what has to complete before {@link #next} is called. */
  CompletableFuture<?> nextChunk() {
    return chunks.element();
  }

  /** Returns the bytes at {@code offset}, which is where the last ones ended. */
  ByteBuf next(long offset, long mostBytes) {
    HostMemory chunk = chunks.element().join();
    long inChunk = offset % CHUNK_BYTES;
    int length = (int) Math.min(chunk.byteSize() - inChunk, mostBytes);
    ByteBuf bytes = new StorageByteBuf(chunk, inChunk, length);
    if (inChunk + length == chunk.byteSize()) {
      chunks.remove().join().release();
      requestMore();
    }
    return bytes;
  }

  private void requestMore() {
    long totalBytes = source.handle().byteSize();
    while (chunks.size() < CHUNKS_AT_ONCE && requestedBytes < totalBytes) {
      long offset = requestedBytes;
      requestedBytes = Math.min(offset + CHUNK_BYTES, totalBytes);
      chunks.add(request(offset, requestedBytes - offset));
    }
  }

  private CompletableFuture<HostMemory> request(long offset, long byteSize) {
    CompletableFuture<HostMemory> chunk = new CompletableFuture<>();
    source.retain();
    memory
        .staging()
        .run(
            () -> {
              try {
                chunk.complete(download(offset, byteSize));
              } catch (Refusal | RuntimeException | Error failure) {
                chunk.completeExceptionally(failure);
              }
            });
    return chunk;
  }

  private HostMemory download(long offset, long byteSize) throws Refusal {
    HostMemory chunk = null;
    try {
      DeviceCopier copier = memory.staging().copier(source.context());
      chunk = copier.tryAllocatePinned(byteSize, Workers::free);
      chunk = chunk != null ? chunk : allocateOrdinary(byteSize);
      copier.download(source, offset, chunk.memory(AccessPolicy.ZERO_COPY));
      return chunk;
    } catch (RuntimeException | Error failure) {
      if (chunk != null) {
        chunk.release();
      }
      throw failure;
    } finally {
      source.release();
    }
  }

  private HostMemory allocateOrdinary(long byteSize) throws Refusal {
    try (Bytes bytes = memory.allocate(byteSize, BufferHandle.MIN_ALIGNMENT)) {
      return HostMemory.hold(bytes);
    }
  }

  @Override
  public void discard() {
    while (!chunks.isEmpty()) {
      var unused = chunks.remove().thenAccept(HostMemory::release);
    }
  }
}
