package io.hurray4j.transport.internal.plane;

import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.transport.internal.connection.Link;
import io.hurray4j.transport.internal.metrics.ConnectionMetrics;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.Refusal;
import java.util.Arrays;

/**
 * The buffers that we have from the peer. Each is released once, and a run of them in one message.
 */
public final class BorrowedLeases {
  private static final int USUAL_RELEASES = 64;

  private final Link link;
  private final ConnectionMetrics metrics;
  private final IdSet live = new IdSet();

  // The ids that the peer has not been told of. Written under this object's lock.
  private long[] released = new long[USUAL_RELEASES];
  private volatile int releasedCount;

  public BorrowedLeases(Link link, ConnectionMetrics metrics) {
    this.link = link;
    this.metrics = metrics;
  }

  public int count() {
    return live.size();
  }

  public void start(long id) throws Refusal {
    if (id == 0 || !live.add(id)) {
      throw new Refusal(Rule.LEASE_IN_USE, "lease id " + Unsigned.text(id) + " is not free");
    }
    metrics.leases(1);
  }

  /** Ends a lease, on any thread. The peer is told at the session's next poll. */
  public void release(long id) {
    synchronized (this) {
      int count = releasedCount;
      if (count == released.length) {
        released = Arrays.copyOf(released, 2 * count);
      }
      released[count] = id;
      releasedCount = count + 1;
    }
    link.wake();
  }

  public void sendReleases() {
    if (releasedCount == 0) {
      return;
    }
    long[] ids = takeReleased();
    if (ids.length > 1) {
      Arrays.sort(ids); // However they were closed, neighbours then share one envelope.
    }
    long first = 0;
    long count = 0;
    for (long id : ids) {
      if (live.remove(id)) {
        if (id != first + count) {
          send(first, count);
          first = id;
          count = 0;
        }
        count++;
      }
    }
    send(first, count);
  }

  private synchronized long[] takeReleased() {
    long[] ids = Arrays.copyOf(released, releasedCount);
    releasedCount = 0;
    if (released.length > USUAL_RELEASES) {
      released = new long[USUAL_RELEASES];
    }
    return ids;
  }

  private void send(long first, long count) {
    if (count > 0) {
      metrics.leases(-count);
      Envelope.Builder release = Envelope.newBuilder().setKind(Envelope.Kind.RELEASE);
      release.setLeaseId(first).setMoreLeases(count - 1);
      link.send(new Message.Enveloped(Message.CONTROL_STREAM, release.build()));
    }
  }

  public void end() {
    metrics.leases(-live.size());
    live.clear();
  }
}
