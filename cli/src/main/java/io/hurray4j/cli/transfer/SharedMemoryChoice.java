package io.hurray4j.cli.transfer;

import io.hurray4j.codec.Limits;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceRuntime;
import org.jspecify.annotations.Nullable;

/**
 * Chooses memory for tensors that a server will keep. It can pass a dedicated segment on with no
 * copy; but segments are few, so small tensors, and those past half of a peer's limit, get none.
 */
final class SharedMemoryChoice {
  private static final long LEAST_BYTES = 64 << 10;

  private final @Nullable Allocator dedicated;

  SharedMemoryChoice(boolean wanted, long limitBytes) {
    this.dedicated =
        wanted && Allocator.isSharedMemoryAvailable()
            ? Allocator.shared("shared memory", limitBytes)
            : null;
  }

  DeviceRuntime choose(DeviceRuntime ordinary, double byteSize) {
    return dedicated != null
            && byteSize >= LEAST_BYTES
            && dedicated.allocationCount() < Limits.defaults().maxSegments() / 2
        ? ordinary.withHostAllocator(dedicated)
        : ordinary;
  }
}
