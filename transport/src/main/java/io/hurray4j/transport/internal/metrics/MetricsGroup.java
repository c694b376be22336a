package io.hurray4j.transport.internal.metrics;

import io.hurray4j.transport.Counters;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The meters of a server's connections, or of the process's, open and closed. Thread-safe. */
public final class MetricsGroup {
  public static final MetricsGroup PROCESS = new MetricsGroup(null);

  static {
    FlightEvents.listen();
  }

  private final @Nullable MetricsGroup parent;
  private final Set<ConnectionMetrics> open = new HashSet<>();
  private final ConnectionMetrics closed = new ConnectionMetrics(this);

  private MetricsGroup(@Nullable MetricsGroup parent) {
    this.parent = parent;
  }

  /** Returns a group whose meters count in this one too. */
  public MetricsGroup newGroup() {
    return new MetricsGroup(this);
  }

  synchronized void add(ConnectionMetrics meter) {
    open.add(meter);
    if (parent != null) {
      parent.add(meter);
    }
  }

  synchronized void retire(ConnectionMetrics meter) {
    open.remove(meter);
    closed.addAll(meter);
    if (parent != null) {
      parent.retire(meter);
    }
  }

  public synchronized Counters read() {
    ConnectionMetrics sum = new ConnectionMetrics(this);
    sum.addAll(closed);
    open.forEach(sum::addAll);
    return sum.read();
  }
}
