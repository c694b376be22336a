package io.hurray4j.transport.internal.plane.segment;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.interop.Segment;
import io.hurray4j.transport.internal.connection.Connection;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.unix.SegmentFile;
import io.hurray4j.transport.internal.unix.SideChannel;
import io.hurray4j.transport.internal.wire.Message;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;

/**
 * The segments of one connection, on the host and on the GPU. It numbers ours, sends each once and
 * retires it; and it gives each of the peer's to the plane of its kind. It runs on the session's
 * thread.
 */
public final class SegmentChannel {
  // Beyond those that may be mapped: segments whose descriptors are ahead of their locators.
  private static final int MAX_UNMAPPED = 1024;
  private static final long GPU_BIT = 1L << 63;

  /** Where a segment's memory is. */
  public enum Kind {
    HOST,
    GPU
  }

  private final Connection connection;
  private final SideChannel sideChannel;
  private final boolean carriesGpu;
  private final Map<Kind, LiveSegments<?>> imports = new EnumMap<>(Kind.class);
  // The segments that the peer has been sent and may be named again.
  private final Map<Segment, Long> sentIds = new HashMap<>();
  private final Queue<Segment> dropped = new ConcurrentLinkedQueue<>();
  private final Consumer<Segment> onDrop;
  private long lastNumber;

  /**
   * Takes over {@code sideChannel}.
   *
   * @param carriesGpu whether both ends have offered GPU segments, and so keep high ids for them
   */
  public SegmentChannel(Connection connection, SideChannel sideChannel, boolean carriesGpu) {
    this.connection = connection;
    this.sideChannel = sideChannel;
    this.carriesGpu = carriesGpu;
    this.onDrop =
        segment -> {
          dropped.add(segment);
          connection.link().wake();
        };
  }

  public void receiveInto(Kind kind, LiveSegments<?> segments) {
    imports.put(kind, segments);
  }

  public Kind kindOf(long segmentId) {
    return carriesGpu && (segmentId & GPU_BIT) != 0 ? Kind.GPU : Kind.HOST;
  }

  /** Returns whether a segment is of the pool that this peer shares with others. */
  public boolean isInSharedPool(Segment segment) {
    Allocator owner = segment.owner();
    return owner != null
        && owner.equals(connection.options().sharedPool().orElse(null))
        && segment.descriptor() >= 0;
  }

  /** Sends a segment unless the peer has it, and returns its id: 0 if the side channel is full. */
  public long passOnce(Segment segment, Kind kind) throws IOException {
    Long known = sentIds.get(segment);
    if (known != null) {
      return known;
    }
    segment.prepareForPeer();
    long id = pass(segment, kind);
    if (id != 0) {
      sentIds.put(segment, id);
      segment.addDropListener(onDrop);
      if (segment.sharing() == Segment.Sharing.POOLED && !isInSharedPool(segment)) {
        segment.closeDescriptor();
      }
    }
    return id;
  }

  /** Sends a segment under a new id, and returns that: 0 if the side channel is full. */
  public long pass(Segment segment, Kind kind) throws IOException {
    long id = (lastNumber + 1) | (kind == Kind.GPU ? GPU_BIT : 0);
    if (!sideChannel.send(id, segment.descriptor())) {
      return 0;
    }
    connection.metrics().socket(Long.BYTES);
    lastNumber++;
    return id;
  }

  /** Retires the segments that have been dropped since the last call. */
  public void sendRetirements() {
    if (dropped.isEmpty()) {
      return;
    }
    List<Segment> retired = new ArrayList<>();
    for (Segment segment = dropped.poll(); segment != null; segment = dropped.poll()) {
      Long id = sentIds.remove(segment);
      if (id != null) {
        Envelope retire =
            Envelope.newBuilder().setKind(Envelope.Kind.RETIRE).setSegmentId(id).build();
        connection.out().send(new Message.Enveloped(Message.CONTROL_STREAM, retire));
        retired.add(segment);
      }
    }
    if (retired.stream().mapToLong(Segment::chargedBytes).sum() >= UnreturnedSegments.LEAST_BYTES) {
      UnreturnedSegments.watch(retired, connection.out().whenRead());
    }
  }

  /** Reads the side channel up to a segment, whose descriptor must not be left there. */
  public void receiveUntil(long segmentId) throws IOException {
    while (!importsOf(segmentId).contains(segmentId)) {
      SideChannel.Arrival arrival = sideChannel.receive();
      if (arrival == null) {
        return;
      }
      connection.metrics().socket(Long.BYTES);
      LiveSegments<?> live = importsOf(arrival.segmentId());
      int most = connection.limits().maxSegments() + MAX_UNMAPPED;
      if (live.contains(arrival.segmentId()) || live.count() >= most) {
        new SegmentFile(arrival.descriptor()).closeDescriptor();
        throw new IOException(
            "segment "
                + Unsigned.text(arrival.segmentId())
                + " was sent twice, or is one more than the "
                + most
                + " that may be live");
      }
      live.add(arrival);
    }
  }

  private LiveSegments<?> importsOf(long segmentId) {
    return requireNonNull(imports.get(kindOf(segmentId)));
  }

  public void close() {
    sentIds.keySet().forEach(segment -> segment.removeDropListener(onDrop));
    sentIds.clear();
    sideChannel.close();
  }
}
