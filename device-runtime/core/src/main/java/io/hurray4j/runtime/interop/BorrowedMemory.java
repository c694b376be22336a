package io.hurray4j.runtime.interop;

import io.hurray4j.runtime.internal.host.AbstractAllocator;
import io.hurray4j.runtime.internal.host.ImportedStorage;

/** Base class of memory that a peer lends. It is only ever read: a write copies it. */
public abstract class BorrowedMemory extends ImportedStorage {
  /** Memory whose copy for a write counts against {@code copies}. */
  protected BorrowedMemory(long byteSize, long alignment, MemoryQuota copies) {
    super(byteSize, alignment, "a peer's memory", (AbstractAllocator) copies.allocator());
  }

  /** Gives the memory back. It runs once, on the thread that released the last reference. */
  @Override
  protected abstract void free();
}
