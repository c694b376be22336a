package io.hurray4j.runtime.internal.linux;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Counts the memory mappings that hurray4j holds. A JVM that cannot map a thread's stack aborts, so
 * they may take only half of what the system allows a process.
 */
public final class MappingBudget {
  private static final int MOST = 32_000;
  private static final int LIMIT = findLimit();
  private static final AtomicInteger HELD = new AtomicInteger();

  private MappingBudget() {}

  /** Counts one mapping until it is released, or throws. */
  public static void acquire() throws SystemCallException {
    if (HELD.incrementAndGet() > LIMIT) {
      release();
      throw SystemCallException.noMemory(
          "mmap", "this process holds " + LIMIT + " mappings, which is the limit");
    }
  }

  public static void release() {
    HELD.decrementAndGet();
  }

  private static int findLimit() {
    try {
      String allowed = Files.readAllLines(Path.of("/proc/sys/vm/max_map_count")).getFirst();
      return Math.min(MOST, Integer.parseInt(allowed) / 2);
    } catch (IOException notLinux) {
      return MOST;
    }
  }
}
