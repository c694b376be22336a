package io.hurray4j.runtime.interop;

import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.internal.device.DefaultDeviceCopier;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Copies on a queue of its own, so that a transfer neither waits for the application's streams nor
 * holds them up. Every call blocks, and threads take turns. Sources are ready, and targets are new:
 * no other work is pending on either.
 */
public interface DeviceCopier extends AutoCloseable {
  static DeviceCopier on(DeviceContext context) {
    return new DefaultDeviceCopier(context);
  }

  /**
   * Returns host memory that the device reads and writes directly, or null if it has no such memory
   * or no room for it. The caller has its one reference.
   *
   * @param closer runs its freeing, which may wait for the driver
   */
  @Nullable HostMemory tryAllocatePinned(long byteSize, Executor closer);

  /** Fills {@code target}, which is native memory, from {@code offset} in the source. */
  void download(DeviceLoan source, long offset, MemorySegment target);

  /** Copies {@code source}, which is native memory, to {@code offset} in the target. */
  void upload(MemorySegment source, DeviceBuffer target, long offset);

  /** Waits for the source to be ready, and copies all of it. */
  void copy(DeviceLoan source, DeviceBuffer target);

  @Override
  void close();
}
