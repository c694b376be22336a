package io.hurray4j.runtime.internal.device;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.internal.ownership.RefCounted;
import io.hurray4j.runtime.internal.ownership.WriteGuard;
import io.hurray4j.runtime.internal.queue.Location;
import io.hurray4j.runtime.internal.segment.DeviceSegmentPool.Range;
import io.hurray4j.runtime.interop.DeviceLoan;
import io.hurray4j.runtime.interop.SharedRange;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Implements {@link DeviceLoan}: a reference to an allocation, and a frozen range of it. */
public final class DefaultDeviceLoan extends RefCounted implements DeviceLoan {
  private final BufferHandle handle;
  private final Location location;
  private final DeviceAllocation allocation;
  private final CompletableFuture<Void> ready;
  private final WriteGuard.Frozen frozen;
  private final Executor closer;

  // The range is frozen first, so that the wait covers every write that another thread got in.
  public DefaultDeviceLoan(DeviceBuffer lent, Executor closer, boolean mayPoll) {
    DefaultDeviceBuffer buffer = (DefaultDeviceBuffer) lent;
    this.handle = buffer.handle();

    this.closer = closer;
    this.allocation = buffer.allocation().retain();
    this.frozen = allocation.writes().freeze(buffer.offset(), handle.byteSize());
    try {
      buffer.checkAccess(false);
      this.location = buffer.location();
      this.ready = buffer.whenWritten(mayPoll ? StreamWaiter.POLL_NANOS : 0);
    } catch (RuntimeException | Error failure) {
      frozen.thaw();
      allocation.release();
      throw failure;
    }
  }

  Location location() {
    return location;
  }

  @Override
  public CompletableFuture<Void> whenReady() {
    return ready;
  }

  @Override
  public DeviceContext context() {
    return allocation.owner().context().root();
  }

  @Override
  public BufferHandle handle() {
    return handle;
  }

  @Override
  public @Nullable SharedRange sharedRange() {
    Range whole = allocation.range();
    return whole == null
        ? null
        : new Range(whole.segment(), location.position(), handle.byteSize());
  }

  @Override
  public long segmentBytes() {
    return location.memory().byteSize();
  }

  @Override
  public DefaultDeviceLoan retain() {
    super.retain();
    return this;
  }

  @Override
  public void endLease(boolean released) {
    if (!released) {
      allocation.neverReuse();
      frozen.keepForGood();
    }
    release();
  }

  @Override
  protected void free() {
    if (allocation.freesAtOnce()) {
      allocation.release();
    } else {
      closer.execute(allocation::release);
    }
    frozen.thaw();
  }
}
