package io.hurray4j.transport.internal.plane.shm;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.internal.host.AbstractAllocator;
import io.hurray4j.runtime.internal.host.SegmentPool;
import io.hurray4j.runtime.internal.host.SharedSegment;
import io.hurray4j.runtime.internal.host.SharedStorage;
import io.hurray4j.runtime.internal.host.Storage;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.TransportOptions;
import io.hurray4j.transport.internal.connection.Link;
import io.hurray4j.transport.internal.connection.Outbox;
import io.hurray4j.transport.internal.metrics.ConnectionMetrics;
import io.hurray4j.transport.internal.plane.DataPlane;
import io.hurray4j.transport.internal.plane.LentLeases;
import io.hurray4j.transport.internal.plane.OutboundPart;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.unix.SideChannel;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.RequestedPlacement;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** Lends host memory to one peer: from its own pool, or a dedicated segment, ours or passed on. */
public final class SharedMemoryPlane implements DataPlane {
  private final Outbox out;
  private final SideChannel sideChannel;
  private final LentLeases leases;
  private final ConnectionMetrics meter;
  private final SegmentPool pool;
  private final Map<SharedSegment, Long> pooledIds = new HashMap<>();
  private final Queue<SharedSegment> retired = new ConcurrentLinkedQueue<>();
  private long lastSegmentId;

  public SharedMemoryPlane(
      Link link,
      Outbox out,
      SideChannel sideChannel,
      LentLeases leases,
      ConnectionMetrics meter,
      TransportOptions options) {
    this.out = out;
    this.sideChannel = sideChannel;
    this.leases = leases;
    this.meter = meter;
    this.pool =
        new SegmentPool(
            "connection pool",
            options.maxConnectionBytes(),
            options.limits().maxSegments(),
            (AbstractAllocator) options.runtime().hostAllocator(),
            segment -> {
              retired.add(segment);
              link.wake();
            });
  }

  public SegmentPool pool() {
    return pool;
  }

  @Override
  public TransferPath path() {
    return TransferPath.SHARED_MEMORY;
  }

  @Override
  public boolean serves(DeviceTag device) {
    return device.equals(DeviceTag.CPU);
  }

  @Override
  public @Nullable String whyNot(OutboundPart parcel, int index, RequestedPlacement wish) {
    String why =
        parcel.onDevice(index) != null
            ? "belongs to a device context"
            : whyNot(parcel.storage(index), wish);
    return why == null ? null : "buffer " + index + " " + why;
  }

  private @Nullable String whyNot(Storage storage, RequestedPlacement wish) {
    SharedStorage own = storage.asShared();

    long offset;
    if (own != null) {
      if (own.pool() != null && !pool.equals(own.pool())) {
        return "is in the pool of another connection";
      }
      offset = own.offset();
    } else if (storage instanceof BorrowedStorage borrowed) {
      if (!borrowed.isDedicated()) {
        return "is in the pool of the process that sent it";
      }
      offset = borrowed.offset();
    } else {
      return "is not in shared memory";
    }
    long alignment = Math.max(wish.minAlignment(), BufferHandle.PAGE_ALIGNMENT);
    return offset % alignment != 0 || alignment > Allocator.MAX_ALIGNMENT
        ? "is not aligned to " + alignment
        : null;
  }

  // The specification has a writer declare a page's alignment for shared memory.
  @Override
  public BufferHandle declare(BufferHandle handle) {
    return DataPlane.synced(handle, BufferHandle.PAGE_ALIGNMENT);
  }

  @Override
  public long send(int streamId, OutboundPart parcel, int index, long inBuffer, long inPart)
      throws IOException {
    Storage storage = parcel.storage(index);
    SharedStorage own = storage.asShared();
    boolean pooled = own != null && own.pool() != null;
    long segmentId;
    long offset;
    if (own == null) {
      BorrowedStorage borrowed = (BorrowedStorage) storage;
      segmentId = pass(borrowed.descriptor());
      offset = borrowed.offset();
    } else {
      segmentId = pooled ? pooledId(own.segment()) : pass(own.segment().descriptor());
      offset = own.offset();
    }
    if (segmentId == 0) {
      return 0;
    }
    if (!pooled) {
      // This peer can keep its mapping, and must not see what is written for the next.
      storage.markSharedForGood();
    }
    Envelope.Builder locate = leases.start(storage.retain());
    locate.setSegmentId(segmentId).setOffset(offset).setDedicated(!pooled);
    out.send(new Message.Enveloped(streamId, locate.build()));
    return storage.byteSize();
  }

  private long pooledId(SharedSegment segment) throws IOException {
    Long known = pooledIds.get(segment);
    if (known != null) {
      return known;
    }
    long id = pass(segment.descriptor());
    if (id != 0) {
      pooledIds.put(segment, id);
      segment.closeDescriptor();
    }
    return id;
  }

  /** Sends a segment, and returns its id: 0 if the side channel is full. */
  private long pass(int descriptor) throws IOException {
    if (!sideChannel.send(lastSegmentId + 1, descriptor)) {
      return 0;
    }
    meter.socket(Long.BYTES);
    return ++lastSegmentId;
  }

  public void sendRetirements() {
    for (SharedSegment segment = retired.poll(); segment != null; segment = retired.poll()) {
      Long id = pooledIds.remove(segment);
      if (id != null) {
        Envelope.Builder retire = Envelope.newBuilder().setKind(Envelope.Kind.RETIRE);
        out.send(new Message.Enveloped(Message.CONTROL_STREAM, retire.setSegmentId(id).build()));
      }
    }
  }

  /** From here on no block is reused, so this comes before the leases end. */
  public void end() {
    pool.shutDown();
    pooledIds.clear();
  }
}
