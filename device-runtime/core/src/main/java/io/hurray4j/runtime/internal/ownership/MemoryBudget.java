package io.hurray4j.runtime.internal.ownership;

import static java.util.Objects.requireNonNull;

import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.NoRoomException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Enforces a limit on memory, and lists the live allocations for leak reports. A child budget also
 * counts against its parent. The parent adds up its children's allocations only when asked, so that
 * an allocation from a connection's pool takes one lock, which no other connection shares.
 */
public class MemoryBudget {
  /** How often a pool that has idle memory looks at it. */
  protected static final Duration IDLE_CHECK_PERIOD = Duration.ofSeconds(10);

  /** The check at which a pool gives back memory that nothing has used: after 20 to 30 seconds. */
  protected static final int IDLE_CHECKS = 3;

  private static final int LEAKS_NAMED = 10;

  private final String name;
  private final long limitBytes;
  private final @Nullable MemoryBudget parent;
  private long reservedBytes;
  // Written under this account's lock, and read under its parent's.
  private final AtomicLong allocations = new AtomicLong();
  private final AtomicLong frees = new AtomicLong();
  private final Set<MemoryBudget> children = new HashSet<>();
  private long allocationsOfFormerChildren;
  private boolean listedByParent;
  private long countedByParent; // Guarded by the parent.
  private @Nullable TrackedMemory newest;
  private volatile boolean closed;

  /** An account that also counts against {@code parent}, if there is one, which has none itself. */
  public MemoryBudget(String name, long limitBytes, @Nullable MemoryBudget parent) {
    if (limitBytes < 0) {
      throw new IllegalArgumentException("the limit is " + limitBytes + "; it must be 0 or more");
    }
    this.name = requireNonNull(name);
    this.limitBytes = limitBytes;
    this.parent = parent;
  }

  /** Throws for a request that cannot be served. A size that passes can be padded safely. */
  public final void admit(long byteSize, long alignment) {
    if (byteSize < 0) {
      throw new IllegalArgumentException("the size is " + byteSize + "; it must be 0 or more");
    }
    if (Long.bitCount(alignment) != 1 || alignment < 0 || alignment > Allocator.MAX_ALIGNMENT) {
      throw new IllegalArgumentException(
          "the alignment is "
              + alignment
              + "; it must be a power of two up to "
              + Allocator.MAX_ALIGNMENT);
    }
    if (closed) {
      throw new IllegalStateException("allocator '" + name + "' is closed");
    }
    if (byteSize > Long.MAX_VALUE / 2) {
      throw noRoom(byteSize);
    }
  }

  /** Counts {@code bytes} against the limit, or throws {@link NoRoomException}. */
  public final void reserve(long bytes) {
    reserve(bytes, 0);
  }

  /**
   * Counts {@code bytes} against the limit, or throws {@link NoRoomException}.
   *
   * @param overdraftBytes how far the root budget may pass its limit; a child never passes its own
   */
  public final synchronized void reserve(long bytes, long overdraftBytes) {
    if (bytes - (parent == null ? overdraftBytes : 0) > limitBytes - reservedBytes) {
      throw noRoom(bytes);
    }
    if (parent != null) {
      if (parent.closed) {
        throw new NoRoomException("allocator '" + parent.name + "' is closed");
      }
      parent.reserve(bytes, overdraftBytes);
    }
    reservedBytes += bytes;
  }

  public final synchronized void refund(long bytes) {
    reservedBytes -= bytes;
    if (parent != null) {
      parent.refund(bytes);
    }
  }

  /** Counts memory that is in use already against the root, and returns what refunds it. */
  public final Runnable overdraw(long bytes) {
    root().reserve(bytes, Long.MAX_VALUE);
    return () -> root().refund(bytes);
  }

  private MemoryBudget root() {
    return parent == null ? this : parent;
  }

  final boolean sharesRootWith(MemoryBudget other) {
    return root().equals(other.root());
  }

  /** Returns whether {@code bytes} would fit if every other child of the root held nothing. */
  final boolean fitsIfOthersFree(long bytes) {
    return bytes <= root().limitBytes && (parent == null || bytes <= limitBytes - reservedBytes());
  }

  /** Returns whether this budget and its root both have room for {@code bytes}. */
  public final boolean fitsNow(long bytes) {
    return bytes <= limitBytes - reservedBytes() && (parent == null || parent.fitsNow(bytes));
  }

  /** Returns whether this budget and its root are both at least half free. */
  public final boolean isHalfFree() {
    return reservedBytes() <= limitBytes / 2 && (parent == null || parent.isHalfFree());
  }

  /** Returns the refusal of {@code bytes}, which is unsigned. */
  public final synchronized NoRoomException noRoom(long bytes) {
    long free = Math.max(0, limitBytes - reservedBytes);
    return new NoRoomException(
        "'"
            + name
            + "' has no room: "
            + Long.toUnsignedString(bytes)
            + " bytes wanted, "
            + free
            + " free of "
            + limitBytes);
  }

  public final synchronized <T extends TrackedMemory> T track(T allocation) {
    if (parent != null && !listedByParent) {
      listedByParent = true;
      parent.adopt(this);
    }
    allocation.number = allocations.getPlain() + 1;
    allocations.setRelease(allocation.number);
    allocation.older = newest;
    if (newest != null) {
      newest.newer = allocation;
    }
    newest = allocation;
    return allocation;
  }

  public final synchronized void untrack(TrackedMemory allocation) {
    if (allocation.older != null) {
      allocation.older.newer = allocation.newer;
    }
    if (allocation.newer != null) {
      allocation.newer.older = allocation.older;
    } else {
      newest = allocation.older;
    }
    allocation.older = null;
    allocation.newer = null;
    frees.setRelease(frees.getPlain() + 1);
    leaveParentIfDone();
  }

  private synchronized void adopt(MemoryBudget child) {
    children.add(child);
  }

  private void leaveParentIfDone() {
    if (closed && newest == null && parent != null && listedByParent) {
      listedByParent = false;
      synchronized (parent) {
        parent.children.remove(this);
        parent.allocationsOfFormerChildren += allocations.getPlain() - countedByParent;
        countedByParent = allocations.getPlain();
      }
    }
  }

  public final long limitBytes() {
    return limitBytes;
  }

  public synchronized long reservedBytes() {
    return reservedBytes;
  }

  public synchronized long liveCount() {
    return ownLiveCount() + children.stream().mapToLong(MemoryBudget::ownLiveCount).sum();
  }

  private long ownLiveCount() {
    long freed = frees.getAcquire();
    return allocations.getAcquire() - freed;
  }

  public synchronized long allocationCount() {
    return allocations.getPlain()
        + allocationsOfFormerChildren
        + children.stream()
            .mapToLong(child -> child.allocations.getAcquire() - child.countedByParent)
            .sum();
  }

  public final boolean isClosed() {
    return closed;
  }

  /** Ends allocation, for an owner whose allocations are meant to outlive it. */
  public synchronized void shutDown() {
    closed = true;
    leaveParentIfDone();
  }

  /** Throws {@link IllegalStateException}, naming what is live, if anything is. */
  public final synchronized void requireNoLeak() {
    long liveCount = liveCount();
    if (liveCount > 0 || reservedBytes > 0) {
      StringJoiner leaks =
          new StringJoiner(", ").setEmptyValue(reservedBytes + " bytes held through connections");
      TrackedMemory leak = newest;
      for (int i = 0; leak != null && i < LEAKS_NAMED; i++, leak = leak.older) {
        leaks.add("number " + leak.number + " of " + leak.byteSize() + " bytes");
      }
      throw new IllegalStateException(
          "allocator '"
              + name
              + "' closed with "
              + liveCount
              + " live: "
              + leaks
              + (leak == null ? "" : ", ..."));
    }
  }

  @Override
  public final synchronized String toString() {
    return "Allocator[" + name + ", " + liveCount() + " live, " + reservedBytes + " bytes]";
  }
}
