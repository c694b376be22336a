package io.hurray4j.transport.internal.plane.shm;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.Rule;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.interop.HostMemory;
import io.hurray4j.runtime.interop.MemoryQuota;
import io.hurray4j.transport.internal.connection.Connection;
import io.hurray4j.transport.internal.plane.BorrowedLeases;
import io.hurray4j.transport.internal.plane.DataPlane;
import io.hurray4j.transport.internal.plane.InboundBuffer;
import io.hurray4j.transport.internal.plane.segment.LiveSegments;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.wire.Refusal;
import java.util.concurrent.atomic.AtomicInteger;

/** The shared memory that one peer lends us. A segment is checked when a valid handle needs it. */
final class ImportedSegments {
  /** A lent buffer. The first in a segment is what keeps that segment's room taken. */
  private record Borrowed(HostMemory memory, long heldBytes) implements InboundBuffer {
    @Override
    public boolean blocks() {
      return false;
    }

    @Override
    public Buffer finish() {
      return memory.toBytes();
    }

    @Override
    public void discard() {
      memory.release();
    }
  }

  private final Connection connection;
  private final BorrowedLeases leases;
  private final MemoryQuota quota;
  private final int maxSegments;
  private final LiveSegments<ImportedSegment> live;
  private final AtomicInteger chargedSegments = new AtomicInteger();

  ImportedSegments(Connection connection, BorrowedLeases leases) {
    this.connection = connection;
    this.leases = leases;
    this.quota = connection.memory().quota();
    this.maxSegments = connection.limits().maxSegments();
    this.live = new LiveSegments<>(arrival -> new ImportedSegment(arrival, quota, chargedSegments));
    quota.offerIdle(() -> live.sum(ImportedSegment::idleBytes), this::unmapIdle);
  }

  LiveSegments<?> live() {
    return live;
  }

  InboundBuffer borrow(Envelope locator, BufferHandle handle) throws Refusal {
    if (!handle.isPlainHostMemory()) {
      throw new Refusal(
          Rule.DEVICE_UNAVAILABLE,
          "a shared segment is cpu, standard; the handle says "
              + handle.deviceTag()
              + ", "
              + handle.memoryClass());
    }
    ImportedSegment segment = live.find(locator.getSegmentId());
    // Every mapping starts at a multiple of the largest alignment served, so the offset decides.
    DataPlane.checkRange(locator.getOffset(), handle, 0, segment.sealedSize());
    int holders = segment.tryHold();
    if (holders == 0) {
      makeRoomFor(segment);
      segment.holdFirst();
    }
    return new Borrowed(
        new BorrowedStorage(segment, segment.map(), locator, handle, leases, quota),
        holders <= 1 ? segment.footprint() : 0);
  }

  private void makeRoomFor(ImportedSegment segment) throws Refusal {
    if (chargedSegments.get() >= maxSegments) {
      unmapIdle();
    }
    if (chargedSegments.get() >= maxSegments) {
      throw new Refusal(
          Rule.LIMIT_EXCEEDED, "we hold " + maxSegments + " segments, which is the limit");
    }
    connection.memory().reserve(segment.footprint());
  }

  void retire(long segmentId) throws Refusal {
    live.find(segmentId).retire(false);
    live.remove(segmentId);
  }

  /** Retires the segment of a locator that says it is the only one. */
  void retireIfDedicated(Envelope locator) {
    ImportedSegment segment = locator.getDedicated() ? live.remove(locator.getSegmentId()) : null;
    if (segment != null) {
      segment.retire(true);
    }
  }

  /** Gives back the room of segments in which no buffer is held. Any thread may call it. */
  private void unmapIdle() {
    live.forEach(ImportedSegment::unmapIfIdle);
  }

  /** Lets go of every segment. Buffers that the application holds keep theirs mapped. */
  void end() {
    live.forEach(segment -> segment.retire(false));
    live.clear();
  }
}
