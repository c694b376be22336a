package io.hurray4j.transport.internal.plane.cuda;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.interop.DeviceQuota;
import io.hurray4j.runtime.interop.DeviceSharing;
import io.hurray4j.transport.internal.connection.Connection;
import io.hurray4j.transport.internal.connection.Staging;
import io.hurray4j.transport.internal.plane.BorrowedLeases;
import io.hurray4j.transport.internal.plane.DataPlane;
import io.hurray4j.transport.internal.plane.InboundBuffer;
import io.hurray4j.transport.internal.plane.segment.LiveSegments;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.wire.MessageCodec;
import io.hurray4j.transport.internal.wire.Refusal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The GPU memory that one peer lends us. A segment is mapped when a valid handle first needs it.
 */
final class GpuImports {
  private final LocalGpu gpu;
  private final BorrowedLeases leases;
  private final Staging staging;
  private final DeviceQuota quota;
  private final boolean copies;
  private final LiveSegments<ImportedGpuSegment> live;

  GpuImports(Connection connection, LocalGpu gpu, BorrowedLeases leases) {
    this.gpu = gpu;
    this.leases = leases;
    this.staging = connection.memory().staging();
    this.quota = connection.memory().quota(DeviceTag.CUDA);
    this.copies = connection.options().deviceCopies();
    this.live = new LiveSegments<>(arrival -> new ImportedGpuSegment(arrival, quota));
  }

  LiveSegments<?> live() {
    return live;
  }

  InboundBuffer borrow(Envelope locator, BufferHandle handle) throws Refusal {
    check(locator, handle);
    ImportedGpuSegment segment = live.find(locator.getSegmentId());
    // Every mapping starts at a multiple of the largest alignment served, so the offset decides.
    // The size is the peer's word until the driver has mapped that much.
    DataPlane.checkRange(locator.getOffset(), handle, 0, locator.getSegmentSize());
    boolean isReady =
        segment.hold(
            new ImportedGpuSegment.Terms(
                locator.getSegmentSize(), handle.memoryClass(), !locator.getReadOnly()));
    if (!isReady) { // Without waiting for the rest of a group, so that its descriptor is closed.
      segment.openSoon(staging::run);
    }
    return new Borrowed(segment, locator, handle, isReady);
  }

  private void check(Envelope locator, BufferHandle handle) throws Refusal {
    if (!handle.deviceTag().equals(DeviceTag.CUDA) || !DeviceSharing.isShareable(handle)) {
      throw new Refusal(
          Rule.DEVICE_UNAVAILABLE,
          "a GPU segment is cuda, and standard or peer; the handle says "
              + handle.deviceTag()
              + ", "
              + handle.memoryClass());
    }
    if (!gpu.uuid().equals(locator.getDeviceUuid())) {
      throw new Refusal(
          Rule.DEVICE_UNAVAILABLE,
          LocalGpu.mismatch(locator.getDeviceUuid(), "we map", List.of(gpu.uuid())));
    }
    if (handle.syncMode() != SyncMode.PRODUCER_SYNCED
        || locator.getDedicated()
        || locator.getSegmentSize() < 0) {
      throw MessageCodec.malformed(
          MessageCodec.ENVELOPE,
          "a GPU segment has less than 2^63 bytes, is not dedicated, and lends producer_synced");
    }
  }

  /** A lent buffer, which has one hold on its segment. */
  private final class Borrowed implements InboundBuffer {
    private final ImportedGpuSegment segment;
    private final long offset;
    private final long leaseId;
    private final BufferHandle handle;
    private final boolean isReady;

    Borrowed(ImportedGpuSegment segment, Envelope locator, BufferHandle handle, boolean isReady) {
      this.segment = segment;
      this.offset = locator.getOffset();
      this.leaseId = locator.getLeaseId();
      this.handle = handle;
      this.isReady = isReady;
    }

    @Override
    public @Nullable String copyReason() {
      return copies ? "it was copied on the device, as the options ask" : null;
    }

    @Override
    public boolean blocks() {
      return copies || !isReady;
    }

    @Override
    public Buffer finish() throws Refusal {
      DeviceBuffer lent;
      try {
        lent = segment.open().borrow(offset, handle, this::discard);
      } catch (Refusal | RuntimeException | Error failure) {
        discard();
        throw failure;
      }
      if (!copies) {
        return lent;
      }
      try (lent) {
        return staging.copy(lent, quota.allocate(handle));
      }
    }

    @Override
    public void discard() {
      segment.release();
      leases.release(leaseId);
    }
  }

  void retire(long segmentId) throws Refusal {
    live.find(segmentId).retire();
    live.remove(segmentId);
  }

  /** Lets go of every segment. Buffers that the application holds keep theirs mapped. */
  void end() {
    live.forEach(ImportedGpuSegment::retire);
    live.clear();
  }
}
