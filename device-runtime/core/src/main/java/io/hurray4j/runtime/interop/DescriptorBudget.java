package io.hurray4j.runtime.interop;

import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Counts the file descriptors that hurray4j holds against the process's limit, so that segments
 * never take the last ones from connections, nor connections from the JVM. Usable from any thread.
 */
public enum DescriptorBudget {
  /** A descriptor that only saves work later, and can be done without. */
  OPTIONAL(2),
  /** A segment that this process makes. */
  SEGMENT(7),
  /** A connection or its side channel. */
  CONNECTION(8);

  private static final int LEAST_RESERVE = 24;
  private static final int LIMIT = findLimit();
  private static final AtomicInteger HELD = new AtomicInteger();

  private final int eighths;

  /** A use that is granted while all uses together hold less than so many eighths of the budget. */
  DescriptorBudget(int eighths) {
    this.eighths = eighths;
  }

  /** Returns how many descriptors there are for all uses together. */
  public static int limit() {
    return LIMIT;
  }

  /** Counts {@code count} descriptors if there is room for this use, until they are released. */
  public boolean tryAcquire(int count) {
    long most = (long) LIMIT * eighths / 8;
    return HELD.getAndUpdate(held -> held + count <= most ? held + count : held) + count <= most;
  }

  /** Returns whether one more descriptor would be granted for this use now. */
  public boolean hasRoom() {
    return HELD.get() < (long) LIMIT * eighths / 8;
  }

  /** Returns whether less than an eighth of the budget is left for this use. */
  public boolean isRunningOut() {
    return HELD.get() > (long) LIMIT * (eighths - 1) / 8;
  }

  public static void release(int count) {
    HELD.addAndGet(-count);
  }

  /** Returns the words for a use that was not granted. */
  public static String describeShortage() {
    return "the " + LIMIT + " file descriptors that ulimit -n leaves are nearly all in use";
  }

  // The reserve is for the JVM and the application, and for descriptors that are open for a moment.
  private static int findLimit() {
    if (!(ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix)) {
      return 1 << 20;
    }
    long most = Math.min(unix.getMaxFileDescriptorCount(), 1 << 20);
    long free = most - unix.getOpenFileDescriptorCount() - Math.max(LEAST_RESERVE, most / 16);
    return (int) Math.max(free, most / 8);
  }
}
