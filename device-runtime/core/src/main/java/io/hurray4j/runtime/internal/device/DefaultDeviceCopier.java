package io.hurray4j.runtime.internal.device;

import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.internal.ownership.DriverResource;
import io.hurray4j.runtime.interop.DeviceCopier;
import io.hurray4j.runtime.interop.DeviceLoan;
import io.hurray4j.runtime.interop.HostMemory;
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

  @Override
  public @Nullable HostMemory tryAllocatePinned(long byteSize, Executor closer) {
    DeviceAllocation pinned = context.tryAllocatePinned(byteSize);
    if (pinned == null) {
      return null;
    }
    long address = pinned.location().address();
    return HostMemory.adopt(
        address, byteSize, "pinned memory", () -> closer.execute(pinned::release));
  }

  @Override
  public void download(DeviceLoan source, long offset, MemorySegment target) {
    DefaultDeviceLoan from = (DefaultDeviceLoan) source;
    run(open -> from.location().plus(offset).download(open, target));
  }

  @Override
  public void upload(MemorySegment source, DeviceBuffer target, long offset) {
    DefaultDeviceBuffer to = (DefaultDeviceBuffer) target;
    run(open -> to.location().plus(offset).upload(open, source));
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
    run(open -> from.location().copy(open, to.location(), to.byteSize()));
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
