package io.hurray4j.runtime.interop;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.internal.device.DefaultDeviceLoan;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A device buffer that is being sent or is lent, held by reference count. A device has no
 * copy-on-write, so until the last reference goes the runtime enqueues no write to it. Usable from
 * any thread, and no call blocks on the device.
 */
public interface DeviceLoan extends Lendable {
  /**
   * Returns a loan of a buffer that is not empty, with one reference.
   *
   * @param closer runs what may wait for the driver, once the last reference has gone
   */
  static DeviceLoan of(DeviceBuffer buffer, Executor closer) {
    return new DefaultDeviceLoan(buffer, closer, false);
  }

  /**
   * As {@link #of}, for a thread that may block. It polls pending work for a tenth of a
   * millisecond, so that after short work the loan is ready, and what the work held is released,
   * with no second thread.
   */
  static DeviceLoan polling(DeviceBuffer buffer, Executor closer) {
    return new DefaultDeviceLoan(buffer, closer, true);
  }

  /** Completes, on any thread, when the work that was pending on it at the start has run. */
  CompletableFuture<Void> whenReady();

  /** Returns the {@linkplain DeviceSharing#rootOf root} of the buffer's context. */
  DeviceContext context();

  /** Returns the buffer's own handle, with its real alignment. */
  BufferHandle handle();

  /** Returns where a peer could map it, or null if it is not in a segment of this process. */
  @Nullable SharedRange sharedRange();

  /** Returns the size of the segment of {@link #sharedRange}. */
  long segmentBytes();

  /** Adds a reference. The caller must hold one already. */
  DeviceLoan retain();

  void release();
}
