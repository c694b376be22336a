package io.hurray4j.runtime.interop;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.internal.device.DefaultDeviceQuota;

/**
 * The device memory that one connection receives, within a context's limit: buffers of our own, and
 * the peer's segments. Usable from any thread.
 */
public interface DeviceQuota {
  static DeviceQuota within(DeviceContext context, long limitBytes) {
    return new DefaultDeviceQuota(context, limitBytes);
  }

  /** A peer's segment, mapped. */
  interface Mapping {
    /**
     * Returns a range that the caller has checked, as {@code uint8} on the context's stream.
     *
     * @param onRelease runs on any thread, once the buffer has closed and all work on it has run
     */
    DeviceBuffer borrow(long offset, BufferHandle handle, Runnable onRelease);

    /** Unmaps it, without blocking. Every buffer in it has been released. */
    void unmap();
  }

  DeviceContext context();

  /** Returns uninitialized bytes of which {@code handle} is true. It may block. */
  DeviceBuffer allocate(BufferHandle handle);

  /** Counts {@code bytes} until they are refunded, if there is room now. It never blocks. */
  boolean tryReserve(long bytes);

  /** As {@link #tryReserve}, but it frees idle memory first, or throws {@link NoRoomException}. */
  void reserve(long bytes);

  void refund(long bytes);

  /**
   * Maps a segment, which is counted separately. It blocks.
   *
   * @param descriptor untrusted, as is the size; it stays the caller's to close
   */
  Mapping map(int descriptor, MemoryClass memoryClass, long byteSize, boolean writable);
}
