package io.hurray4j.transport.internal.connection;

import io.hurray4j.codec.Limits;
import io.hurray4j.transport.TransportOptions;
import io.hurray4j.transport.internal.metrics.ConnectionMetrics;

/** The parts of one connection that its planes, its sender, its receiver and its verbs all use. */
public record Connection(
    Link link,
    Outbox out,
    SessionTasks tasks,
    ConnectionMemory memory,
    ConnectionHeap heap,
    ConnectionMetrics metrics,
    TransportOptions options) {

  public Connection(Link link, TransportOptions options, ConnectionMetrics metrics) {
    this(
        link,
        new Outbox(link),
        new SessionTasks(link),
        new ConnectionMemory(options),
        new ConnectionHeap(),
        metrics,
        options);
  }

  public Limits limits() {
    return options.limits();
  }
}
