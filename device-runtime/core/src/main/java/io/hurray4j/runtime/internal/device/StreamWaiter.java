package io.hurray4j.runtime.internal.device;

import io.hurray4j.runtime.internal.ownership.Daemons;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * Waits for one stream's events, in order, on a thread that it has only while there are some. So a
 * stream that is busy for long holds up no other. Short work is polled for by the caller instead.
 */
final class StreamWaiter {
  /** Stands for work that has run already. */
  static final CompletableFuture<Void> DONE = CompletableFuture.completedFuture(null);

  /** About what it costs to wake another thread, and for that to wake this one. */
  static final long POLL_NANOS = 100_000;

  private static final Executor THREADS = Daemons.cachedPool("hurray4j-device-waiter");

  private record Wait(DefaultDeviceEvent event, CompletableFuture<Void> done) {}

  private final Queue<Wait> waits = new ArrayDeque<>();

  /**
   * Takes over {@code event}, and completes or fails {@code done} as its work does.
   *
   * @param pollNanos how long this thread may poll first, and then free what the work held
   */
  void add(DefaultDeviceEvent event, CompletableFuture<Void> done, long pollNanos) {
    Wait wait = new Wait(event, done);
    if (pollNanos > 0 && isIdle() && finish(wait, pollNanos, false)) {
      return;
    }
    synchronized (this) {
      waits.add(wait);
      if (waits.size() == 1) {
        THREADS.execute(() -> runFrom(wait));
      }
    }
  }

  private synchronized boolean isIdle() {
    return waits.isEmpty();
  }

  private void runFrom(Wait first) {
    for (Wait wait = first; wait != null; ) {
      finish(wait, POLL_NANOS, true);
      synchronized (this) {
        waits.remove();
        wait = waits.peek();
      }
    }
  }

  /** Returns false, having changed nothing, if the work is still running and it may not block. */
  private static boolean finish(Wait wait, long pollNanos, boolean mayBlock) {
    try {
      if (!poll(wait.event, pollNanos)) {
        if (!mayBlock) {
          return false;
        }
        wait.event.synchronize();
      }
      wait.event.close();
      wait.done.complete(null);
    } catch (RuntimeException | Error failure) {
      wait.event.close();
      wait.done.completeExceptionally(failure);
    }
    return true;
  }

  private static boolean poll(DefaultDeviceEvent event, long nanos) {
    long start = System.nanoTime();
    do {
      if (event.isDone()) {
        return true;
      }
    } while (System.nanoTime() - start < nanos);
    return false;
  }
}
