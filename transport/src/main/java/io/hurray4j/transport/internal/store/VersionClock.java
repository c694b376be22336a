package io.hurray4j.transport.internal.store;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Numbers the changes of all the stores of this process. A version is the time in nanoseconds since
 * 1970, so a restarted server goes on above the versions of its predecessor with nothing on disk.
 */
final class VersionClock {
  private static final AtomicLong LATEST = new AtomicLong();

  private VersionClock() {}

  /** Returns a version above every earlier one, even if the system's clock has been set back. */
  static long next() {
    long now = ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now());
    return LATEST.updateAndGet(latest -> Math.max(latest + 1, now));
  }
}
