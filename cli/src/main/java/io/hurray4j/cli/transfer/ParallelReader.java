package io.hurray4j.cli.transfer;

import io.hurray4j.cli.console.Progress;
import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.interop.DeviceCopier;
import io.hurray4j.runtime.interop.DeviceSharing;
import io.hurray4j.runtime.interop.HostMemory;
import io.hurray4j.runtime.interop.Pages;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Fills new buffers from a file, a chunk at a time, on several threads. Host memory is read into
 * directly. For a device each thread has one pinned chunk and a queue of its own, so its uploads
 * overlap the others' reads. For one thread; whoever creates it closes it.
 */
final class ParallelReader implements AutoCloseable {
  private static final int HOST_CHUNK_BYTES = 2 << 20;
  private static final int DEVICE_CHUNK_BYTES = 8 << 20;
  // A few threads keep a disk busy even where there are fewer cores.
  private static final int THREADS = Math.clamp(Runtime.getRuntime().availableProcessors(), 4, 16);

  private record Chunk(ByteSource source, Buffer target, long offset, int length) {}

  private final Progress.Bar bar;
  private final ExecutorService threads =
      Executors.newCachedThreadPool(Thread.ofPlatform().name("loader-", 1).daemon().factory());
  private final Queue<Chunk> chunks = new ArrayDeque<>();
  private long queuedBytes;

  ParallelReader(Progress.Bar bar) {
    this.bar = bar;
  }

  /** Adds a buffer that nothing has used yet, and that stays open until {@link #readAll} ends. */
  synchronized void add(ByteSource source, Buffer target) {
    long step = target instanceof Bytes ? HOST_CHUNK_BYTES : DEVICE_CHUNK_BYTES;
    for (long at = 0; at < target.byteSize(); at += step) {
      chunks.add(new Chunk(source, target, at, (int) Math.min(step, target.byteSize() - at)));
    }
    queuedBytes += target.byteSize();
  }

  private synchronized @Nullable Chunk take() {
    return chunks.poll();
  }

  /** Forgets the buffers that have not been filled. */
  synchronized void clear() {
    chunks.clear();
    queuedBytes = 0;
  }

  /** Fills the buffers that were added. No thread touches them once it has returned or thrown. */
  void readAll() throws IOException {
    int count = Math.min(chunks.size(), THREADS);
    long stagingBytes = Math.min(queuedBytes, DEVICE_CHUNK_BYTES);
    Runnable work = () -> readChunks(stagingBytes);
    try {
      if (queuedBytes <= HOST_CHUNK_BYTES) {
        work.run();
      } else {
        CompletableFuture.allOf(
                Stream.generate(() -> CompletableFuture.runAsync(work, threads))
                    .limit(count)
                    .toArray(CompletableFuture<?>[]::new))
            .join();
      }
    } catch (CompletionException | UncheckedIOException e) {
      Throwable cause = e instanceof CompletionException ? e.getCause() : e;
      if (cause instanceof UncheckedIOException unread) {
        throw unread.getCause();
      }
      throw cause instanceof RuntimeException failure ? failure : e;
    }
  }

  private void readChunks(long stagingBytes) {
    Map<DeviceContext, Uploader> uploaders = new HashMap<>();
    try {
      for (Chunk chunk = take(); chunk != null; chunk = take()) {
        switch (chunk.target) {
          case Bytes bytes -> readInPlace(chunk, bytes);
          case DeviceBuffer device ->
              uploaders
                  .computeIfAbsent(
                      DeviceSharing.rootOf(device.context()),
                      context -> new Uploader(context, stagingBytes))
                  .upload(chunk, device);
        }
        bar.advance(chunk.length);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      clear(); // After a failure, the other threads stop too.
      uploaders.values().forEach(Uploader::close);
    }
  }

  // A view belongs to one thread, and a buffer has only one for writing.
  private static void readInPlace(Chunk chunk, Bytes target) throws IOException {
    HostMemory memory = HostMemory.hold(target);
    try {
      MemorySegment range =
          memory.memory(AccessPolicy.ZERO_COPY).asSlice(chunk.offset, chunk.length);
      Pages.prefaultForWriting(range);
      chunk.source.read(chunk.offset, range.asByteBuffer());
    } finally {
      memory.release();
    }
  }

  @Override
  public void close() {
    threads.close();
  }

  /** A queue on a device, and a chunk of host memory, which is pinned if the device allows. */
  private static final class Uploader {
    private final DeviceCopier copier;
    private final HostMemory staging;

    Uploader(DeviceContext context, long stagingBytes) {
      this.copier = DeviceCopier.on(context);
      HostMemory pinned = copier.tryAllocatePinned(stagingBytes, Runnable::run);
      this.staging = pinned != null ? pinned : ordinary(stagingBytes);
    }

    private static HostMemory ordinary(long byteSize) {
      try (Bytes bytes =
          Allocator.global().allocateUninitialized(byteSize, BufferHandle.PAGE_ALIGNMENT)) {
        return HostMemory.hold(bytes);
      }
    }

    void upload(Chunk chunk, DeviceBuffer target) throws IOException {
      MemorySegment range = staging.memory(AccessPolicy.ZERO_COPY).asSlice(0, chunk.length);
      chunk.source.read(chunk.offset, range.asByteBuffer());
      copier.upload(range, target, chunk.offset);
    }

    void close() {
      copier.close();
      staging.release();
    }
  }
}
