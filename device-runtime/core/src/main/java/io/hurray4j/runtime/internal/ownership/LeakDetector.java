package io.hurray4j.runtime.internal.ownership;

import io.hurray4j.runtime.Allocator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;

/**
 * Releases what became unreachable without being closed, and logs it once.
 *
 * <p>The garbage collector sees only the heap, and may never run while native memory fills up. So,
 * as the JDK does for direct buffers, this class asks for a collection when an allocation finds no
 * room, and when the memory that is held has doubled.
 */
public final class LeakDetector {
  private static final int ARMING_AGE_SWEEPS = 8;
  private static final int LEAKS_NAMED = 10;
  private static final long RELEASE_WAIT_MILLIS = 1000;
  // After a collection that finds no leak, refusals bring none about for this many times as long as
  // it took. The pause doubles while refusals keep coming.
  private static final int PAUSE_FACTOR = 20;
  private static final long LONGEST_BACKOFF_NANOS = Duration.ofMinutes(1).toNanos();
  private static final long LEAST_GROWTH_BYTES = 64 << 20;

  private static final Chore SWEEP = new Chore(Duration.ofMillis(100), LeakDetector::sweep);
  private static final Chore POLL = new Chore(Duration.ofMillis(500), LeakDetector::poll);

  // Guarded by the class.
  private static long pauseNanos;
  private static long lastCollectionNanos = System.nanoTime();
  // Only the housekeeper's thread uses it.
  private static long survivingBytes;

  private LeakDetector() {}

  /**
   * Looks for leaks now, for a caller who found no room. It may run the garbage collector, and
   * waits up to a second for the housekeeper's thread to release what leaked.
   *
   * @return whether memory was released, so that another try is worthwhile
   */
  public static boolean reclaim() {
    List<LeakGuard> leaks = collectUnlessPaused();
    if (leaks.isEmpty()) {
      return false;
    }
    // Not on this thread: a release may call a driver, or need a lock that the caller holds.
    Future<?> released = Housekeeper.schedule(Duration.ZERO, () -> release(leaks));
    try {
      released.get(RELEASE_WAIT_MILLIS, TimeUnit.MILLISECONDS);
      return true;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    } catch (ExecutionException | TimeoutException unfinished) {
      return true; // Some may have been.
    }
  }

  static void requestSweep() {
    SWEEP.request();
  }

  private static boolean sweep() {
    long heldBytes = Nursery.sweepAll(ARMING_AGE_SWEEPS) + LeakGuard.armedBytes();
    long growth = heldBytes - survivingBytes;
    if (growth > Math.max(LEAST_GROWTH_BYTES, survivingBytes) && growth > Allowance.BYTES) {
      release(collect());
      survivingBytes = LeakGuard.armedBytes();
    }
    if (LeakGuard.anyArmed()) {
      POLL.request();
    }
    return Nursery.anyListed();
  }

  private static boolean poll() {
    List<LeakGuard> leaks;
    // The lock keeps this from taking the findings of a collection whose caller waits for them.
    synchronized (LeakDetector.class) {
      leaks = LeakGuard.queued();
    }
    release(leaks);
    return LeakGuard.anyArmed();
  }

  private static synchronized List<LeakGuard> collectUnlessPaused() {
    return System.nanoTime() - lastCollectionNanos < pauseNanos ? List.of() : collect();
  }

  /** Arms everything, runs the garbage collector, and returns what has leaked. */
  private static synchronized List<LeakGuard> collect() {
    long start = System.nanoTime();
    boolean pressing = start - lastCollectionNanos < 2 * pauseNanos;
    Nursery.sweepAll(0);
    if (!LeakGuard.anyArmed()) {
      return List.of();
    }
    POLL.request();
    System.gc();
    List<LeakGuard> leaks = LeakGuard.cleared();
    lastCollectionNanos = System.nanoTime();
    pauseNanos =
        leaks.isEmpty()
            ? Math.max(
                PAUSE_FACTOR * (lastCollectionNanos - start),
                Math.min(pressing ? 2 * pauseNanos : 0, LONGEST_BACKOFF_NANOS))
            : 0;
    return leaks;
  }

  private static void release(List<LeakGuard> candidates) {
    List<LeakGuard> leaks = new ArrayList<>();
    for (LeakGuard guard : candidates) {
      if (guard.dismiss()) {
        leaks.add(guard);
        DriverResource.destroyQuietly(guard.action());
      }
    }
    if (!leaks.isEmpty()) {
      System.getLogger(LeakDetector.class.getName())
          .log(System.Logger.Level.WARNING, report(leaks));
    }
  }

  private static String report(List<LeakGuard> leaks) {
    return "leak: released what became unreachable without close(): "
        + leaks.stream().limit(LEAKS_NAMED).map(Object::toString).collect(Collectors.joining(", "))
        + (leaks.size() > LEAKS_NAMED ? ", and " + (leaks.size() - LEAKS_NAMED) + " more" : "");
  }

  /** How far the held memory may grow with no collection. Finding out loads the management API. */
  private static final class Allowance {
    static final long BYTES =
        Math.min(Runtime.getRuntime().maxMemory(), Allocator.defaultLimitBytes() / 4);
  }
}
