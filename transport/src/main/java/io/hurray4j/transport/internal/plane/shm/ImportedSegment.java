package io.hurray4j.transport.internal.plane.shm;

import io.hurray4j.runtime.internal.host.AbstractAllocator;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.internal.linux.Mappings;
import io.hurray4j.runtime.internal.linux.Memfd;
import io.hurray4j.runtime.internal.linux.SystemCallException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A segment that the peer sent. It is mapped when a buffer in it is needed, and may be unmapped
 * again while none is held. Only the session's thread maps it; any may do the rest.
 */
public final class ImportedSegment {
  private final AbstractAllocator budget;
  private final AtomicInteger mappings;
  private int descriptor;
  private long byteSize = -1;
  private @Nullable MemorySegment memory;
  private int holders;
  private boolean retired;
  private boolean passedOn;

  /** Takes over {@code descriptor}, and counts itself in {@code mappings} while it is mapped. */
  ImportedSegment(int descriptor, AbstractAllocator budget, AtomicInteger mappings) {
    this.descriptor = descriptor;
    this.budget = budget;
    this.mappings = mappings;
  }

  /** Returns the size, once it is certain that reading a mapping cannot fault. */
  synchronized long sealedSize() throws IOException {
    if (byteSize < 0) {
      byteSize = Memfd.sealedSize(descriptor);
    }
    return byteSize;
  }

  /** Returns the descriptor, which for a dedicated segment is open while a buffer is held. */
  synchronized int descriptor() {
    return descriptor;
  }

  /** Returns the memory with one more holder, or null if it is not mapped. */
  synchronized @Nullable MemorySegment acquire() {
    holders += memory == null ? 0 : 1;
    return memory;
  }

  /** Maps it, with one holder. Its whole pages have been reserved in the budget. */
  synchronized MemorySegment map() throws SystemCallException {
    memory = Mappings.mapShared(descriptor, byteSize, false);
    mappings.incrementAndGet();
    holders = 1;
    return memory;
  }

  synchronized void release() {
    holders--;
    dispose();
  }

  /**
   * Notes that it will not be named again. A dedicated one keeps its descriptor to be passed on.
   */
  synchronized void retire(boolean dedicated) {
    retired = true;
    passedOn = dedicated;
    dispose();
  }

  synchronized void unmapIfIdle() {
    if (holders == 0 && memory != null) {
      Mappings.unmap(memory);
      memory = null;
      mappings.decrementAndGet();
      budget.refund(Mappings.wholePages(byteSize));
    }
  }

  private void dispose() {
    if (retired) {
      if (descriptor >= 0 && (holders == 0 || !passedOn)) {
        Libc.close(descriptor);
        descriptor = -1;
      }
      unmapIfIdle();
    }
  }
}
