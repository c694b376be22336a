package io.hurray4j.transport.internal.plane.cuda;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Rule;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.interop.DescriptorBudget;
import io.hurray4j.runtime.interop.DeviceLoan;
import io.hurray4j.runtime.interop.DeviceSharing;
import io.hurray4j.runtime.interop.Segment;
import io.hurray4j.runtime.interop.SharedRange;
import io.hurray4j.transport.TransferException;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.internal.connection.Connection;
import io.hurray4j.transport.internal.connection.Workers;
import io.hurray4j.transport.internal.plane.DataPlane;
import io.hurray4j.transport.internal.plane.InboundBuffer;
import io.hurray4j.transport.internal.plane.LentLeases;
import io.hurray4j.transport.internal.plane.OutboundPart;
import io.hurray4j.transport.internal.plane.Planes;
import io.hurray4j.transport.internal.plane.segment.SegmentChannel;
import io.hurray4j.transport.internal.plane.segment.SegmentChannel.Kind;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.Refusal;
import io.hurray4j.transport.internal.wire.RequestedPlacement;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Lends GPU memory to one peer, from the connection's own pool and from a store's segments, and
 * borrows the peer's. It also says why the memory of any other device must be copied.
 *
 * <p>A buffer is lent only once the work that writes it has run, so neither end ever waits on the
 * device for the other. A handoff in a segment that both have mapped calls no driver here.
 */
public final class CudaPlane implements DataPlane {
  private static final int REMEMBERED_STREAMS = 64;

  /** What there is only if this end has a GPU that can share memory. */
  private record Ours(LocalGpu gpu, DeviceSharing pool, GpuImports imports) {}

  private final Connection connection;
  private final SegmentChannel segments;
  private final LentLeases leases;
  private final @Nullable Ours ours;
  private @Nullable String whyPeerCannotMap;
  // The streams that we lent on lately, each in the slot of its id.
  private final int[] lentOn = new int[REMEMBERED_STREAMS];

  public CudaPlane(
      Connection connection,
      SegmentChannel segments,
      Planes planes,
      @Nullable LocalGpu gpu,
      Envelope peersAttach) {
    this.connection = connection;
    this.segments = segments;
    this.leases = planes.lent();
    if (gpu == null) {
      this.ours = null;
      return;
    }
    DeviceSharing pool =
        DeviceSharing.forPeer(
            gpu.context(),
            connection.options().maxConnectionBytes(),
            connection.limits().maxSegments());
    this.ours = new Ours(gpu, pool, new GpuImports(connection, gpu, planes.borrowed()));
    this.whyPeerCannotMap = gpu.whyCannotMap(peersAttach);
    segments.receiveInto(Kind.GPU, ours.imports.live());
  }

  @Override
  public TransferPath path() {
    return TransferPath.CUDA_IPC;
  }

  @Override
  public @Nullable DeviceContext deviceContext(DeviceTag device) {
    return ours != null && device.equals(DeviceTag.CUDA) ? ours.pool.context() : null;
  }

  @Override
  public boolean serves(DeviceTag device) {
    return !device.equals(DeviceTag.CPU);
  }

  @Override
  public @Nullable String whyNot(OutboundPart part, int index, RequestedPlacement placement) {
    DeviceLoan buffer = requireNonNull(part.onDevice(index));
    SharedRange range = buffer.sharedRange();
    if (range == null) {
      return whyInNoSegment(buffer, index);
    } else if (ours == null || !ours.gpu.context().device().equals(buffer.context().device())) {
      return "this connection's runtime has no context on " + buffer.context().device();
    } else if (whyPeerCannotMap != null) {
      return whyPeerCannotMap;
    } else if (!ours.pool.owns(range.segment()) && !part.isFromStore(range.segment().owner())) {
      return "buffer " + index + " is in the GPU pool of another connection, or of a store";
    }
    long least = placement.isRequest() ? BufferHandle.PAGE_ALIGNMENT : 1;
    long alignment = Math.max(placement.minAlignment(), least);
    return range.offset() % alignment != 0
        ? "buffer " + index + " is not aligned to " + alignment
        : null;
  }

  private static String whyInNoSegment(DeviceLoan buffer, int index) {
    String why = DeviceSharing.whyCannotShare(buffer.context());
    if (why != null) {
      return why;
    }
    if (!DeviceSharing.isShareable(buffer.handle())) {
      return buffer.handle().memoryClass() + " memory cannot be exported to another process";
    }
    return "buffer "
        + index
        + (DescriptorBudget.SEGMENT.isRunningOut()
            ? " is in no segment: " + DescriptorBudget.describeShortage()
            : " was not allocated from this connection's device context");
  }

  @Override
  public BufferHandle declare(BufferHandle handle) {
    return DataPlane.synced(handle, 1);
  }

  @Override
  public long send(int streamId, OutboundPart part, int index, long inBuffer, long inPart)
      throws IOException {
    DeviceLoan buffer = requireNonNull(part.onDevice(index));
    SharedRange range = requireNonNull(buffer.sharedRange());
    long segmentId = segments.passOnce(range.segment(), Kind.GPU);
    if (segmentId == 0) {
      return 0;
    }
    lentOn[Math.floorMod(streamId, lentOn.length)] = streamId;
    Envelope.Builder locator =
        leases
            .start(buffer.retain())
            .setSegmentId(segmentId)
            .setOffset(range.offset())
            .setDeviceUuid(requireNonNull(ours).gpu.uuid())
            .setSegmentSize(buffer.segmentBytes())
            .setReadOnly(range.segment().sharing() == Segment.Sharing.PACKED);
    connection.out().send(new Message.Enveloped(streamId, locator.build()));
    return part.handle(index).byteSize();
  }

  // If the peer could not map what we lent, we copy from here on.
  @Override
  public void onPeerError(int streamId, TransferException error) {
    if (streamId != 0
        && lentOn[Math.floorMod(streamId, lentOn.length)] == streamId
        && error.rule().equals(Optional.of(Rule.DEVICE_UNAVAILABLE))) {
      whyPeerCannotMap = "the peer could not map our memory: " + error.getMessage();
    }
  }

  @Override
  public boolean reads(Envelope locator) {
    return segments.kindOf(locator.getSegmentId()) == Kind.GPU;
  }

  @Override
  public void onLocator(Envelope locator) throws IOException {
    segments.receiveUntil(locator.getSegmentId());
  }

  @Override
  public InboundBuffer receive(BufferHandle handle, Envelope locator) throws Refusal {
    return requireNonNull(ours).imports.borrow(locator, handle);
  }

  @Override
  public boolean retire(long segmentId) throws Refusal, IOException {
    if (segments.kindOf(segmentId) != Kind.GPU) {
      return false;
    }
    segments.receiveUntil(segmentId);
    requireNonNull(ours).imports.retire(segmentId);
    return true;
  }

  @Override
  public void end() {
    if (ours != null) {
      ours.imports.end();
      Workers.free(ours.pool.context()::close);
    }
  }
}
