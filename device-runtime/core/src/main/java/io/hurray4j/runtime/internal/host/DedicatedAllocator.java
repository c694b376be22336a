package io.hurray4j.runtime.internal.host;

import io.hurray4j.codec.BufferHandle;

/** Gives each allocation a segment of its own, which is never reused. */
public final class DedicatedAllocator extends AbstractAllocator {
  public DedicatedAllocator(String name, long limitBytes) {
    super(name, limitBytes, null);
    SharedSegment.requireAvailable();
  }

  @Override
  long leastAlignment() {
    return BufferHandle.PAGE_ALIGNMENT;
  }

  @Override
  Allocation allocateMemory(long byteSize, long alignment, boolean zeroed) {
    SharedSegment segment = SharedSegment.create(this, byteSize);
    return track(
        new SharedStorage(
            this, segment, segment.memory().asSlice(0, byteSize), alignment, segment::destroy));
  }
}
