package io.hurray4j.runtime.internal.ownership;

import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The process's one timer for background upkeep: trimming idle pools and finding leaks. Its daemon
 * thread exists only while a task is scheduled.
 */
public final class Housekeeper {
  private static final ScheduledThreadPoolExecutor TIMER =
      new ScheduledThreadPoolExecutor(
          1,
          Thread.ofPlatform()
              .daemon()
              .name("hurray4j-housekeeper")
              .inheritInheritableThreadLocals(false)
              .factory());

  static {
    TIMER.setKeepAliveTime(1, TimeUnit.SECONDS);
    TIMER.allowCoreThreadTimeOut(true);
    TIMER.setRemoveOnCancelPolicy(true);
  }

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
