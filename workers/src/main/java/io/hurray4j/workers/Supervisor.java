package io.hurray4j.workers;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Keeps one of a pool's workers running. Its own thread starts and stops the processes. */
final class Supervisor {
  private static final System.Logger LOG = System.getLogger(WorkerPool.class.getName());
  private static final long FIRST_BACKOFF_MILLIS = 100;
  private static final long LONGEST_BACKOFF_MILLIS = 10_000;
  private static final Duration STEADY_LIFE = Duration.ofSeconds(10);

  private final PoolSettings settings;
  private final int index;
  private final Scheduler scheduler;
  private final AtomicLong restarts = new AtomicLong();
  private final CompletableFuture<Void> firstStart = new CompletableFuture<>();
  private final CompletableFuture<Void> stopped = new CompletableFuture<>();
  private final ScheduledThreadPoolExecutor thread;
  private @Nullable Worker current;
  private long steadyAt;
  private int failuresInARow;

  Supervisor(PoolSettings settings, int index, Scheduler scheduler) {
    this.settings = settings;
    this.index = index;
    this.scheduler = scheduler;
    this.thread =
        new ScheduledThreadPoolExecutor(
            1,
            Thread.ofPlatform().name("hurray4j-supervisor-" + index).daemon().factory(),
            new ThreadPoolExecutor.DiscardPolicy()) {
          @Override
          protected void terminated() {
            Thread.ofPlatform().name("hurray4j-stop").daemon().start(Supervisor.this::stopCurrent);
          }
        };
  }

  /** Starts the first worker, and returns how that went. One that fails is tried again. */
  CompletableFuture<Void> start() {
    thread.execute(this::startIfMissing);
    return firstStart;
  }

  /** Replaces the worker with a new one. If that does not start, the old one stays. */
  Future<?> restart() {
    Future<?> restart =
        thread.submit(
            () -> {
              replace();
              return null;
            });
    var unused = stopped.thenRun(() -> restart.cancel(false));
    return restart;
  }

  long restartCount() {
    return restarts.get();
  }

  /** Stops the worker, or the attempt to start one. */
  CompletableFuture<Void> stop() {
    thread.shutdownNow();
    return stopped;
  }

  private void stopCurrent() {
    if (current != null) {
      scheduler.remove(current);
      current.stop();
    }
    stopped.complete(null);
  }

  private void startIfMissing() {
    try {
      if (current == null) {
        replace();
      }
    } catch (IOException | RuntimeException failure) {
      scheduler.onStartFailed(index, failure);
      firstStart.completeExceptionally(failure);
      // The rest of the message is the worker's standard error, which is in the log already.
      LOG.log(Level.WARNING, String.valueOf(failure.getMessage()).split("\n", 2)[0]);
      startAfterBackoff();
    } catch (InterruptedException stopping) {
      Thread.currentThread().interrupt();
    }
  }

  private void replace() throws IOException, InterruptedException {
    Worker old = current;
    Worker next = Worker.start(settings, index);
    LOG.log(Level.INFO, next + " is ready");
    current = next;
    steadyAt = Alarm.after(STEADY_LIFE);
    if (firstStart.isDone()) {
      restarts.incrementAndGet();
    }
    scheduler.add(next, old);
    firstStart.complete(null);
    var unused =
        next.whenEnded()
            .whenComplete(
                (ended, failure) -> {
                  scheduler.remove(next);
                  thread.execute(() -> onEnded(next));
                });
    if (old != null) {
      try {
        scheduler.awaitIdle(old);
      } finally {
        old.stop();
      }
    }
  }

  private void onEnded(Worker worker) {
    if (!worker.equals(current)) {
      return;
    }
    current = null;
    if (worker.hasAnswered() || Alarm.now() >= steadyAt) {
      failuresInARow = 0;
    }
    worker.stop();
    LOG.log(Level.WARNING, worker + " " + worker.process().describeExit());
    startAfterBackoff();
  }

  // At once after a first failure, and then after 100 ms, 200 ms and so on.
  private void startAfterBackoff() {
    int doublings = Math.min(failuresInARow++ - 1, 20);
    long millis =
        doublings < 0 ? 0 : Math.min(FIRST_BACKOFF_MILLIS << doublings, LONGEST_BACKOFF_MILLIS);
    var unused = thread.schedule(this::startIfMissing, millis, TimeUnit.MILLISECONDS);
  }
}
