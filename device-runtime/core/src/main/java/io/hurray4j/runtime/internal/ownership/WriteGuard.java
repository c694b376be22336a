package io.hurray4j.runtime.internal.ownership;

import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Keeps writes off the ranges of one allocation that a peer may be reading, in memory that has no
 * copy-on-write. Usable from any thread.
 */
public final class WriteGuard {
  // A release that the peer has sent may still be on its way.
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Set<Frozen> ranges = new HashSet<>();

  /** A range that cannot be written until it thaws. */
  public final class Frozen {
    private final long start;
    private final long end;
    private volatile boolean forGood;

    private Frozen(long start, long end) {
      this.start = start;
      this.end = end;
    }

    /** Makes {@link #thaw} do nothing, for a reader that can no longer be heard from. */
    public void keepForGood() {
      forGood = true;
    }

    public void thaw() {
      synchronized (WriteGuard.this) {
        if (!forGood) {
          ranges.remove(this);
        }
        WriteGuard.this.notifyAll();
      }
    }
  }

  public synchronized Frozen freeze(long offset, long byteSize) {
    Frozen range = new Frozen(offset, offset + byteSize);
    ranges.add(range);
    return range;
  }

  /** Throws {@link IllegalStateException} if a range is frozen, and does not thaw in a moment. */
  public synchronized void requireWritable(long offset, long byteSize, boolean mayWait) {
    long deadline = System.nanoTime() + (mayWait ? PATIENCE_NANOS : 0);
    while (isFrozen(offset, offset + byteSize)) {
      long left = deadline - System.nanoTime();
      if (left <= 0 || !await(left)) {
        throw new IllegalStateException(
            "the buffer is being sent, or a peer still holds it; write to a new one");
      }
    }
  }

  private boolean isFrozen(long start, long end) {
    boolean frozen = false;
    for (Frozen range : ranges) {
      if (Math.max(start, range.start) < Math.min(end, range.end)) {
        if (range.forGood) {
          throw new IllegalStateException(
              "a peer held the buffer when its connection ended; write to a new one");
        }
        frozen = true;
      }
    }
    return frozen;
  }

  private boolean await(long nanos) {
    try {
      TimeUnit.NANOSECONDS.timedWait(this, nanos);
      return true;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }
}
