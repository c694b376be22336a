package io.hurray4j.runtime.interop;

import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.internal.host.AbstractAllocator;
import io.hurray4j.runtime.internal.host.FollowingAllocator;
import io.hurray4j.runtime.internal.host.SegmentPool;
import io.hurray4j.runtime.internal.host.SharedSegment;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The pool of shared memory for one peer. Usable from any thread. */
public final class PeerPool {
  private final SegmentPool pool;

  /** A pool that counts against {@code total} too. */
  public PeerPool(long limitBytes, int maxSegments, Allocator total) {
    pool = new SegmentPool("connection pool", limitBytes, maxSegments, (AbstractAllocator) total);
  }

  /** Returns why this system cannot share memory between processes, or null if it can. */
  public static @Nullable String whyUnavailable() {
    return SharedSegment.whyUnavailable();
  }

  /**
   * Returns an allocator that never closes, and takes each buffer from the one that {@code current}
   * gives then; or from ordinary memory, if that one has closed.
   */
  public static Allocator following(Supplier<Allocator> current) {
    return new FollowingAllocator(current);
  }

  public Allocator allocator() {
    return pool;
  }

  /** Notes that the peer had no room. It pays for whole segments, so ours then fit closely. */
  public void onPeerFull() {
    pool.stopReusingLarger();
  }

  /** From here on no range is reused, and each segment goes when its last buffer does. */
  public void shutDown() {
    pool.shutDown();
  }
}
