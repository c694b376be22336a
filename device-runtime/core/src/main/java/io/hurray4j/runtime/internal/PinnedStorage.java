package io.hurray4j.runtime.internal;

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

  private PinnedStorage(Ledger ledger, MemorySegment pages, long byteSize, long alignment) {
    super(ledger, pages.asSlice(0, byteSize), alignment);
    this.reserved = pages.byteSize();
  }

  /** Returns zeroed, locked pages that count against {@code ledger}. */
  public static Storage allocate(Ledger ledger, long byteSize, long alignment) {
    long aligned = Math.max(ledger.checkRequest(byteSize, alignment), BufferHandle.PAGE_ALIGNMENT);
    if (byteSize == 0) {
      return ledger.track(new Empty(ledger, aligned, MemoryClass.HOST_PINNED));
    }
    return lock(ledger, byteSize, aligned);
  }

  private static Storage lock(Ledger ledger, long byteSize, long aligned) {
    long length = Mappings.wholePages(byteSize);
    ledger.reserve(length);
    try {
      return ledger.track(new PinnedStorage(ledger, Mappings.mapLocked(length), byteSize, aligned));
    } catch (SystemCallException e) {
      ledger.refund(length);
      throw new NoRoomException("could not lock " + length + " bytes (see ulimit -l)", e);
    }
  }

  @Override
  MemoryClass memoryClass() {
    return MemoryClass.HOST_PINNED;
  }

  @Override
  Storage allocateTwin() {
    return lock(ledger.forCopies(), byteSize(), alignment());
  }

  @Override
  String kind() {
    return "page-locked memory";
  }

  @Override
  void giveBack() {
    Mappings.unmap(memory(AccessPolicy.ZERO_COPY));
    ledger.refund(reserved);
  }
}
