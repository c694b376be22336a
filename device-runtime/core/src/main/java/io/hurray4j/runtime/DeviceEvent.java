package io.hurray4j.runtime;

import io.hurray4j.runtime.internal.device.DefaultDeviceEvent;

/** A point in a stream. Usable from any thread; whoever records it closes it, done or not. */
public sealed interface DeviceEvent extends AutoCloseable permits DefaultDeviceEvent {
  /** Returns whether the work before it has run, without blocking. */
  boolean isDone();

  /** Waits for the work before it, and throws if that failed. */
  void synchronize();

  @Override
  void close();
}
