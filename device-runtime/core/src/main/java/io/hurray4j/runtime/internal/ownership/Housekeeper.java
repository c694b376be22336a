package io.hurray4j.runtime.internal.ownership;

import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * The process's one timer for background upkeep: trimming idle pools and finding leaks. Its daemon
 * thread exists only while a task is scheduled.
 */
public final class Housekeeper {
  private static final ScheduledExecutorService TIMER = Daemons.timer("hurray4j-housekeeper");

  private Housekeeper() {}

  /** Runs {@code task} once, after {@code delay}. A task that throws is logged. */
  public static Future<?> schedule(Duration delay, Runnable task) {
    return TIMER.schedule(() -> runLogged(task), delay.toNanos(), TimeUnit.NANOSECONDS);
  }

  private static void runLogged(Runnable task) {
    try {
      task.run();
    } catch (RuntimeException | Error failure) {
      System.getLogger(Housekeeper.class.getName())
          .log(System.Logger.Level.WARNING, "background upkeep failed", failure);
    }
  }
}
