package io.hurray4j.transport.internal.metrics;

import io.hurray4j.codec.Rule;
import io.hurray4j.transport.ConnectionObserver;
import io.hurray4j.transport.Counters;
import io.hurray4j.transport.Peer;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.internal.wire.Refusal;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One connection's counters. Only its event loop writes them; any thread may read. */
@SuppressWarnings("EnumOrdinal") // A path only indexes the array.
public final class ConnectionMetrics {
  private static final List<TransferPath> PATHS = List.of(TransferPath.values());
  private static final int CONNECTIONS = 0;
  private static final int LEASES = 1;
  private static final int SOCKET_BYTES = 2;
  private static final int TENSORS_SENT = 3;
  private static final int TENSORS_RECEIVED = 4;
  private static final int BYTES_SENT = 5;
  private static final int BYTES_RECEIVED = BYTES_SENT + PATHS.size();

  private final MetricsGroup group;
  private final AtomicLongArray values = new AtomicLongArray(BYTES_RECEIVED + PATHS.size());
  private final Map<Rule, Long> refusals = new ConcurrentHashMap<>();

  private @Nullable Observed observed;

  private record Observed(ConnectionObserver observer, Supplier<Peer> peer) {}

  /** Counters that count in {@code group} too, from when they are opened. */
  public ConnectionMetrics(MetricsGroup group) {
    this.group = group;
  }

  /** Tells {@code observer} of each transfer and refusal, and of a connection that breaks. */
  public void reportTo(Optional<ConnectionObserver> observer, Supplier<Peer> peer) {
    observed = observer.map(wanted -> new Observed(wanted, peer)).orElse(null);
  }

  public void open() {
    add(CONNECTIONS, 1);
    group.add(this);
    FlightEvents.retain();
  }

  public void close() {
    if (values.get(CONNECTIONS) > 0) {
      add(CONNECTIONS, -1);
      group.retire(this);
      FlightEvents.release();
    }
  }

  public void socket(long bytes) {
    add(SOCKET_BYTES, bytes);
  }

  public void leases(long change) {
    add(LEASES, change);
  }

  public void sent(String key, TransferPath path, long bytes) {
    add(TENSORS_SENT, 1);
    add(BYTES_SENT + path.ordinal(), bytes);
    FlightEvents.transfer(key, true, path, bytes);
    if (observed != null) {
      report((observer, peer) -> observer.onSent(peer, key, path, bytes));
    }
  }

  public void received(String key, TransferPath path, long bytes) {
    add(TENSORS_RECEIVED, 1);
    add(BYTES_RECEIVED + path.ordinal(), bytes);
    FlightEvents.transfer(key, false, path, bytes);
    if (observed != null) {
      report((observer, peer) -> observer.onReceived(peer, key, path, bytes));
    }
  }

  public void refused(Refusal refusal) {
    refusals.merge(refusal.rule(), 1L, Long::sum);
    FlightEvents.refusal(refusal);
    report((observer, peer) -> observer.onRefusal(peer, refusal.toTransferException()));
  }

  public void broken(Throwable cause) {
    report((observer, peer) -> observer.onBroken(peer, cause));
  }

  private void report(BiConsumer<ConnectionObserver, Peer> event) {
    try {
      if (observed != null) {
        event.accept(observed.observer, observed.peer.get());
      }
    } catch (RuntimeException failure) {
      System.getLogger(ConnectionMetrics.class.getName())
          .log(System.Logger.Level.WARNING, "the observer failed", failure);
    }
  }

  void addAll(ConnectionMetrics other) {
    for (int i = 0; i < values.length(); i++) {
      add(i, other.values.get(i));
    }
    other.refusals.forEach((rule, count) -> refusals.merge(rule, count, Long::sum));
  }

  private void add(int index, long change) {
    values.setRelease(index, values.getPlain(index) + change);
  }

  public Counters read() {
    return new Counters(
        values.get(CONNECTIONS),
        values.get(LEASES),
        values.get(SOCKET_BYTES),
        values.get(TENSORS_SENT),
        values.get(TENSORS_RECEIVED),
        byPath(BYTES_SENT),
        byPath(BYTES_RECEIVED),
        refusals);
  }

  private Map<TransferPath, Long> byPath(int first) {
    Map<TransferPath, Long> bytes = new EnumMap<>(TransferPath.class);
    PATHS.forEach(path -> bytes.put(path, values.get(first + path.ordinal())));
    return bytes;
  }
}
