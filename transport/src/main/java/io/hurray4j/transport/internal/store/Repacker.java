package io.hurray4j.transport.internal.store;

import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.interop.PackedSegments;
import io.hurray4j.runtime.interop.Segment;
import io.hurray4j.transport.internal.connection.Composites;
import io.hurray4j.transport.internal.connection.Workers;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

/**
 * Gives a store's memory back. A sealed segment cannot free the pages of a replaced tensor, so the
 * tensors that remain in it are moved, and then the segment goes as a whole.
 */
final class Repacker {
  private final Object storeLock;
  private final StoreMemory memory;
  private final AtomicBoolean scheduled = new AtomicBoolean();

  Repacker(Object storeLock, StoreMemory memory) {
    this.storeLock = storeLock;
    this.memory = memory;
  }

  /** Repacks on a worker if much memory is dead. The caller holds the store's lock. */
  void tidySoon() {
    if (memory.isWasteful() && !scheduled.getAndSet(true)) {
      Workers.copy(
          () -> {
            try {
              repackUntil(() -> !memory.isWasteful());
            } finally {
              scheduled.set(false);
            }
          });
    }
  }

  /**
   * Empties segments until {@code enough}, which is asked under the store's lock, or until no more
   * can be. It copies, so it blocks. The caller must not hold that lock.
   */
  synchronized void repackUntil(BooleanSupplier enough) {
    for (PackedSegments.Usage usage : memory.worthEmptying()) {
      List<StoredTensor> tensors;
      synchronized (storeLock) {
        if (enough.getAsBoolean()) {
          return;
        }
        tensors = memory.beginEmptying(usage);
      }
      tensors.forEach(stored -> move(stored, usage.segment()));
    }
  }

  private void move(StoredTensor stored, Segment from) {
    CopyBatch copies = new CopyBatch();
    List<Tensor> sources = List.of();
    List<Tensor> unused = List.of();
    try {
      synchronized (storeLock) {
        if (!stored.isCurrent) {
          return;
        }
        sources = Composites.share(stored.parts);
        unused = copies.rebuild(sources, bytes -> memory.targetToLeave(from, bytes));
      }
      copies.run();
      synchronized (storeLock) {
        if (stored.isCurrent) {
          List<Tensor> moved = unused;
          unused = memory.remove(stored);
          stored.parts = moved;
          memory.add(stored);
        }
      }
    } finally {
      Workers.close(sources);
      Workers.close(unused);
    }
  }
}
