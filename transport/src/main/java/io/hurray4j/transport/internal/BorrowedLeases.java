package io.hurray4j.transport.internal;

import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.transport.internal.proto.Envelope;
import java.util.Arrays;

/**
 * The buffers that we have from the peer. Each is released once, and a run of them in one message.
 */
final class BorrowedLeases {
  private static final int USUAL_RELEASES = 64;

  private final Link link;
  private final Meter meter;
  private final IdSet live = new IdSet();

  // The ids that the peer has not been told of. Written under this object's lock.
  private long[] released = new long[USUAL_RELEASES];
  private volatile int releasedCount;

  BorrowedLeases(Link link, Meter meter) {
    this.link = link;
    this.meter = meter;
  }

  int count() {
    return live.size();
  }

  void start(long id) throws Refusal {
    if (id == 0 || !live.add(id)) {
      throw new Refusal(Rule.LEASE_IN_USE, "lease id " + Unsigned.text(id) + " is not free");
    }
    meter.leases(1);
  }

  /** Ends a lease, on any thread. The peer is told at the session's next poll. */
  void release(long id) {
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

  void sendReleases() {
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
      meter.leases(-count);
      Envelope.Builder release = Envelope.newBuilder().setKind(Envelope.Kind.RELEASE);
      release.setLeaseId(first).setMoreLeases(count - 1);
      link.send(new Message.Enveloped(Session.CONTROL_STREAM, release.build()));
    }
  }

  void end() {
    meter.leases(-live.size());
    live.clear();
  }
}
