package io.hurray4j.runtime.internal.device;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/**
 * Waits for one stream's events, in order, on a thread that it has only while there are some. So a
 * stream that is busy for long holds up no other.
 */
final class StreamWaiter {
  /** Stands for work that has run already. */
  static final CompletableFuture<Void> DONE = CompletableFuture.completedFuture(null);

  // Short work ends sooner than a sleeping thread is woken.
  private static final long POLL_NANOS = 50_000;
  private static final Executor THREADS =
      Executors.newCachedThreadPool(
          Thread.ofPlatform().daemon().name("hurray4j-device-waiter").factory());

  private record Wait(DefaultDeviceEvent event, CompletableFuture<Void> done) {}

  private final Queue<Wait> waits = new ArrayDeque<>();

  /** Takes over {@code event}, and returns a future that completes or fails as its work does. */
  synchronized CompletableFuture<Void> add(DefaultDeviceEvent event) {
    Wait wait = new Wait(event, new CompletableFuture<>());
    waits.add(wait);
    if (waits.size() == 1) {
      THREADS.execute(() -> runFrom(wait));
    }
    return wait.done;
  }

  private void runFrom(Wait first) {
    for (Wait wait = first; wait != null; ) {
      try {
        await(wait.event);
        wait.done.complete(null);
      } catch (RuntimeException | Error failure) {
        wait.done.completeExceptionally(failure);
      }
      synchronized (this) {
        waits.remove();
        wait = waits.peek();
      }
    }
  }

  private static void await(DefaultDeviceEvent event) {
    try (event) {
      for (long start = System.nanoTime(); System.nanoTime() - start < POLL_NANOS; ) {
        if (event.isDone()) {
          return;
        }
      }
      event.synchronize();
    }
  }
}
