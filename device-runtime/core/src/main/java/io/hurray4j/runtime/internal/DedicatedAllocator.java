package io.hurray4j.runtime.internal;

import io.hurray4j.codec.BufferHandle;

/** Gives each allocation a segment of its own, which is never reused. */
public final class DedicatedAllocator extends Ledger {
  public DedicatedAllocator(String name, long limitBytes) {
    super(name, limitBytes, null);
    Segment.requireAvailable();
  }

  @Override
  long leastAlignment() {
    return BufferHandle.PAGE_ALIGNMENT;
  }

  @Override
  Allocation allocateMemory(long byteSize, long alignment, boolean zeroed) {
    Segment segment = Segment.create(this, byteSize);
    return track(
        new SharedStorage(
            this, segment, segment.memory().asSlice(0, byteSize), alignment, segment::destroy));
  }
}
