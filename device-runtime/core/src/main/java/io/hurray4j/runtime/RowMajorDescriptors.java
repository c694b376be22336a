package io.hurray4j.runtime;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;

/**
 * Caches recent row-major descriptors. Building one encodes and validates it, which costs more than
 * making the rest of a small tensor. Usable from any thread.
 */
final class RowMajorDescriptors {
  private record Key(ElementType type, Shape shape, BufferHandle handle) {}

  private record Entry(Key key, TensorDescriptor descriptor) {}

  private static final int SLOT_BITS = 8;
  private static final AtomicReferenceArray<Entry> SLOTS =
      new AtomicReferenceArray<>(1 << SLOT_BITS);

  private RowMajorDescriptors() {}

  static TensorDescriptor of(ElementType type, Shape shape, BufferHandle handle) {
    Key key = new Key(type, shape, handle);
    int slot = (key.hashCode() * 0x9E3779B9) >>> (Integer.SIZE - SLOT_BITS);
    Entry entry = SLOTS.getAcquire(slot);
    if (entry == null || !entry.key.equals(key)) {
      entry =
          new Entry(key, TensorDescriptor.builder(type, shape).buffers(List.of(handle)).build());
      SLOTS.setRelease(slot, entry);
    }
    return entry.descriptor;
  }
}
