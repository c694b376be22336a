package io.hurray4j.transport.internal.connection;

import io.netty.util.internal.PlatformDependent;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A share of the JVM's heap or direct memory for all connections and stores together, so that peers
 * are refused before the JVM runs out. Usable from any thread.
 */
public enum ProcessBudget {
  /** Heap for partial messages, open streams and leases. */
  TRANSFERS(Runtime.getRuntime().maxMemory() / 4),
  /** Heap for the keys and descriptors in stores. */
  STORES(Runtime.getRuntime().maxMemory() / 3),
  /** Direct memory for output that peers have not read yet. */
  OUTPUT(PlatformDependent.maxDirectMemory() / 4),
  /** Shared memory for the rings of connections. One that finds none left uses its socket. */
  RINGS(PlatformDependent.maxDirectMemory() / 8),
  /** Accepted connections, each of which may hold a little of both without asking. */
  CONNECTIONS(
      Math.min(Runtime.getRuntime().maxMemory(), PlatformDependent.maxDirectMemory()) >> 18);

  private final long limit;

  @SuppressWarnings("ImmutableEnumChecker") // Each constant is the one counter of its kind.
  private final AtomicLong used = new AtomicLong();

  ProcessBudget(long limit) {
    this.limit = limit;
  }

  public long limit() {
    return limit;
  }

  public long used() {
    return used.get();
  }

  /** Counts {@code amount} if it fits, or if it is negative. */
  public boolean tryTake(long amount) {
    long room = amount > 0 ? limit - amount : Long.MAX_VALUE;
    return used.getAndUpdate(now -> now <= room ? now + amount : now) <= room;
  }

  /** Counts what is held already, whether or not it fits; or with a negative amount, a refund. */
  public void add(long amount) {
    used.addAndGet(amount);
  }

  public boolean isSpent() {
    return used.get() >= limit;
  }
}
