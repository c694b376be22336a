package io.hurray4j.runtime.internal.host;

import io.hurray4j.runtime.internal.linux.Libc;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Spreads a large copy over idle cores. The caller takes chunk after chunk itself, and the JDK's
 * common pool takes some if it gets there in time, so no copy waits for a thread to start, and we
 * own none. If a copy was no faster for it, as on a busy machine, the next ones run on the caller
 * alone, with exponential backoff.
 */
public final class ParallelCopy {
  private static final long CHUNK_BYTES = 256 << 10;
  private static final long BYTES_PER_THREAD = 1 << 20;
  // Eight cores fill the memory bus.
  private static final int MAX_HELPERS =
      Math.min(8, Runtime.getRuntime().availableProcessors()) - 1;
  private static final int MAX_BACKOFF = 1024;
  private static final long SPIN_NANOS = 100_000;

  private static final Semaphore HELPERS = new Semaphore(MAX_HELPERS);

  // A lost update changes only which copies try for help.
  private static volatile int backoff;
  private static volatile int copiesToSkip;

  /** Copies some of the elements, on any thread. */
  public interface Range {
    void copy(long from, long to);
  }

  private final long count;
  private final long chunkElements;
  private final AtomicLong nextElement = new AtomicLong();
  private final AtomicLong missingElements;
  private final CompletableFuture<Void> done = new CompletableFuture<>();
  private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
  // Cleared at the end, so that a helper that is still queued keeps no array alive.
  private volatile Range range;

  private ParallelCopy(long count, long elementBytes, Range range) {
    this.count = count;
    this.chunkElements = CHUNK_BYTES / elementBytes;
    this.missingElements = new AtomicLong(count);
    this.range = range;
  }

  /**
   * Has {@code range} copy every element once, and returns when no thread is in it. Each range
   * starts at a multiple of 64 elements.
   */
  public static void run(long count, long elementBytes, Range range) {
    long helpers = Math.min(MAX_HELPERS, count * elementBytes / BYTES_PER_THREAD - 1);
    if (count == 0) {
      return;
    } else if (helpers <= 0 || isBackingOff()) {
      range.copy(0, count);
    } else {
      new ParallelCopy(count, elementBytes, range).runWith(helpers);
    }
  }

  /** Copies all of {@code source} to the start of {@code target}, which it does not overlap. */
  public static void copy(MemorySegment source, MemorySegment target) {
    if (source.byteSize() < 2 * BYTES_PER_THREAD) {
      target.copyFrom(source);
      return;
    }
    // The caller's own access checks both, since the helpers' cannot.
    MemorySegment.copy(source, 0, target, 0, 1);
    MemorySegment fitted = target.asSlice(0, source.byteSize());
    run(
        source.byteSize(),
        1,
        (from, to) -> MemorySegment.copy(reach(source), from, reach(fitted), from, to - from));
  }

  /**
   * Returns a segment as this thread can use it. Its owner is in {@link #run}, so it stays open.
   */
  public static MemorySegment reach(MemorySegment segment) {
    return segment.isAccessibleBy(Thread.currentThread())
        ? segment
        : Libc.at(segment.address(), segment.byteSize());
  }

  private static boolean isBackingOff() {
    int left = copiesToSkip;
    if (left > 0) {
      copiesToSkip = left - 1;
    }
    return left > 0;
  }

  private void runWith(long helpers) {
    long start = System.nanoTime();
    long fastestChunkNanos;
    try {
      for (long i = 0; i < helpers && HELPERS.tryAcquire(); i++) {
        ForkJoinPool.commonPool().execute(this::help);
      }
    } finally {
      fastestChunkNanos = takeChunks();
      awaitHelpers();
    }
    boolean paid = (System.nanoTime() - start) / (count / chunkElements) < fastestChunkNanos;
    backoff = paid ? backoff / 2 : Math.min(2 * backoff + 1, MAX_BACKOFF);
    copiesToSkip = paid ? 0 : backoff - 1;
    Throwable failed = failure.get();
    if (failed instanceof RuntimeException exception) {
      throw exception;
    } else if (failed instanceof Error error) {
      throw error;
    }
  }

  private void help() {
    try {
      takeChunks();
    } finally {
      HELPERS.release();
    }
  }

  /** Copies chunks until none is left, and returns the least time that a whole one took. */
  private long takeChunks() {
    long fastestNanos = Long.MAX_VALUE;
    for (long from; (from = nextElement.getAndAdd(chunkElements)) < count; ) {
      long length = Math.min(chunkElements, count - from);
      long start = System.nanoTime();
      try {
        range.copy(from, from + length);
        // The JVM reports a mapped file that was cut only when the thread next calls into it.
        var unused = Thread.holdsLock(this);
      } catch (RuntimeException | Error e) {
        failure.compareAndSet(null, e);
      }
      if (length == chunkElements) {
        fastestNanos = Math.min(fastestNanos, System.nanoTime() - start);
      }
      if (missingElements.addAndGet(-length) == 0) {
        done.complete(null);
      }
    }
    return fastestNanos;
  }

  private void awaitHelpers() {
    long start = System.nanoTime();
    while (!done.isDone() && System.nanoTime() - start < SPIN_NANOS) {
      Thread.onSpinWait();
    }
    done.join();
    range = (from, to) -> {};
  }
}
