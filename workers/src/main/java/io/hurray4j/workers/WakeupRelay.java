package io.hurray4j.workers;

import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Wakes the threads that are blocked on one batch's calls: a few at first, and each of those wakes
 * the next before it goes on. Usable from any thread.
 *
 * <p>If the event loop woke them all, it would make a system call for each and be preempted by many
 * of them, while the worker's next answer waited.
 */
final class WakeupRelay {
  private final Queue<Waiter> asleep = new ConcurrentLinkedQueue<>();

  /** Takes over the waking of a thread, whose result must be there before {@link #start}. */
  void add(Waiter waiter) {
    waiter.inRelay = true;
    asleep.add(waiter);
  }

  /** Wakes the first threads. With more than one, a thread that stalls holds up no other. */
  void start(int threads) {
    for (int i = 0; i < threads; i++) {
      wakeNext();
    }
  }

  // One that has timed out or been interrupted would wake nobody, so it does not count.
  private void wakeNext() {
    Waiter next;
    do {
      next = asleep.poll();
    } while (next != null && !next.wokenBy.complete(this));
  }

  /** One wait of one thread, which closes it as soon as the wait is over, however it ended. */
  static final class Waiter implements AutoCloseable {
    // It has null if no relay ended the wait. Blocking on a future lets a ForkJoinPool compensate.
    private final CompletableFuture<@Nullable WakeupRelay> wokenBy = new CompletableFuture<>();
    private volatile boolean inRelay;

    void awaitUninterruptibly() {
      wokenBy.join();
    }

    /** Blocks until it is woken, interrupted or out of time. An interrupt stays set. */
    void await(long timeout, TimeUnit unit) throws ExecutionException {
      try {
        wokenBy.get(timeout, unit);
      } catch (InterruptedException interrupted) {
        Thread.currentThread().interrupt();
      } catch (TimeoutException late) {
        // The result may be there all the same, so the caller decides.
      }
    }

    boolean isWaiting() {
      return !wokenBy.isDone();
    }

    void wakeUnlessInRelay() {
      if (!inRelay) {
        wokenBy.complete(null);
      }
    }

    /** Wakes the next thread, if a relay woke this one. */
    @Override
    public void close() {
      wokenBy.complete(null);
      WakeupRelay relay = wokenBy.join();
      if (relay != null) {
        relay.wakeNext();
      }
    }
  }
}
