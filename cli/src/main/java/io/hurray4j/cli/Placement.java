package io.hurray4j.cli;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.runtime.Allocator;
import org.jspecify.annotations.Nullable;

/**
 * Where {@code send} puts buffers: where {@code --device} and {@code --class} say, or their
 * handles.
 */
record Placement(@Nullable DeviceTag device, @Nullable MemoryClass memoryClass) {
  /** Returns the handle of a buffer that we have read into memory, and so have finished writing. */
  BufferHandle apply(BufferHandle handle) {
    if (device == null && memoryClass == null) {
      return handle;
    }
    DeviceTag target = device != null ? device : handle.deviceTag();
    // A class means something only on its own device.
    MemoryClass kept =
        target.equals(handle.deviceTag()) ? handle.memoryClass() : MemoryClass.STANDARD;
    return BufferHandle.of(
        handle.byteSize(),
        Math.clamp(handle.alignment(), BufferHandle.PAGE_ALIGNMENT, Allocator.MAX_ALIGNMENT),
        target,
        SyncMode.PRODUCER_SYNCED,
        memoryClass != null ? memoryClass : kept);
  }
}
