package io.hurray4j.benchmarks.transfer;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps some transfers under way, and starts each further one on the thread that completes another.
 */
final class Window {
  private static final int STREAM_BYTES = 16 << 20;
  private static final int STREAM_TENSORS = 256;

  private final Supplier<CompletableFuture<?>> transfer;
  private final CompletableFuture<Void> done = new CompletableFuture<>();

  private int unsent;
  private int unanswered;

  private Window(int count, Supplier<CompletableFuture<?>> transfer) {
    this.transfer = transfer;
    this.unsent = count;
    this.unanswered = count;
  }

  /** Returns how many tensors of {@code load} may be unanswered. */
  static int width(Load load) {
    return load.kind().isBatched() ? Math.clamp(STREAM_BYTES / load.bytes(), 2, STREAM_TENSORS) : 1;
  }

  /** Returns the nanoseconds until {@code count} transfers have completed. */
  static long time(int width, int count, Supplier<CompletableFuture<?>> transfer) {
    long start = System.nanoTime();
    start(width, count, transfer).join();
    return System.nanoTime() - start;
  }

  /** Returns a future that completes once {@code count} transfers have. */
  static CompletableFuture<Void> start(
      int width, int count, Supplier<CompletableFuture<?>> transfer) {
    Window window = new Window(count, transfer);
    for (int i = 0; i < width; i++) {
      window.send();
    }
    return window.done;
  }

  private synchronized void send() {
    if (unsent > 0) {
      unsent--;
      try {
        var unused = transfer.get().whenComplete((result, failure) -> answered(failure));
      } catch (RuntimeException e) {
        done.completeExceptionally(e);
      }
    }
  }

  private synchronized void answered(@Nullable Throwable failure) {
    if (failure != null) {
      done.completeExceptionally(failure);
    } else if (--unanswered == 0) {
      done.complete(null);
    } else {
      send();
    }
  }
}
