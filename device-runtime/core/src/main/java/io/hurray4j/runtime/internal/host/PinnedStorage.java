package io.hurray4j.runtime.internal.host;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.internal.linux.Mappings;
import io.hurray4j.runtime.internal.linux.SystemCallException;
import java.lang.foreign.MemorySegment;

/** Page-locked host memory: the CPU's {@code host_pinned} class. */
public final class PinnedStorage extends Allocation {
  private final long reserved;

  private PinnedStorage(
      AbstractAllocator allocator, MemorySegment pages, long byteSize, long alignment) {
    super(allocator, pages.asSlice(0, byteSize), alignment);
    this.reserved = pages.byteSize();
  }

  /** Returns zeroed, locked pages that count against {@code allocator}. */
  public static Storage allocate(AbstractAllocator allocator, long byteSize, long alignment) {
    long aligned =
        Math.max(allocator.checkRequest(byteSize, alignment), BufferHandle.PAGE_ALIGNMENT);
    if (byteSize == 0) {
      return allocator.track(new Empty(allocator, aligned, MemoryClass.HOST_PINNED));
    }
    return lock(allocator, byteSize, aligned);
  }

  private static Storage lock(AbstractAllocator allocator, long byteSize, long aligned) {
    try {
      return lockOnce(allocator, byteSize, aligned);
    } catch (NoRoomException full) {
      return allocator.afterReclaiming(
          full, byteSize, () -> lockOnce(allocator, byteSize, aligned));
    }
  }

  private static Storage lockOnce(AbstractAllocator allocator, long byteSize, long aligned) {
    long length = Mappings.wholePages(byteSize);
    allocator.reserve(length);
    try {
      return allocator.track(
          new PinnedStorage(allocator, Mappings.mapLocked(length), byteSize, aligned));
    } catch (SystemCallException e) {
      allocator.refund(length);
      throw new NoRoomException("could not lock " + length + " bytes (see ulimit -l)", e);
    }
  }

  @Override
  protected MemoryClass memoryClass() {
    return MemoryClass.HOST_PINNED;
  }

  @Override
  protected Storage allocateTwin() {
    return lock(allocator.forCopies(), byteSize(), alignment());
  }

  @Override
  protected String kind() {
    return "page-locked memory";
  }

  @Override
  protected void giveBack() {
    Mappings.unmap(memory(AccessPolicy.ZERO_COPY));
    allocator.refund(reserved);
  }
}
