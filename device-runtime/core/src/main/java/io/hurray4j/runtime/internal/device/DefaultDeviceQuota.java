package io.hurray4j.runtime.internal.device;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.internal.ownership.MemoryBudget;
import io.hurray4j.runtime.internal.segment.Unmapper;
import io.hurray4j.runtime.interop.DeviceQuota;
import io.hurray4j.runtime.spi.Memory;

/**
 * Implements {@link DeviceQuota}. Its buffers belong to the context itself, so that they outlive
 * the connection and share one idle pool.
 */
public final class DefaultDeviceQuota implements DeviceQuota {
  private final DefaultDeviceContext context;
  private final MemoryBudget own;

  public DefaultDeviceQuota(DeviceContext context, long limitBytes) {
    this.context = (DefaultDeviceContext) context;
    this.own =
        new MemoryBudget("connection's " + context.device().tag() + " memory", limitBytes, null);
  }

  @Override
  public DeviceContext context() {
    return context;
  }

  @Override
  public DeviceBuffer allocate(BufferHandle handle) {
    long byteSize = handle.byteSize();
    own.reserve(byteSize);
    try {
      DefaultDeviceBuffer buffer =
          context.allocateUninitialized(
              ElementType.UINT8, byteSize, handle.memoryClass(), handle.alignment());
      buffer.allocation().peek().whenFreed(() -> own.refund(byteSize));
      return buffer;
    } catch (RuntimeException | Error failure) {
      own.refund(byteSize);
      throw failure;
    }
  }

  @Override
  public boolean tryReserve(long bytes) {
    try {
      reserveNow(bytes);
      return true;
    } catch (NoRoomException full) {
      return false;
    }
  }

  @Override
  public void reserve(long bytes) {
    if (!tryReserve(bytes)) {
      context.trim();
      reserveNow(bytes);
    }
  }

  private void reserveNow(long bytes) {
    own.reserve(bytes);
    try {
      context.pool().reserve(bytes);
    } catch (NoRoomException full) {
      own.refund(bytes);
      throw full;
    }
  }

  @Override
  public void refund(long bytes) {
    context.pool().refund(bytes);
    own.refund(bytes);
  }

  @Override
  public Mapping map(int descriptor, MemoryClass memoryClass, long byteSize, boolean writable) {
    Memory memory = context.driver().segments().map(descriptor, memoryClass, byteSize, writable);
    return new Mapping() {
      @Override
      public DeviceBuffer borrow(long offset, BufferHandle handle, Runnable onRelease) {
        DeviceAllocation range =
            DeviceAllocation.borrowed(context.pool(), memory, offset, handle, onRelease);
        if (!writable) {
          range.seal(StreamWaiter.DONE);
        }
        return new DefaultDeviceBuffer(range, context.stream(), ElementType.UINT8);
      }

      @Override
      public void unmap() {
        Unmapper.run(memory::free);
      }
    };
  }
}
