package io.hurray4j.runtime.internal.device;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceEvent;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.internal.ownership.DriverResource;
import io.hurray4j.runtime.spi.Fence;
import io.hurray4j.runtime.spi.Interprocess;
import io.hurray4j.runtime.spi.Memory;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Shares one device's memory with one other process, for a transport. An exported handle exposes
 * its whole allocation, so only buffers from {@link #context()} are lent: its blocks are cleared
 * when they are made, and hold nothing that was meant for anyone else.
 */
public final class IpcMemory {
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

  /** Returns where to allocate for this peer. Closing it never blocks, and buffers outlive it. */
  public DeviceContext context() {
    return context;
  }

  /** Returns why a buffer that is not empty cannot be lent, or null if it can. */
  public @Nullable String whyNotLendable(DeviceBuffer buffer) {
    DeviceAllocation allocation = ((DefaultDeviceBuffer) buffer).allocation().peek();
    if (allocation.isHostVisible()) {
      return buffer.memoryClass() + " memory cannot be exported to another process";
    }
    return allocation.isFrom(context.pool())
        ? null
        : "the buffer was not allocated from this connection's device context";
  }

  /** Where a buffer is, for the peer. */
  @SuppressWarnings("ArrayRecordComponent") // It is never changed, and never compared.
  public record Locator(byte[] handle, long offset) {}

  /** Locates a lendable buffer. The caller keeps a share of it for as long as the lease lasts. */
  public Locator locate(DeviceBuffer buffer) {
    DefaultDeviceBuffer range = (DefaultDeviceBuffer) buffer;
    return range
        .allocation()
        .apply(allocation -> new Locator(sharing.export(allocation.memory()), range.position()));
  }

  /** Keeps a buffer's memory from being reused, for a lease that ended with its connection. */
  public static void neverReuse(DeviceBuffer buffer) {
    ((DefaultDeviceBuffer) buffer).allocation().peek().neverReuse();
  }

  /** Records an event on the buffer's stream, to be kept open until the peer has waited for it. */
  public DeviceEvent record(DeviceBuffer buffer) {
    return ((DefaultDeviceBuffer) buffer).stream().record(sharing::record);
  }

  /** Returns the bytes by which the peer opens an event from {@link #record}. */
  public byte[] export(DeviceEvent event) {
    return ((DefaultDeviceEvent) event).apply(sharing::export);
  }

  /**
   * Makes later work on a borrowed buffer wait for the peer's event. Its lease outlasts the wait.
   */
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

  /** Opens one of the peer's allocations, for a range that the caller has still to check. */
  public Borrowed open(byte[] handle, long offset, long byteSize) {
    return new Borrowed(sharing.open(handle), offset, byteSize);
  }

  /** A range of a peer's allocation. The caller either closes it or makes a buffer of it. */
  public final class Borrowed {
    private final Memory memory;
    private final long offset;
    private final long byteSize;
    private volatile @Nullable DeviceAllocation allocation;

    private Borrowed(Memory memory, long offset, long byteSize) {
      this.memory = memory;
      this.offset = offset;
      this.byteSize = byteSize;
    }

    /** Returns the real size of the allocation. */
    public long allocationBytes() {
      return memory.byteSize();
    }

    /** Returns the allocation's address here, against which the offset's alignment is checked. */
    public long address() {
      return memory.address();
    }

    /**
     * Returns the range as {@code uint8}, on the parent's stream.
     *
     * @param onRelease runs on any thread, once the buffer has closed, all work on it has run, and
     *     the allocation is closed
     */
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

    /** Makes all later work on the buffer, and on its aliases, throw. */
    public void revoke(String why) {
      DeviceAllocation current = allocation;
      if (current != null) {
        current.revoke(why);
      }
    }

    public void close() {
      DriverResource.destroyQuietly(memory::free);
    }
  }
}
