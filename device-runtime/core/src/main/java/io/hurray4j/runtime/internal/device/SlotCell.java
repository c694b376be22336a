package io.hurray4j.runtime.internal.device;

import io.hurray4j.codec.ElementType;
import io.hurray4j.runtime.internal.ownership.RefCounted;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The state that a slot's holders share: 8 bytes on the device that hold an address, and the buffer
 * at that address.
 */
final class SlotCell extends RefCounted {
  /** What a graph's views need of any buffer that is placed. */
  record Need(long byteSize, int alignment) {
    Need and(Need other) {
      return new Need(Math.max(byteSize, other.byteSize), Math.max(alignment, other.alignment));
    }

    @Nullable String whyNotMetBy(DefaultDeviceBuffer buffer) {
      return buffer.byteSize() >= byteSize && buffer.alignment() >= alignment
          ? null
          : "the views need "
              + byteSize
              + " bytes aligned to "
              + alignment
              + "; the buffer has "
              + buffer.byteSize()
              + " aligned to "
              + buffer.alignment();
    }
  }

  private final Slots slots;
  private final DefaultDeviceBuffer word;
  private final long address;
  private final boolean isForeign;
  // Guarded by slots.
  private final List<Need> needs = new ArrayList<>();
  private volatile @Nullable DefaultDeviceBuffer placed;

  SlotCell(Slots slots, DefaultDeviceBuffer word, boolean isForeign) {
    this.slots = slots;
    this.word = word;
    this.address = word.address();
    this.isForeign = isForeign;
  }

  Slots slots() {
    return slots;
  }

  DefaultDeviceBuffer word() {
    return word;
  }

  long address() {
    return address;
  }

  List<Need> needs() {
    return needs;
  }

  void place(DefaultDeviceBuffer buffer) {
    slots.context().requireSameDevice(buffer.context(), "buffer");
    try (DefaultDeviceBuffer next = buffer.share()) {
      next.allocation().peek().makePrivate(); // Any kernel that reads the slot may write there.
      long data = next.address();
      next.allocation().peek().giveAddress();
      synchronized (slots) {
        for (Need need : needs) {
          String why = need.whyNotMetBy(next);
          if (why != null) {
            throw new IllegalArgumentException(why);
          }
        }
        next.allocation().peek().orderAfterPreparation(word.stream());
        word.fill(data);
        word.markPrepared();
        letGo();
        placed = next.share();
      }
    }
  }

  /**
   * Returns the placed buffer, or null in a foreign slot that we cannot vouch for. Needs the lock.
   */
  @Nullable DefaultDeviceBuffer require(Need need) {
    DefaultDeviceBuffer buffer = placed;
    String why = buffer != null ? need.whyNotMetBy(buffer) : isForeign ? null : "the slot is empty";
    if (why != null) {
      throw new IllegalStateException(why);
    }
    return buffer;
  }

  /** Reads the slot on the device, and returns the bytes that it points to. */
  DefaultDeviceBuffer read(Need need) {
    synchronized (slots) {
      DefaultDeviceBuffer buffer = require(need);
      long data = word.getLong(0);
      if (buffer != null && data == buffer.address()) {
        return buffer.share();
      }
      if (!isForeign) {
        throw new IllegalStateException(
            "the slot holds 0x" + Long.toHexString(data) + ", which was not placed in it");
      }
      return slots
          .context()
          .unsafeAdopt(data, ElementType.UINT8, need.byteSize, slots.cellClass(), () -> {});
    }
  }

  private void letGo() {
    DefaultDeviceBuffer buffer = placed;
    if (buffer != null) {
      buffer.close();
    }
  }

  @Override
  protected void free() {
    slots.forget(this);
    letGo();
    word.close();
  }
}
