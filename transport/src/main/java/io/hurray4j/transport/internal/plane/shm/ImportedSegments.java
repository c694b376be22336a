package io.hurray4j.transport.internal.plane.shm;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.runtime.internal.host.DefaultBytes;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.internal.linux.Mappings;
import io.hurray4j.runtime.internal.linux.SystemCallException;
import io.hurray4j.transport.internal.connection.ConnectionMemory;
import io.hurray4j.transport.internal.metrics.ConnectionMetrics;
import io.hurray4j.transport.internal.plane.BorrowedLeases;
import io.hurray4j.transport.internal.plane.InboundBuffer;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.session.Planes;
import io.hurray4j.transport.internal.unix.SideChannel;
import io.hurray4j.transport.internal.wire.Refusal;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** The shared memory that one peer lends us. A segment is checked when a valid handle needs it. */
public final class ImportedSegments {
  // Beyond those that may be mapped: segments whose descriptors are ahead of their locators.
  private static final int MAX_UNMAPPED = 1024;

  private final SideChannel sideChannel;
  private final BorrowedLeases leases;
  private final ConnectionMemory room;
  private final ConnectionMetrics meter;
  private final Limits limits;
  private final Map<Long, ImportedSegment> live = new ConcurrentHashMap<>();
  private final AtomicInteger mappings = new AtomicInteger();

  public ImportedSegments(
      SideChannel sideChannel,
      BorrowedLeases leases,
      ConnectionMemory room,
      ConnectionMetrics meter,
      Limits limits) {
    this.sideChannel = sideChannel;
    this.leases = leases;
    this.room = room;
    this.meter = meter;
    this.limits = limits;
  }

  /** Reads the side channel up to a segment, whose descriptor must not be left there. */
  public void receiveUntil(long segmentId) throws IOException {
    while (!live.containsKey(segmentId)) {
      SideChannel.Arrival arrival = sideChannel.receive();
      if (arrival == null) {
        return;
      }
      meter.socket(Long.BYTES);
      int most = limits.maxSegments() + MAX_UNMAPPED;
      if (live.containsKey(arrival.segmentId()) || live.size() >= most) {
        Libc.close(arrival.descriptor());
        throw new IOException(
            "segment "
                + Unsigned.text(arrival.segmentId())
                + " was sent twice, or is one more than the "
                + most
                + " that may be live");
      }
      live.put(
          arrival.segmentId(), new ImportedSegment(arrival.descriptor(), room.memory(), mappings));
    }
  }

  public InboundBuffer borrow(Envelope locate, BufferHandle handle) throws Refusal {
    if (!handle.isPlainHostMemory()) {
      throw new Refusal(
          Rule.DEVICE_UNAVAILABLE,
          "a shared segment is cpu, standard; the handle says "
              + handle.deviceTag()
              + ", "
              + handle.memoryClass());
    }
    ImportedSegment segment = find(locate.getSegmentId());
    long size;
    try {
      size = segment.sealedSize();
    } catch (IOException e) {
      throw new Refusal(
          Rule.SEGMENT_NOT_SEALED,
          "segment " + Unsigned.text(locate.getSegmentId()) + ": " + e.getMessage());
    }
    long offset = locate.getOffset();
    // Every mapping starts at a multiple of the largest alignment served, so the offset decides.
    Planes.checkRange(offset, handle, 0, size);
    MemorySegment memory = segment.acquire();
    if (memory == null) {
      memory = map(segment, size);
    }
    return new InboundBuffer.OnHost(
        new DefaultBytes(
            new BorrowedStorage(segment, memory, locate, handle, leases, room.memory())));
  }

  private MemorySegment map(ImportedSegment segment, long size) throws Refusal {
    if (mappings.get() >= limits.maxSegments()) {
      unmapIdle();
    }
    if (mappings.get() >= limits.maxSegments()) {
      throw new Refusal(
          Rule.LIMIT_EXCEEDED, "we hold " + limits.maxSegments() + " segments, which is the limit");
    }
    // Within a page of 2^63 the rounding wraps, and no budget has room for that.
    long pages = Math.max(size, Mappings.wholePages(size));
    room.reserve(pages);
    try {
      return segment.map();
    } catch (SystemCallException e) {
      room.memory().refund(pages);
      throw new Refusal(Rule.NO_ROOM, "could not map " + size + " bytes: " + e.getMessage());
    }
  }

  public void retire(long segmentId) throws Refusal, IOException {
    receiveUntil(segmentId);
    find(segmentId).retire(false);
    live.remove(segmentId);
  }

  /** Retires the segment of a locator that says it is the only one. */
  public void retireIfDedicated(Envelope locate) {
    ImportedSegment segment = locate.getDedicated() ? live.remove(locate.getSegmentId()) : null;
    if (segment != null) {
      segment.retire(true);
    }
  }

  private ImportedSegment find(long segmentId) throws Refusal {
    ImportedSegment segment = live.get(segmentId);
    if (segment == null) {
      throw new Refusal(
          Rule.SEGMENT_UNKNOWN,
          "segment "
              + Unsigned.text(segmentId)
              + " has not come on the side channel, or was retired");
    }
    return segment;
  }

  /** Gives back the room of segments in which no buffer is held. Any thread may call it. */
  public void unmapIdle() {
    live.values().forEach(ImportedSegment::unmapIfIdle);
  }

  /** Lets go of every segment. Buffers that the application holds keep theirs mapped. */
  public void end() {
    live.values().forEach(segment -> segment.retire(false));
    live.clear();
  }
}
