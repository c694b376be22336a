package io.hurray4j.transport.internal.plane;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Rule;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.interop.PeerPool;
import io.hurray4j.transport.TransferException;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.internal.connection.Connection;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.wire.Refusal;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The data planes of one connection, its leases, and its policy on copies. There is always a plane
 * that copies; those that lend memory are added when the handshake has found a way to.
 */
public final class Planes {
  private final Connection connection;
  private final DataPlane copying;
  private final LentLeases lent;
  private final BorrowedLeases borrowed;
  private volatile List<DataPlane> lending = List.of();
  private volatile @Nullable Allocator answerAllocator;
  private String whyNoLending;
  private long leaseHeapBytes;
  private boolean leasesFillHeap;

  public Planes(Connection connection, DataPlane copying, String whyNoLending) {
    this.connection = connection;
    this.copying = copying;
    this.whyNoLending = whyNoLending;
    this.lent = new LentLeases(connection.metrics());
    this.borrowed = new BorrowedLeases(connection.link(), connection.metrics());
    connection.out().sendReleasesWith(borrowed::sendReleases);
  }

  public LentLeases lent() {
    return lent;
  }

  public BorrowedLeases borrowed() {
    return borrowed;
  }

  /** Adds the planes that copy nothing, the one for host memory first. */
  public void startLending(List<DataPlane> planes) {
    lending = planes;
  }

  public void cannotLend(String reason) {
    whyNoLending = reason;
  }

  public DataPlane copying() {
    return copying;
  }

  /** Returns the planes that copy nothing, in the order in which they are tried. */
  public List<DataPlane> lending() {
    return lending;
  }

  /** Returns why every transfer on this connection copies, or null if some need not. */
  public @Nullable String whyAllCopy() {
    return lending.isEmpty() ? whyNoLending : null;
  }

  /** Returns why nothing can be lent now, or null if something can. */
  public @Nullable String whyCannotLend() {
    return leasesFillHeap ? "the peer holds more leases than there is heap for" : whyAllCopy();
  }

  /** Returns why a tensor came through the socket, as far as this end can tell. */
  public String whyReceivedCopy() {
    return lending.isEmpty()
        ? whyNoLending
        : "the peer could not share the tensor's memory on this connection";
  }

  /** Returns the path of a tensor that has no bytes, on which both ends agree. */
  public TransferPath pathIfEmpty() {
    return (lending.isEmpty() ? copying : lending.getFirst()).path();
  }

  /** Refuses a copy that this end's policy, or the transfer's own, forbids. */
  public void requireCopyAllowed(AccessPolicy own, String reason) throws Refusal {
    if (own == AccessPolicy.ZERO_COPY || connection.options().policy() == AccessPolicy.ZERO_COPY) {
      throw new Refusal(Rule.WOULD_COPY, reason);
    }
  }

  /** Returns where the application allocates what it sends. Any thread may ask. */
  public Allocator allocator() {
    for (DataPlane plane : lending) {
      Allocator pool = plane.allocator();
      if (pool != null) {
        return pool;
      }
    }
    return connection.memory().quota().allocator();
  }

  /** As {@link #allocator}, for an answer, whose maker need not know that the peer has gone. */
  public Allocator answerAllocator() {
    Allocator made = answerAllocator;
    if (made == null) {
      made = PeerPool.following(this::allocator); // It has no state, so a second does no harm.
      answerAllocator = made;
    }
    return made;
  }

  /** Returns where the application allocates what it sends from a device. Any thread may ask. */
  public DeviceContext deviceContext(DeviceTag device) {
    for (DataPlane plane : lending) {
      DeviceContext pool = plane.deviceContext(device);
      if (pool != null) {
        return pool;
      }
    }
    return connection.memory().context(device);
  }

  /**
   * Starts a locator's lease and returns its plane. Unless this throws, {@link #settle} follows.
   */
  public DataPlane admit(Envelope locator) throws Refusal, IOException {
    for (DataPlane plane : lending) {
      if (plane.reads(locator)) {
        plane.onLocator(locator);
        try {
          borrowed.start(locator.getLeaseId());
          return plane;
        } catch (Refusal inUse) {
          plane.afterLocator(locator);
          throw inUse;
        }
      }
    }
    throw notLending(locator);
  }

  /** Refuses to use the lease that was just started, if it is one too many. */
  public void requireRoomForLease() throws Refusal {
    int most = connection.limits().maxLeases();
    if (borrowed.count() > most) {
      throw new Refusal(Rule.LIMIT_EXCEEDED, "we hold " + most + " leases, which is the limit");
    }
  }

  /** Finishes with a locator, and releases its lease if no buffer came of it. */
  public void settle(DataPlane plane, Envelope locator, boolean used) {
    plane.afterLocator(locator);
    if (!used) {
      borrowed.release(locator.getLeaseId());
    }
  }

  public void onRelease(Envelope release) throws Refusal {
    if (lending.isEmpty()) {
      throw notLending(release);
    }
    lent.onRelease(release);
  }

  public void onRetire(Envelope retire) throws Refusal, IOException {
    for (DataPlane plane : lending) {
      if (plane.retire(retire.getSegmentId())) {
        return;
      }
    }
    throw notLending(retire);
  }

  private static Refusal notLending(Envelope envelope) {
    return Refusal.unexpected("no " + envelope.getKind() + " is due without a side channel");
  }

  public void onPeerError(int streamId, TransferException error) {
    lending.forEach(plane -> plane.onPeerError(streamId, error));
  }

  /** Lets each plane send what it has, and counts the heap that the peer's leases take. */
  public void poll() {
    for (DataPlane plane : lending) {
      plane.poll();
    }
    long change = lent.heapBytes() - leaseHeapBytes;
    try {
      if (change > 0) {
        connection.heap().charge(change);
      } else {
        connection.heap().refund(-change);
      }
      leaseHeapBytes += change;
      leasesFillHeap = false;
    } catch (Refusal noRoom) {
      leasesFillHeap = true;
    }
  }

  public void end() {
    lending.forEach(DataPlane::end);
    lent.end();
    borrowed.end();
  }
}
