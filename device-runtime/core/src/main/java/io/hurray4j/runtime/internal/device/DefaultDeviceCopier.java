package io.hurray4j.runtime.internal.device;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.internal.ownership.DriverResource;
import io.hurray4j.runtime.interop.DeviceCopier;
import io.hurray4j.runtime.interop.DeviceLoan;
import io.hurray4j.runtime.interop.HostMemory;
import io.hurray4j.runtime.spi.Memory;
import io.hurray4j.runtime.spi.Queue;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Implements {@link DeviceCopier} on a driver's queue, which is idle between calls. */
public final class DefaultDeviceCopier implements DeviceCopier {
  private final DefaultDeviceContext context;
  private @Nullable Queue queue;
  private boolean closed;

  public DefaultDeviceCopier(DeviceContext context) {
    this.context = ((DefaultDeviceContext) context).root();
  }

  // Only under CUDA's unified addressing has pinned memory one address for the host and the device.
  @Override
  public @Nullable HostMemory tryAllocatePinned(long byteSize, Executor closer) {
    DeviceAllocation pinned =
        context.device().tag().equals(DeviceTag.CUDA)
            ? context.pool().tryAllocate(MemoryClass.HOST_PINNED, byteSize)
            : null;
    if (pinned == null) {
      return null;
    }
    long address = pinned.memory().address() + pinned.start();
    return HostMemory.adopt(
        address, byteSize, "pinned memory", () -> closer.execute(pinned::release));
  }

  @Override
  public void download(DeviceLoan source, long offset, MemorySegment target) {
    DefaultDeviceLoan from = (DefaultDeviceLoan) source;
    run(open -> open.download(from.memory(), from.position() + offset, target));
  }

  @Override
  public void upload(MemorySegment source, DeviceBuffer target, long offset) {
    DefaultDeviceBuffer to = (DefaultDeviceBuffer) target;
    run(open -> open.upload(source, memoryOf(to), to.position() + offset));
  }

  @Override
  public void copy(DeviceLoan source, DeviceBuffer target) {
    try {
      source.whenReady().join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
    DefaultDeviceLoan from = (DefaultDeviceLoan) source;
    DefaultDeviceBuffer to = (DefaultDeviceBuffer) target;
    run(
        open ->
            open.copy(from.memory(), from.position(), memoryOf(to), to.position(), to.byteSize()));
  }

  private static Memory memoryOf(DefaultDeviceBuffer buffer) {
    return buffer.allocation().peek().memory();
  }

  private synchronized void run(Consumer<Queue> work) {
    Queue open = queue != null ? queue : context.driver().newQueue();
    queue = open;
    try {
      work.accept(open);
      open.synchronize();
    } finally {
      if (closed) { // A transfer outlasted its connection.
        close();
      }
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (queue != null) {
      DriverResource.destroyQuietly(queue::close);
      queue = null;
    }
  }
}
