package io.hurray4j.runtime.internal.host;

import io.hurray4j.runtime.interop.Segment;
import io.hurray4j.runtime.interop.SharedRange;
import java.lang.foreign.MemorySegment;
import java.util.Locale;

/** A range of a segment, which a peer can map in place. */
class SharedStorage extends Allocation implements SharedRange {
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

  @Override
  public final Segment segment() {
    return segment;
  }

  @Override
  public final long offset() {
    return offset;
  }

  @Override
  public final SharedRange sharedRange() {
    return this;
  }

  @Override
  protected final String kind() {
    return "a " + segment.sharing().name().toLowerCase(Locale.ROOT) + " segment";
  }

  // One lock for both the recycling and the list.
  @Override
  protected final void free() {
    synchronized (segment.owner()) {
      super.free();
    }
  }

  @Override
  protected void giveBack() {
    if (isSharedForGood()) {
      segment.isAbandoned = true;
    }
    onFree.run();
  }
}
