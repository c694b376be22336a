package io.hurray4j.runtime.internal.device;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.DeviceUnavailableException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The slots of one context. Its lock guards what they hold, and is held while a placement or a
 * replay is enqueued, so that the stream sees them in the order in which they were checked.
 */
final class Slots {
  private final DefaultDeviceContext context;
  private final Map<Long, SlotCell> cells = new ConcurrentHashMap<>();

  Slots(DefaultDeviceContext context) {
    this.context = context;
  }

  DefaultDeviceContext context() {
    return context;
  }

  DefaultStableSlot create() {
    return register(
        (DefaultDeviceBuffer) context.allocate(ElementType.UINT64, 1, cellClass()), false);
  }

  DefaultStableSlot at(long address) {
    SlotCell known = cells.get(address);
    if (known != null && known.tryRetain()) {
      return new DefaultStableSlot(known);
    }
    return register(
        context.unsafeAdopt(address, ElementType.UINT64, 1, cellClass(), () -> {}), true);
  }

  /** Returns the class of the cells, which is also what a foreign slot is taken to point into. */
  MemoryClass cellClass() {
    List<MemoryClass> classes = context.classesWithAddresses();
    if (classes.isEmpty()) {
      throw new DeviceUnavailableException(
          "slots need addresses, and no class of " + context.device() + " has any");
    }
    return classes.getFirst();
  }

  private DefaultStableSlot register(DefaultDeviceBuffer word, boolean isForeign) {
    SlotCell cell = new SlotCell(this, word, isForeign);
    cells.put(cell.address(), cell);
    return new DefaultStableSlot(cell);
  }

  void forget(SlotCell cell) {
    cells.remove(cell.address(), cell);
  }
}
