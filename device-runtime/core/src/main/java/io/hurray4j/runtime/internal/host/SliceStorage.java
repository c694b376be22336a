package io.hurray4j.runtime.internal.host;

import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.interop.Segment;
import io.hurray4j.runtime.interop.SharedRange;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Part of other storage, all of which it keeps alive. It is only ever read. */
final class SliceStorage extends ImportedStorage {
  private record Range(Segment segment, long offset) implements SharedRange {}

  private final Storage whole;
  private final long offset;
  private final MemorySegment memory;

  /** Takes over one reference to {@code whole}, unless it throws. */
  SliceStorage(Storage whole, long offset, long byteSize) {
    super(byteSize, Long.lowestOneBit(offset | whole.alignment()), "a slice", copiesOf(whole));
    this.whole = whole;
    this.offset = offset;
    this.memory = whole.memory(AccessPolicy.ALLOW_COPY).asSlice(offset, byteSize);
  }

  private static AbstractAllocator copiesOf(Storage whole) {
    return switch (whole) {
      case Allocation allocation -> allocation.allocator;
      case ImportedStorage imported -> imported.copies();
      default -> HostAllocator.GLOBAL;
    };
  }

  @Override
  public MemorySegment memory(AccessPolicy policy) {
    return memory;
  }

  // A dedicated segment may go to any peer, which could then read the rest of the whole.
  @Override
  public @Nullable SharedRange sharedRange() {
    SharedRange range = whole.sharedRange();
    return range == null || range.segment().sharing() == Segment.Sharing.DEDICATED
        ? null
        : new Range(range.segment(), range.offset() + offset);
  }

  @Override
  protected void free() {
    if (isSharedForGood()) {
      whole.markSharedForGood();
    }
    whole.release();
  }
}
