package io.hurray4j.transport.internal.plane.shm;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Rule;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.interop.HostMemory;
import io.hurray4j.runtime.interop.PeerPool;
import io.hurray4j.runtime.interop.Segment;
import io.hurray4j.runtime.interop.SharedRange;
import io.hurray4j.transport.TransferException;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.TransportOptions;
import io.hurray4j.transport.internal.connection.Connection;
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
 * Lends host memory to one peer, and borrows the peer's. It lends from the connection's own pool,
 * from a store's packed segments, and from dedicated segments, ours or passed on.
 */
public final class SharedMemoryPlane implements DataPlane {
  private final Connection connection;
  private final SegmentChannel segments;
  private final LentLeases leases;
  private final PeerPool pool;
  private final ImportedSegments imports;

  /** Takes over {@code segments}, and polls and closes it for the GPU's plane too. */
  public SharedMemoryPlane(Connection connection, SegmentChannel segments, Planes planes) {
    TransportOptions options = connection.options();
    this.connection = connection;
    this.segments = segments;
    this.leases = planes.lent();
    this.pool =
        new PeerPool(
            options.maxConnectionBytes(),
            options.limits().maxSegments(),
            options.runtime().hostAllocator());
    this.imports = new ImportedSegments(connection, planes.borrowed());
    segments.receiveInto(Kind.HOST, imports.live());
  }

  @Override
  public TransferPath path() {
    return TransferPath.SHARED_MEMORY;
  }

  @Override
  public Allocator allocator() {
    return pool.allocator();
  }

  @Override
  public boolean serves(DeviceTag device) {
    return device.equals(DeviceTag.CPU);
  }

  @Override
  public @Nullable String whyNot(OutboundPart part, int index, RequestedPlacement placement) {
    String why =
        part.onDevice(index) != null
            ? "belongs to a device context"
            : whyNot(part, part.onHost(index), placement);
    return why == null ? null : "buffer " + index + " " + why;
  }

  private @Nullable String whyNot(
      OutboundPart part, HostMemory memory, RequestedPlacement placement) {
    SharedRange range = memory.sharedRange();
    if (range == null) {
      String cause = memory.whyNotShared();
      return "is not in shared memory" + (cause == null ? "" : ": " + cause);
    }
    String why = whyHidden(range.segment(), part);
    long alignment = Math.max(placement.minAlignment(), BufferHandle.PAGE_ALIGNMENT);
    return why == null && (range.offset() % alignment != 0 || alignment > Allocator.MAX_ALIGNMENT)
        ? "is not aligned to " + alignment
        : why;
  }

  /** Returns why this peer may not be sent a segment, all of which it could read; or null. */
  private @Nullable String whyHidden(Segment segment, OutboundPart part) {
    Allocator owner = segment.owner();
    return switch (segment.sharing()) {
      case POOLED ->
          pool.allocator().equals(owner) || segments.isInSharedPool(segment)
              ? null
              : "is in the pool of "
                  + (owner == null ? "the process that sent it" : "another connection");
      case PACKED -> part.isFromStore(owner) ? null : "lies among the other tensors of a store";
      case DEDICATED ->
          segment.descriptor() >= 0 ? null : "came while file descriptors were too few to keep";
    };
  }

  // The specification has a writer declare a page's alignment for shared memory.
  @Override
  public BufferHandle declare(BufferHandle handle) {
    return DataPlane.synced(handle, BufferHandle.PAGE_ALIGNMENT);
  }

  @Override
  public long send(int streamId, OutboundPart part, int index, long inBuffer, long inPart)
      throws IOException {
    HostMemory memory = part.onHost(index);
    SharedRange range = requireNonNull(memory.sharedRange());
    Segment segment = range.segment();
    boolean dedicated = segment.sharing() == Segment.Sharing.DEDICATED;
    long segmentId =
        dedicated ? segments.pass(segment, Kind.HOST) : segments.passOnce(segment, Kind.HOST);
    if (segmentId == 0) {
      return 0;
    }
    if (dedicated) {
      // This peer can keep its mapping, and must not see what is written for the next.
      memory.markSharedForGood();
    }
    Envelope.Builder locator = leases.start(memory.retain());
    locator.setSegmentId(segmentId).setOffset(range.offset()).setDedicated(dedicated);
    connection.out().send(new Message.Enveloped(streamId, locator.build()));
    return memory.byteSize();
  }

  @Override
  public void onPeerError(int streamId, TransferException error) {
    if (error.rule().equals(Optional.of(Rule.NO_ROOM))) {
      pool.onPeerFull();
    }
  }

  @Override
  public void poll() {
    segments.sendRetirements();
  }

  @Override
  public boolean reads(Envelope locator) {
    return segments.kindOf(locator.getSegmentId()) == Kind.HOST;
  }

  @Override
  public void onLocator(Envelope locator) throws IOException {
    segments.receiveUntil(locator.getSegmentId());
  }

  @Override
  public InboundBuffer receive(BufferHandle handle, Envelope locator) throws Refusal {
    return imports.borrow(locator, handle);
  }

  @Override
  public void afterLocator(Envelope locator) {
    imports.retireIfDedicated(locator);
  }

  @Override
  public boolean retire(long segmentId) throws Refusal, IOException {
    if (segments.kindOf(segmentId) != Kind.HOST) {
      return false;
    }
    segments.receiveUntil(segmentId);
    imports.retire(segmentId);
    return true;
  }

  @Override
  public void end() {
    pool.shutDown();
    imports.end();
    segments.close();
  }
}
