package io.hurray4j.transport.internal.store;

import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import io.hurray4j.runtime.interop.HostMemory;
import io.hurray4j.runtime.interop.Pages;
import io.hurray4j.runtime.interop.Stripes;
import io.hurray4j.transport.internal.connection.Workers;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Rebuilds tensors over new memory, in two steps: the memory is chosen under the store's lock, and
 * the bytes are copied outside it.
 */
final class CopyBatch {
  private static final int CHUNK_BYTES = 2 << 20;
  private static final int THREADS = Math.min(Runtime.getRuntime().availableProcessors(), 8);

  private record Copy(Bytes source, Bytes target) {}

  private record Chunk(Copy copy, long offset, long length) {}

  private final List<Copy> copies = new ArrayList<>();

  /**
   * Returns parts that equal {@code parts} once {@link #run} has returned. The caller closes them,
   * and keeps {@code parts} open until then.
   *
   * @param targets gives memory to copy a host buffer into, or null to share that buffer
   */
  List<Tensor> rebuild(List<Tensor> parts, Function<Bytes, @Nullable Bytes> targets) {
    List<Tensor> rebuilt = new ArrayList<>(parts.size());
    List<Buffer> buffers = new ArrayList<>();
    try {
      for (Tensor part : parts) {
        List<Bytes> onHost = StoredTensor.hostBuffers(List.of(part));
        for (Buffer buffer : part.buffers()) {
          Bytes target =
              buffer instanceof Bytes bytes && onHost.contains(bytes) ? targets.apply(bytes) : null;
          buffers.add(target != null ? target : buffer.share());
          if (target != null) {
            copies.add(new Copy((Bytes) buffer, target));
          }
        }
        rebuilt.add(Tensor.wrap(withTrueAlignments(part.descriptor(), buffers), buffers));
        buffers.clear();
      }
      return List.copyOf(rebuilt);
    } catch (RuntimeException | Error failure) {
      buffers.forEach(Buffer::close);
      rebuilt.forEach(Tensor::close);
      throw failure;
    }
  }

  // What came through shared memory declares a page's alignment, which an ordinary copy lacks.
  static TensorDescriptor withTrueAlignments(TensorDescriptor descriptor, List<Buffer> buffers) {
    Iterator<Buffer> real = buffers.iterator();
    TensorDescriptor adjusted =
        descriptor.withBuffers(
            declared -> {
              long alignment = real.next().handle().alignment();
              return declared.byteSize() > 0 && declared.alignment() > alignment
                  ? declared.withAlignment(alignment)
                  : declared;
            });
    return adjusted.equals(descriptor) ? descriptor : adjusted;
  }

  /** Copies, with the help of idle workers if there is much. */
  void run() {
    List<Chunk> chunks = new ArrayList<>();
    long totalBytes = 0;
    for (Copy copy : copies) {
      long size = copy.source.byteSize();
      totalBytes += size;
      for (long at = 0; at < size; at += CHUNK_BYTES) {
        chunks.add(new Chunk(copy, at, Math.min(CHUNK_BYTES, size - at)));
      }
    }
    // It waits for chunks and not for helpers, which may be queued behind this very thread.
    int threads = Math.clamp(totalBytes / CHUNK_BYTES, 1, THREADS);
    Stripes<Chunk> stripes = new Stripes<>(chunks, threads);
    Semaphore finished = new Semaphore(0);
    Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
    Runnable work =
        () ->
            stripes.drain(
                chunk -> {
                  try {
                    copy(chunk);
                  } catch (RuntimeException | Error e) {
                    failures.add(e);
                  } finally {
                    finished.release();
                  }
                });
    for (int helper = 1; helper < threads; helper++) {
      Workers.copy(work);
    }
    work.run();
    finished.acquireUninterruptibly(chunks.size());
    if (failures.peek() instanceof RuntimeException thrown) {
      throw thrown;
    } else if (failures.peek() instanceof Error thrown) {
      throw thrown;
    }
  }

  // A view belongs to one thread, and a buffer has only one for writing.
  private static void copy(Chunk chunk) {
    HostMemory target = HostMemory.hold(chunk.copy.target);
    try (View source = chunk.copy.source.read()) {
      MemorySegment from = source.segment().asSlice(chunk.offset, chunk.length);
      Pages.prefaultForReading(from);
      Pages.fill(target, chunk.offset, from);
    } finally {
      target.release();
    }
  }
}
