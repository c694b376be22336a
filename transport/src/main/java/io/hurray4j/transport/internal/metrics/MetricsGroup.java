package io.hurray4j.transport.internal.metrics;

import io.hurray4j.transport.Counters;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Sums the counters of several connections, open and closed, such as a server's. Thread-safe. */
public final class MetricsGroup {
  public static final MetricsGroup PROCESS = new MetricsGroup(null);

  private final @Nullable MetricsGroup parent;
  private final Set<ConnectionMetrics> open = new HashSet<>();
  private final ConnectionMetrics closed = new ConnectionMetrics(this);

  private MetricsGroup(@Nullable MetricsGroup parent) {
    this.parent = parent;
  }

  /** Returns a group whose connections count in this one too. */
  public MetricsGroup newGroup() {
    return new MetricsGroup(this);
  }

  synchronized void add(ConnectionMetrics metrics) {
    open.add(metrics);
    if (parent != null) {
      parent.add(metrics);
    }
  }

  synchronized void retire(ConnectionMetrics metrics) {
    open.remove(metrics);
    closed.addAll(metrics);
    if (parent != null) {
      parent.retire(metrics);
    }
  }

  public synchronized Counters read() {
    ConnectionMetrics sum = new ConnectionMetrics(this);
    sum.addAll(closed);
    open.forEach(sum::addAll);
    return sum.read();
  }
}
