package io.hurray4j.runtime.internal.device;

import io.hurray4j.codec.ElementType;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.StableSlot;
import io.hurray4j.runtime.StableView;
import io.hurray4j.runtime.internal.ownership.Reference;

/** Implements {@link StableSlot} as one reference to a {@link SlotCell}. */
public final class DefaultStableSlot implements StableSlot {
  private final Reference<SlotCell> cell;

  DefaultStableSlot(SlotCell cell) {
    this.cell = new Reference<>(cell, "slot");
  }

  Reference<SlotCell> cell() {
    return cell;
  }

  @Override
  public void place(DeviceBuffer buffer) {
    cell.use(held -> held.place((DefaultDeviceBuffer) buffer));
  }

  @Override
  public StableView view(ElementType elementType, long length) {
    cell.peek();
    if (Scalars.byteSize(elementType, length) == Long.MAX_VALUE) {
      throw new IllegalArgumentException(
          length + " elements of " + elementType + " are more than any buffer holds");
    }
    return new DefaultStableView(this, elementType, 0, 1, length, length);
  }

  @Override
  public long unsafeAddress() {
    return cell.apply(held -> held.word().unsafeAddress());
  }

  @Override
  public void close() {
    cell.close();
  }

  @Override
  public String toString() {
    return cell.isClosed() ? "StableSlot[closed]" : "StableSlot[open]";
  }
}
