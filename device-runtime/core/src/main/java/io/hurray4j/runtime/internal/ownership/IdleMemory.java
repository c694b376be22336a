package io.hurray4j.runtime.internal.ownership;

import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.NoRoomException;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * The memory that all of the process's pools keep for reuse, on the host or on one device. It is a
 * cache with one budget: any pool is trimmed when another finds no room, or when together they keep
 * too much. Pools report nothing as they allocate, and are asked only when one has to grow.
 *
 * <p>Trimming takes a pool's lock, so a pool never calls it while holding its own.
 */
public final class IdleMemory {
  /** The pools of host memory. */
  public static final IdleMemory HOST = new IdleMemory(() -> Allocator.defaultLimitBytes() / 4);

  private static final long GROWTH_BETWEEN_CHECKS = 64 << 20;

  // Other threads may take the room that a pass has freed.
  private static final int PASSES = 3;

  /** Keeps memory that nothing uses. Any thread may call its methods. */
  public interface Pool {
    /** Returns what its memory counts against. */
    MemoryBudget budget();

    long idleBytes();

    /** Gives back all its idle memory. */
    void trim();
  }

  private record Candidate(Pool pool, long idleBytes) {}

  private final Set<Pool> pools = ConcurrentHashMap.newKeySet();
  private final AtomicLong grownBytes = new AtomicLong();
  private final LongSupplier limitBytes;

  /** Pools that may keep {@code limitBytes} idle together. */
  public IdleMemory(LongSupplier limitBytes) {
    this.limitBytes = limitBytes;
  }

  public void add(Pool pool) {
    pools.add(pool);
  }

  public void remove(Pool pool) {
    pools.remove(pool);
  }

  /** Notes that new memory was taken from the system, and trims pools if too much is idle. */
  public void grewBy(long bytes) {
    if (grownBytes.addAndGet(bytes) < GROWTH_BETWEEN_CHECKS) {
      return;
    }
    grownBytes.set(0);
    List<Candidate> candidates = largestFirst(pool -> true);
    long excess =
        candidates.stream().mapToLong(Candidate::idleBytes).sum() - limitBytes.getAsLong();
    for (Candidate candidate : candidates) {
      if (excess > 0) {
        candidate.pool.trim();
        excess -= candidate.idleBytes;
      }
    }
  }

  /** Trims every pool, for a caller whom the system or the driver has refused. */
  public void trimAll() {
    pools.forEach(Pool::trim);
  }

  /**
   * Repeats an attempt that {@code budget} has refused, trimming one pool that shares its limit
   * before each try.
   *
   * @throws NoRoomException if it still fails when nothing is idle
   */
  public <T> T retry(MemoryBudget budget, long wantedBytes, Supplier<T> attempt) {
    for (int pass = 0; pass < PASSES; pass++) {
      for (Candidate candidate : largestFirst(pool -> pool.budget().sharesRootWith(budget))) {
        if (candidate.pool.budget().equals(budget) || budget.fitsIfOthersFree(wantedBytes)) {
          candidate.pool.trim();
          try {
            return attempt.get();
          } catch (NoRoomException stillFull) {
            // The last attempt reports it.
          }
        }
      }
    }
    return attempt.get();
  }

  private List<Candidate> largestFirst(Predicate<Pool> which) {
    return pools.stream()
        .filter(which)
        .map(pool -> new Candidate(pool, pool.idleBytes()))
        .filter(candidate -> candidate.idleBytes > 0)
        .sorted(Comparator.comparingLong(Candidate::idleBytes).reversed())
        .toList();
  }
}
