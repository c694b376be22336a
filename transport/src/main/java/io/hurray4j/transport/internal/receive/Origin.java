package io.hurray4j.transport.internal.receive;

import io.hurray4j.runtime.interop.Lendable;
import io.hurray4j.transport.Peer;
import io.hurray4j.transport.internal.connection.Connection;
import io.hurray4j.transport.internal.connection.Workers;
import io.hurray4j.transport.internal.plane.LentLeases;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** The connection that a tensor came on, as a store sees it. Usable from any thread. */
public final class Origin {
  private final Connection connection;
  private final DeliveryQueue deliveries;
  private final LentLeases leases;
  private final AtomicLong storedBytes = new AtomicLong();

  Origin(Connection connection, DeliveryQueue deliveries, LentLeases leases) {
    this.leases = leases;
    this.connection = connection;
    this.deliveries = deliveries;
  }

  public Peer peer() {
    return connection.link().peer();
  }

  /** Returns whether this server's clients can map its memory. */
  public boolean sharesMemory() {
    return connection.link().isLocal() && connection.options().sharedMemory();
  }

  /** Shows {@code reader} what the peer has been lent, as {@link LentLeases#forEach} does. */
  public void forEachLease(Consumer<Lendable> reader) {
    leases.forEach(reader);
  }

  /** Returns the bytes that stores keep for this connection. It outlives the connection. */
  public AtomicLong storedBytes() {
    return storedBytes;
  }

  public long maxStoredBytes() {
    return connection.options().maxConnectionBytes();
  }

  /** Returns whether the caller is this connection's event loop. */
  public boolean inEventLoop() {
    return connection.link().inEventLoop();
  }

  /**
   * From the event loop, runs a long copy on a worker. Until it ends the connection is not read, so
   * the peer's later messages keep their order and cannot pile up.
   */
  public void copyInTurn(Runnable copy) {
    connection.link().setInputHeld(true);
    deliveries.hold(true);
    Workers.copy(
        () -> {
          try {
            copy.run();
          } finally {
            connection.tasks().post(this::resume, ended -> {});
          }
        });
  }

  private void resume() {
    connection.link().setInputHeld(false);
    deliveries.hold(false); // Last, since the next delivery may hold the input again.
  }
}
