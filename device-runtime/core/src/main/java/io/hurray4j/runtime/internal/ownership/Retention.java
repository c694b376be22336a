package io.hurray4j.runtime.internal.ownership;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToLongFunction;

/**
 * Decides what a pool evicts before it grows. It keeps idle at most twice the most that it has had
 * in use, and a quarter of its limit. Since a block serves requests down to half its size, twice
 * the peak is enough for any series of sizes. The pool's lock guards it.
 */
public final class Retention {
  private static final long ALWAYS_KEPT_BYTES = 64 << 20;

  private final MemoryBudget budget;
  private long peakBytes;

  public Retention(MemoryBudget budget) {
    this.budget = budget;
  }

  /**
   * Returns what to evict of {@code idle} before {@code wantedBytes} are added. The blocks that the
   * new one can replace go first: those that are smaller, the largest first.
   */
  public <T> List<T> surplus(List<T> idle, ToLongFunction<T> size, long wantedBytes) {
    long idleBytes = idle.stream().mapToLong(size).sum();
    long kept = keptBytes(idleBytes, wantedBytes);
    List<T> candidates = new ArrayList<>(idle);
    candidates.sort(
        Comparator.<T, Boolean>comparing(block -> size.applyAsLong(block) >= wantedBytes)
            .thenComparingLong(block -> -size.applyAsLong(block)));
    int count = 0;
    while (idleBytes > kept) {
      idleBytes -= size.applyAsLong(candidates.get(count++));
    }
    return candidates.subList(0, count);
  }

  /** Returns how much may stay idle when {@code wantedBytes} are added. */
  public long keptBytes(long idleBytes, long wantedBytes) {
    peakBytes = Math.max(peakBytes, budget.reservedBytes() - idleBytes + wantedBytes);
    long quarter = budget.limitBytes() / 4;
    return Math.min(quarter, Math.max(ALWAYS_KEPT_BYTES, 2 * Math.min(peakBytes, quarter)));
  }

  /** Forgets a peak whose memory has been given back since. */
  public void decay() {
    peakBytes = Math.min(peakBytes, budget.reservedBytes());
  }
}
