package io.hurray4j.runtime.interop;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.internal.device.DefaultDeviceSharing;
import org.jspecify.annotations.Nullable;

/**
 * Device memory in segments that other processes can map: one connection's pool, or one store's. It
 * counts against the context that it was made from. Usable from any thread.
 */
public interface DeviceSharing {
  /** Returns why a context's device shares no memory between processes, or null if it does. */
  static @Nullable String whyCannotShare(DeviceContext context) {
    return DefaultDeviceSharing.whyCannotShare(context);
  }

  /** Returns whether a device that shares memory could hold a buffer like this in a segment. */
  static boolean isShareable(BufferHandle handle) {
    return DefaultDeviceSharing.isShareable(handle);
  }

  /** Returns the context that the application opened, of which {@code context} may be a pool. */
  static DeviceContext rootOf(DeviceContext context) {
    return DefaultDeviceSharing.rootOf(context);
  }

  /** Returns whether a tensor is in device segments, so that closing it waits for no driver. */
  static boolean closesAtOnce(Tensor tensor) {
    return DefaultDeviceSharing.closesAtOnce(tensor);
  }

  /** Returns the pool for one peer, whose segments are {@link Segment.Sharing#POOLED}. */
  static DeviceSharing forPeer(DeviceContext parent, long limitBytes, int maxSegments) {
    return new DefaultDeviceSharing(parent, "connection's", limitBytes, maxSegments, null);
  }

  /**
   * Returns a store's pool, whose segments are {@link Segment.Sharing#PACKED}.
   *
   * @param store the store's host allocator, which its segments give as their owner
   */
  static DeviceSharing forStore(DeviceContext parent, Allocator store) {
    return new DefaultDeviceSharing(
        parent, "store's", parent.limitBytes(), Integer.MAX_VALUE, store);
  }

  /**
   * Returns where to allocate. Closing it closes the pool, and its buffers outlive that. A peer's
   * then allocates from its parent.
   */
  DeviceContext context();

  /**
   * Returns uninitialized bytes for a {@linkplain #isShareable shareable} handle. It may block.
   *
   * @param followingBytes the size of the buffers that will be asked for next and freed with it
   */
  DeviceBuffer allocateInGroup(BufferHandle handle, long followingBytes);

  /** Returns whether a segment is one of this pool's. */
  boolean owns(Segment segment);

  /** Returns whether a buffer lies in one of this pool's segments. */
  boolean owns(DeviceBuffer buffer);

  /**
   * Makes all of a buffer's allocation read-only, after the work that is enqueued on its stream.
   */
  void seal(DeviceBuffer buffer);
}
