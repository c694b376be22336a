package io.hurray4j.runtime;

import io.hurray4j.runtime.internal.device.DefaultDeviceStream;

/**
 * Runs work in order, beside the host and other streams. Usable from any thread. An error in
 * enqueued work is thrown, as a {@link DeviceException}, by the next wait. Enqueuing blocks only
 * while 4,096 operations are pending, or where the driver does.
 */
public sealed interface DeviceStream extends AutoCloseable permits DefaultDeviceStream {
  /** Returns the context that made it. */
  DeviceContext context();

  /** Returns an event that is done when all work enqueued so far is. The caller closes it. */
  DeviceEvent record();

  /**
   * Makes later work wait for {@code event}, which may close at once. This blocks only for an event
   * of another device.
   */
  void waitFor(DeviceEvent event);

  /**
   * Takes a buffer from its producer, and keeps the consumer's side of its sync mode. The result's
   * work runs on this stream. The caller closes both.
   *
   * @throws IllegalArgumentException if it is on another device, or was exported to another stream
   */
  DeviceBuffer accept(ExportedBuffer exported);

  /**
   * Returns the {@code CUstream}, for your own kernels and other libraries. It is valid until this
   * closes. Work that you enqueue on it counts as the stream's: a tensor is sent after it, and a
   * buffer on this stream whose address you took is not reused or released until it has run. Do not
   * capture a graph on it.
   *
   * @throws DeviceUnavailableException on a device other than CUDA
   */
  long unsafeHandle();

  /** Waits for all work enqueued so far. */
  void synchronize();

  /** Waits for its work, and destroys it. On a context's own stream it does nothing. */
  @Override
  void close();
}
