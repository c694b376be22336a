package io.hurray4j.runtime.internal.host;

import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.NoRoomException;
import java.util.function.Supplier;

/** Allocates from whichever allocator is current, such as the pool of a client's connection. */
@SuppressWarnings("UnsynchronizedOverridesSynchronized") // It has no counts of its own.
public final class FollowingAllocator extends AbstractAllocator {
  private final Supplier<Allocator> current;

  public FollowingAllocator(Supplier<Allocator> current) {
    super("connection", current.get().limitBytes(), null);
    this.current = current;
  }

  @Override
  Allocation allocateMemory(long byteSize, long alignment, boolean zeroed) {
    AbstractAllocator target = target();
    return target.allocateMemory(byteSize, Math.max(alignment, target.leastAlignment()), zeroed);
  }

  @Override
  <T> T afterReclaiming(NoRoomException refusal, long byteSize, Supplier<T> allocation) {
    return target().afterReclaiming(refusal, byteSize, allocation);
  }

  private AbstractAllocator target() {
    return ((AbstractAllocator) current.get()).forCopies();
  }

  @Override
  public long reservedBytes() {
    return current.get().reservedBytes();
  }

  @Override
  public long liveCount() {
    return current.get().liveCount();
  }

  @Override
  public long allocationCount() {
    return current.get().allocationCount();
  }
}
