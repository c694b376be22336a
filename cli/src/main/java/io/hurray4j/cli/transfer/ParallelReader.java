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
import io.hurray4j.runtime.interop.Stripes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;

/**
 * Fills new buffers from a file, a chunk at a time, on several threads. For a device each thread
 * has one pinned chunk and a queue of its own, so its uploads overlap the others' reads. For one
 * thread; whoever creates it closes it.
 */
final class ParallelReader implements AutoCloseable {
  // Small enough to stay in a core's cache between its read and its write.
  private static final int HOST_CHUNK_BYTES = 256 << 10;
  private static final int DEVICE_CHUNK_BYTES = 8 << 20;
  // A few threads keep a disk busy even where there are fewer cores.
  private static final int THREADS = Math.clamp(Runtime.getRuntime().availableProcessors(), 4, 16);

  private record Chunk(ByteSource source, Buffer target, long offset, int length) {
    MemorySegment readInto(MemorySegment staging) {
      MemorySegment range = staging.asSlice(0, length);
      try {
        source.read(offset, range.asByteBuffer());
        return range;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private final Progress.Bar bar;
  private final ExecutorService threads =
      Executors.newCachedThreadPool(Thread.ofPlatform().name("loader-", 1).daemon().factory());
  private final List<Chunk> chunks = new ArrayList<>();
  private long queuedBytes;

  ParallelReader(Progress.Bar bar) {
    this.bar = bar;
  }

  /** Adds a buffer that nothing has used yet, and that stays open until {@link #readAll} ends. */
  void add(ByteSource source, Buffer target) {
    long step = target instanceof Bytes ? HOST_CHUNK_BYTES : DEVICE_CHUNK_BYTES;
    for (long at = 0; at < target.byteSize(); at += step) {
      chunks.add(new Chunk(source, target, at, (int) Math.min(step, target.byteSize() - at)));
    }
    queuedBytes += target.byteSize();
  }

  /** Forgets the buffers that have not been filled. */
  void clear() {
    chunks.clear();
    queuedBytes = 0;
  }

  /** Fills the buffers that were added. No thread touches them once it has returned or thrown. */
  void readAll() throws IOException {
    int count =
        Math.clamp(queuedBytes / HOST_CHUNK_BYTES, 1, Math.clamp(chunks.size(), 1, THREADS));
    long stagingBytes = chunks.stream().mapToLong(Chunk::length).max().orElse(0);
    Stripes<Chunk> stripes = new Stripes<>(chunks, count);
    clear();
    Runnable work = () -> readChunks(stripes, stagingBytes);
    try {
      if (count == 1) {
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

  private void readChunks(Stripes<Chunk> stripes, long stagingBytes) {
    Map<DeviceContext, Uploader> uploaders = new HashMap<>();
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment staging =
          arena.allocate(Math.min(stagingBytes, HOST_CHUNK_BYTES), BufferHandle.PAGE_ALIGNMENT);
      stripes.drain(
          chunk -> {
            switch (chunk.target) {
              case Bytes bytes -> fill(bytes, chunk.offset, chunk.readInto(staging));
              case DeviceBuffer device ->
                  uploaders
                      .computeIfAbsent(
                          DeviceSharing.rootOf(device.context()),
                          context -> new Uploader(context, stagingBytes))
                      .upload(chunk, device);
            }
            bar.advance(chunk.length);
          });
    } finally {
      stripes.drain(skipped -> {}); // After a failure, the other threads stop too.
      uploaders.values().forEach(Uploader::close);
    }
  }

  // A view belongs to one thread, and a buffer has only one for writing.
  private static void fill(Bytes target, long offset, MemorySegment source) {
    HostMemory memory = HostMemory.hold(target);
    try {
      Pages.fill(memory, offset, source);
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

    void upload(Chunk chunk, DeviceBuffer target) {
      copier.upload(chunk.readInto(staging.memory(AccessPolicy.ZERO_COPY)), target, chunk.offset);
    }

    void close() {
      copier.close();
      staging.release();
    }
  }
}
