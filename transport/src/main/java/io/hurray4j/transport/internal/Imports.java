package io.hurray4j.transport.internal;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.Unsigned;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.internal.Holder;
import io.hurray4j.runtime.internal.ImportedStorage;
import io.hurray4j.runtime.internal.Ledger;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.internal.linux.Mappings;
import io.hurray4j.runtime.internal.linux.Memfd;
import io.hurray4j.runtime.internal.linux.SystemCallException;
import io.hurray4j.transport.internal.proto.Envelope;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The shared memory that one peer lends us. A segment is checked and mapped when a valid handle
 * first needs it, and unmapped once it is retired and no buffer in it is held.
 */
final class Imports {
  /** A mapped segment. The table holds one reference and each lease one. */
  private final class Mapping {
    final MemorySegment memory;
    final AtomicInteger references = new AtomicInteger(1);

    Mapping(MemorySegment memory) {
      this.memory = memory;
      mappings.incrementAndGet();
    }

    void release() {
      if (references.decrementAndGet() == 0) {
        Mappings.unmap(memory);
        budget.refund(Mappings.wholePages(memory.byteSize()));
        mappings.decrementAndGet();
      }
    }
  }

  private final Link link;
  private final SideChannel sideChannel;
  private final Ledger budget;
  private final Limits limits;
  private final Map<Long, Integer> unmapped = new HashMap<>();
  private final Map<Long, Mapping> mapped = new HashMap<>();
  private final AtomicInteger mappings = new AtomicInteger();
  private final Set<Long> leases = new HashSet<>();
  private final Queue<Long> released = new ConcurrentLinkedQueue<>();
  private volatile int liveLeases;

  Imports(Link link, SideChannel sideChannel, Ledger budget, Limits limits) {
    this.link = link;
    this.sideChannel = sideChannel;
    this.budget = budget;
    this.limits = limits;
  }

  int liveLeases() {
    return liveLeases;
  }

  /**
   * Returns the buffer that {@code locate} lends. If it is refused, its lease has been released.
   */
  Bytes borrow(Envelope locate, BufferHandle handle) throws Refusal, IOException {
    long leaseId = admit(locate);
    try {
      if (leases.size() > limits.maxLeases()) {
        throw new Refusal(
            Rule.LIMIT_EXCEEDED, "we hold " + limits.maxLeases() + " leases, which is the limit");
      }
      Mapping mapping = map(locate, handle);
      mapping.references.incrementAndGet();
      Runnable onFree =
          () -> {
            mapping.release();
            released.add(leaseId);
            link.wake();
          };
      MemorySegment memory = mapping.memory.asSlice(locate.getOffset(), handle.byteSize());
      return new Holder(
          new ImportedStorage(memory, handle.alignment(), "a peer's memory", budget, onFree));
    } catch (Refusal refusal) {
      sendRelease(leaseId);
      throw refusal;
    }
  }

  /** Releases a lease unused, as for a stream that was refused. */
  void decline(Envelope locate) throws Refusal, IOException {
    sendRelease(admit(locate));
  }

  /** Takes in a lease, and its segment's descriptor, which must not be left in the side channel. */
  private long admit(Envelope locate) throws Refusal, IOException {
    receiveUntil(locate.getSegmentId());
    long leaseId = locate.getLeaseId();
    if (leaseId == 0 || !leases.add(leaseId)) {
      throw new Refusal(Rule.LEASE_IN_USE, "lease id " + Unsigned.text(leaseId) + " is not free");
    }
    liveLeases = leases.size();
    return leaseId;
  }

  private void receiveUntil(long segmentId) throws IOException {
    while (!isKnown(segmentId)) {
      SideChannel.Arrival arrival = sideChannel.receive();
      if (arrival == null) {
        return;
      }
      if (isKnown(arrival.segmentId()) || unmapped.size() >= limits.maxSegments()) {
        Libc.close(arrival.descriptor());
        throw new IOException(
            "segment "
                + Unsigned.text(arrival.segmentId())
                + " was sent twice, or is one more than the "
                + limits.maxSegments()
                + " that may wait unused");
      }
      unmapped.put(arrival.segmentId(), arrival.descriptor());
    }
  }

  private boolean isKnown(long segmentId) {
    return mapped.containsKey(segmentId) || unmapped.containsKey(segmentId);
  }

  private Mapping map(Envelope locate, BufferHandle handle) throws Refusal {
    long segmentId = locate.getSegmentId();
    Mapping mapping = mapped.get(segmentId);
    if (mapping != null) {
      checkRange(locate.getOffset(), handle, mapping.memory.byteSize());
      return mapping;
    }
    Integer descriptor = unmapped.get(segmentId);
    if (descriptor == null) {
      throw unknown(segmentId);
    }
    long size;
    try {
      size = Memfd.sealedSize(descriptor);
    } catch (IOException e) {
      throw new Refusal(
          Rule.SEGMENT_NOT_SEALED, "segment " + Unsigned.text(segmentId) + ": " + e.getMessage());
    }
    checkRange(locate.getOffset(), handle, size);
    mapping = new Mapping(mapWithinBudget(descriptor, size));
    mapped.put(segmentId, mapping);
    unmapped.remove(segmentId);
    Libc.close(descriptor);
    return mapping;
  }

  private MemorySegment mapWithinBudget(int descriptor, long size) throws Refusal {
    if (mappings.get() >= limits.maxSegments()) {
      throw new Refusal(
          Rule.LIMIT_EXCEEDED, "we hold " + limits.maxSegments() + " segments, which is the limit");
    }
    // Within a page of 2^63 the rounding wraps, and no budget has room for that.
    long pages = Math.max(size, Mappings.wholePages(size));
    try {
      budget.reserve(pages);
      return Mappings.mapShared(descriptor, size, false);
    } catch (NoRoomException e) {
      throw new Refusal(Rule.NO_ROOM, String.valueOf(e.getMessage()));
    } catch (SystemCallException e) {
      budget.refund(pages);
      throw new Refusal(Rule.NO_ROOM, "could not map " + size + " bytes: " + e.getMessage());
    }
  }

  // Every mapping starts at a multiple of the largest alignment served, so the offset decides.
  private static void checkRange(long offset, BufferHandle handle, long segmentSize)
      throws Refusal {
    if (!Unsigned.fits(offset, handle.byteSize(), segmentSize)) {
      throw new Refusal(
          Rule.LOCATOR_OUT_OF_BOUNDS,
          handle.byteSize()
              + " bytes at "
              + Unsigned.text(offset)
              + " do not fit a segment of "
              + segmentSize);
    }
    if (offset % handle.alignment() != 0) {
      throw new Refusal(
          Rule.LOCATOR_MISALIGNED,
          "the offset is " + offset + "; the handle declares alignment " + handle.alignment());
    }
  }

  void retire(long segmentId) throws Refusal, IOException {
    receiveUntil(segmentId);
    Mapping mapping = mapped.remove(segmentId);
    Integer descriptor = unmapped.remove(segmentId);
    if (mapping != null) {
      mapping.release();
    } else if (descriptor != null) {
      Libc.close(descriptor);
    } else {
      throw unknown(segmentId);
    }
  }

  private static Refusal unknown(long segmentId) {
    return new Refusal(
        Rule.SEGMENT_UNKNOWN,
        "segment "
            + Unsigned.text(segmentId)
            + " has not come on the side channel, or was retired");
  }

  /** Tells the peer of the buffers that have been closed, on any thread, since the last call. */
  void sendReleases() {
    for (Long leaseId = released.poll(); leaseId != null; leaseId = released.poll()) {
      sendRelease(leaseId);
    }
  }

  private void sendRelease(long leaseId) {
    if (leases.remove(leaseId)) {
      liveLeases = leases.size();
      Envelope release =
          Envelope.newBuilder().setKind(Envelope.Kind.RELEASE).setLeaseId(leaseId).build();
      link.send(new Message.Enveloped(Session.CONTROL_STREAM, release));
    }
  }

  /** Lets go of every segment. Buffers that the application holds keep theirs mapped. */
  void end() {
    unmapped.values().forEach(Libc::close);
    mapped.values().forEach(Mapping::release);
    unmapped.clear();
    mapped.clear();
    leases.clear();
    liveLeases = 0;
  }
}
