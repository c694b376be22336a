package io.hurray4j.transport.internal;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.Unsigned;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.internal.Ledger;
import io.hurray4j.runtime.internal.Segment;
import io.hurray4j.runtime.internal.SegmentPool;
import io.hurray4j.runtime.internal.SharedStorage;
import io.hurray4j.runtime.internal.Storage;
import io.hurray4j.transport.TransportOptions;
import io.hurray4j.transport.internal.proto.Envelope;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * The shared memory that we lend to one peer. A lease holds a reference to its storage, so until it
 * ends the memory is neither reused nor written.
 */
final class Exports {
  /** A segment whose descriptor the peer has. */
  private static final class Export {
    final long id;
    int leases;

    Export(long id) {
      this.id = id;
    }
  }

  private record Lease(Storage storage, SharedStorage shared, Export export) {}

  private final Link link;
  private final SideChannel sideChannel;
  private final SegmentPool pool;
  private final Map<Segment, Export> segments = new HashMap<>();
  private final Map<Long, Lease> leases = new HashMap<>();
  private final Queue<Segment> retired = new ConcurrentLinkedQueue<>();
  private volatile int liveLeases;
  private long lastSegmentId;
  private long lastLeaseId;

  Exports(Link link, SideChannel sideChannel, TransportOptions options, Ledger total) {
    this.link = link;
    this.sideChannel = sideChannel;
    this.pool =
        new SegmentPool(
            "connection pool",
            options.maxConnectionBytes(),
            options.limits().maxSegments(),
            total,
            segment -> {
              retired.add(segment);
              link.wake();
            });
  }

  Allocator pool() {
    return pool;
  }

  int liveLeases() {
    return liveLeases;
  }

  /** Returns why these buffers have to be copied, or null if the peer can map them all. */
  @Nullable String whyNotLendable(List<Storage> buffers) {
    for (int i = 0; i < buffers.size(); i++) {
      SharedStorage shared = buffers.get(i).asShared();
      if (shared == null && buffers.get(i).byteSize() > 0) {
        return "buffer " + i + " is not in shared memory that this process allocated";
      }
      if (shared != null && shared.pool() != null && !pool.equals(shared.pool())) {
        return "buffer " + i + " is in the pool of another connection";
      }
    }
    return null;
  }

  /** Returns whether lending these buffers would give the peer a segment that it does not have. */
  boolean bringsSegment(List<Storage> buffers) {
    for (Storage buffer : buffers) {
      SharedStorage shared = buffer.asShared();
      if (shared != null && !segments.containsKey(shared.segment())) {
        return true;
      }
    }
    return false;
  }

  /** Gives the peer back the room that our idle segments take. */
  void retireIdle() {
    pool.trim();
  }

  /** Lends one buffer. Returns false, having done nothing, if the side channel is full. */
  boolean lend(int streamId, Storage storage) throws IOException {
    SharedStorage shared = requireNonNull(storage.asShared());
    Segment segment = shared.segment();
    Export export = segments.get(segment);
    if (export == null) {
      if (!sideChannel.send(lastSegmentId + 1, segment.descriptor())) {
        return false;
      }
      export = new Export(++lastSegmentId);
      segments.put(segment, export);
      if (shared.pool() != null) {
        segment.closeDescriptor();
      } else {
        // This peer can keep its mapping, and must not see what is written for the next.
        storage.markSharedForGood();
      }
    }
    export.leases++;
    leases.put(++lastLeaseId, new Lease(storage.retain(), shared, export));
    liveLeases = leases.size();
    Envelope locate =
        Envelope.newBuilder()
            .setKind(Envelope.Kind.LOCATE)
            .setLeaseId(lastLeaseId)
            .setSegmentId(export.id)
            .setOffset(shared.offset())
            .build();
    link.send(new Message.Enveloped(streamId, locate));
    return true;
  }

  void release(long leaseId) throws Refusal {
    Lease lease = leases.remove(leaseId);
    if (lease == null) {
      throw new Refusal(Rule.LEASE_UNKNOWN, "lease " + Unsigned.text(leaseId) + " is not live");
    }
    // The peer's budget counts whole segments, so it keeps a dedicated one no longer than it must.
    if (--lease.export.leases == 0 && lease.shared.pool() == null) {
      retire(lease.shared.segment());
    }
    lease.storage.release();
    liveLeases = leases.size();
  }

  void sendRetirements() {
    for (Segment segment = retired.poll(); segment != null; segment = retired.poll()) {
      retire(segment);
    }
  }

  private void retire(Segment segment) {
    Export export = segments.remove(segment);
    if (export != null) {
      Envelope retire =
          Envelope.newBuilder().setKind(Envelope.Kind.RETIRE).setSegmentId(export.id).build();
      link.send(new Message.Enveloped(Session.CONTROL_STREAM, retire));
    }
  }

  /** Ends every lease. A peer that was cut off may still be reading, so none of it is reused. */
  void end() {
    pool.shutDown();
    for (Lease lease : leases.values()) {
      lease.storage.markSharedForGood();
      lease.storage.release();
    }
    leases.clear();
    segments.clear();
    liveLeases = 0;
  }
}
