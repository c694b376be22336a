package io.hurray4j.runtime.internal.device;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceEvent;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.internal.ownership.DriverResource;
import io.hurray4j.runtime.interop.DeviceSharing;
import io.hurray4j.runtime.spi.Fence;
import io.hurray4j.runtime.spi.Interprocess;
import io.hurray4j.runtime.spi.Memory;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Implements {@link DeviceSharing} with the driver's interprocess handles. */
public final class IpcMemory implements DeviceSharing {
  private final DefaultDeviceContext parent;
  private final Interprocess sharing;
  private final DefaultDeviceContext context;

  /**
   * Memory whose bytes count against {@code parent}.
   *
   * @throws DeviceUnavailableException saying why the device cannot share memory
   */
  public IpcMemory(DeviceContext parent) {
    this.parent = (DefaultDeviceContext) parent;
    this.sharing = this.parent.driver().interprocess();
    this.context = this.parent.forPeer(parent.limitBytes(), sharing.blockBytes());
  }

  /** Returns why a context's device shares no memory between processes, or null if it does. */
  public static @Nullable String whyCannotShare(DeviceContext context) {
    try {
      ((DefaultDeviceContext) context).driver().interprocess();
      return null;
    } catch (DeviceUnavailableException e) {
      return e.getMessage();
    }
  }

  @Override
  public DeviceContext context() {
    return context;
  }

  @Override
  public @Nullable String whyNotLendable(DeviceBuffer buffer) {
    DeviceAllocation allocation = ((DefaultDeviceBuffer) buffer).allocation().peek();
    if (allocation.isHostVisible()) {
      return buffer.memoryClass() + " memory cannot be exported to another process";
    }
    return allocation.isFrom(context.pool())
        ? null
        : "the buffer was not allocated from this connection's device context";
  }

  @Override
  public Locator locate(DeviceBuffer buffer) {
    DefaultDeviceBuffer range = (DefaultDeviceBuffer) buffer;
    return range
        .allocation()
        .apply(allocation -> new Locator(sharing.export(allocation.memory()), range.position()));
  }

  @Override
  public void neverReuse(DeviceBuffer buffer) {
    ((DefaultDeviceBuffer) buffer).allocation().peek().neverReuse();
  }

  @Override
  public DeviceEvent record(DeviceBuffer buffer) {
    return ((DefaultDeviceBuffer) buffer).stream().record(sharing::record);
  }

  @Override
  public byte[] export(DeviceEvent event) {
    return ((DefaultDeviceEvent) event).apply(sharing::export);
  }

  @Override
  public void waitFor(byte[] event, DeviceBuffer buffer) {
    DefaultDeviceBuffer range = (DefaultDeviceBuffer) buffer;
    Fence fence = sharing.openFence(event);
    try {
      range
          .allocation()
          .use(
              allocation ->
                  range.stream().enqueue(List.of(allocation), queue -> queue.waitFor(fence)));
      range.markPrepared();
    } finally {
      fence.close();
    }
  }

  @Override
  public Borrowed open(byte[] handle, long offset, long byteSize) {
    return new Opened(sharing.open(handle), offset, byteSize);
  }

  /** A range of a peer's allocation. The caller either closes it or makes a buffer of it. */
  private final class Opened implements Borrowed {
    private final Memory memory;
    private final long offset;
    private final long byteSize;
    private volatile @Nullable DeviceAllocation allocation;

    private Opened(Memory memory, long offset, long byteSize) {
      this.memory = memory;
      this.offset = offset;
      this.byteSize = byteSize;
    }

    @Override
    public long allocationBytes() {
      return memory.byteSize();
    }

    @Override
    public long address() {
      return memory.address();
    }

    @Override
    public DeviceBuffer toBuffer(MemoryClass memoryClass, Runnable onRelease) {
      Objects.checkFromIndexSize(offset, byteSize, allocationBytes());
      Runnable release =
          () -> {
            close();
            onRelease.run();
          };
      DeviceAllocation foreign =
          DeviceAllocation.foreign(parent.pool(), memory, memoryClass, offset, byteSize, release);
      allocation = foreign;
      return new DefaultDeviceBuffer(foreign, parent.stream(), ElementType.UINT8);
    }

    @Override
    public void revoke(String why) {
      DeviceAllocation current = allocation;
      if (current != null) {
        current.revoke(why);
      }
    }

    @Override
    public void close() {
      DriverResource.destroyQuietly(memory::free);
    }
  }
}
