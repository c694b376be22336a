package io.hurray4j.runtime.internal.host;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A range of a segment, which a peer can map in place. */
public final class SharedStorage extends Allocation {
  private final SharedSegment segment;
  private final long offset;
  private final Runnable onFree;

  SharedStorage(
      AbstractAllocator allocator,
      SharedSegment segment,
      MemorySegment range,
      long alignment,
      Runnable onFree) {
    super(allocator, range, alignment);
    this.segment = segment;
    this.offset = range.address() - segment.memory().address();
    this.onFree = onFree;
  }

  public SharedSegment segment() {
    return segment;
  }

  public long offset() {
    return offset;
  }

  /** Returns the pool whose peer alone may see the segment, or null for a dedicated segment. */
  public @Nullable SegmentPool pool() {
    return allocator instanceof SegmentPool pool ? pool : null;
  }

  @Override
  public SharedStorage asShared() {
    return this;
  }

  @Override
  protected String kind() {
    return pool() == null ? "a dedicated segment" : "a pooled segment";
  }

  // One lock for both the recycling and the list.
  @Override
  protected void free() {
    synchronized (allocator) {
      super.free();
    }
  }

  @Override
  protected void giveBack() {
    onFree.run();
  }
}
