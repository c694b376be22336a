package io.hurray4j.runtime.internal.ownership;

import java.time.Duration;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A task that the {@link Housekeeper} repeats for as long as the task has work left. */
public final class Chore {
  private final Duration period;
  private final BooleanSupplier task;
  private volatile @Nullable Future<?> next;

  /** A chore whose {@code task} returns whether it has to run again. */
  public Chore(Duration period, BooleanSupplier task) {
    this.period = period;
    this.task = task;
  }

  /** Makes the task run within one period. If it is scheduled already, this only reads a field. */
  public void request() {
    if (next == null) {
      schedule();
    }
  }

  /** Drops the scheduled run, so that the timer does not keep the task's owner alive. */
  public synchronized void cancel() {
    Future<?> scheduled = next;
    if (scheduled != null) {
      scheduled.cancel(false);
      next = null;
    }
  }

  private synchronized void schedule() {
    if (next == null) {
      next = Housekeeper.schedule(period, this::run);
    }
  }

  private void run() {
    synchronized (this) {
      next = null;
    }
    boolean again = true; // Also after a failure.
    try {
      again = task.getAsBoolean();
    } catch (LinkageError loaderClosed) {
      again = false; // It would fail for ever, and keep the closed class loader alive.
      throw loaderClosed;
    } finally {
      if (again) {
        request();
      }
    }
  }
}
