package io.hurray4j.workers;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Runs one task, on its own thread, at the earliest time that has been asked for. A later time
 * costs one read, so calls that end before their deadlines wake no thread. The task asks again for
 * each time that is still to come.
 */
final class Alarm implements AutoCloseable {
  static final long NEVER = Long.MAX_VALUE;
  private static final long ORIGIN = System.nanoTime();

  private final AtomicLong ringsAt = new AtomicLong(NEVER);
  private final Thread thread;
  private volatile boolean closed;

  Alarm(Runnable task) {
    thread = Thread.ofPlatform().name("hurray4j-pool-timer").daemon().start(() -> run(task));
  }

  /** Returns the time in nanoseconds, on a clock that is never negative. */
  static long now() {
    return System.nanoTime() - ORIGIN;
  }

  static long after(Duration delay) {
    return after(now(), delay);
  }

  /** Returns a later time, or {@link #NEVER} if there is none that late. */
  static long after(long time, Duration delay) {
    return time + Math.clamp(TimeUnit.NANOSECONDS.convert(delay), 0, NEVER - time);
  }

  void ringBy(long time) {
    if (time < ringsAt.get() && time < ringsAt.getAndAccumulate(time, Math::min)) {
      LockSupport.unpark(thread);
    }
  }

  private void run(Runnable task) {
    while (!closed) {
      long left = ringsAt.get() - now();
      if (left > 0) {
        Thread.interrupted(); // A callback may have left the flag set, and parking would then spin.
        LockSupport.parkNanos(this, left);
      } else {
        ringsAt.set(NEVER);
        task.run();
      }
    }
  }

  @Override
  public void close() {
    closed = true;
    LockSupport.unpark(thread);
  }
}
