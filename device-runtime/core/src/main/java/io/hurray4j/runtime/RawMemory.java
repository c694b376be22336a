package io.hurray4j.runtime;

import io.hurray4j.runtime.internal.device.DeviceAllocation;

/** Device memory that no buffer owns any more. Usable from any thread. Closing it frees it. */
public sealed interface RawMemory extends AutoCloseable permits DeviceAllocation.Taken {
  /** Returns the device address. */
  long address();

  /** Returns the size. */
  long byteSize();

  /** Frees the memory at once, so no work on it may be pending. */
  @Override
  void close();
}
