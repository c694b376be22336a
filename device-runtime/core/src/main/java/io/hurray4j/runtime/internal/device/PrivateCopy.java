package io.hurray4j.runtime.internal.device;

import io.hurray4j.runtime.spi.Queue;
import org.jspecify.annotations.Nullable;

/** Copy-on-write for a buffer that a peer lent: the memory that replaces it at its first write. */
final class PrivateCopy {
  private volatile @Nullable DeviceAllocation copy;

  @Nullable DeviceAllocation get() {
    return copy;
  }

  // Aliases on any stream may read the copy next, so it is complete before it is published. Nothing
  // has written the original, so it has a queue of its own, and waits for no other work.
  synchronized void make(DeviceAllocation lent) {
    if (copy != null) {
      return;
    }
    DevicePool pool = lent.owner();
    DeviceAllocation fresh = pool.allocate(lent.memoryClass(), lent.byteSize(), lent.alignment());
    try {
      Queue queue = pool.context().driver().newQueue();
      try {
        lent.location().copy(queue, fresh.location(), lent.byteSize());
        queue.synchronize();
      } finally {
        queue.close();
      }
    } catch (RuntimeException | Error failure) {
      fresh.release();
      throw failure;
    }
    copy = fresh;
  }

  void release() {
    DeviceAllocation made = copy;
    if (made != null) {
      made.release();
    }
  }
}
