package io.hurray4j.transport;

import io.hurray4j.codec.Rule;
import io.hurray4j.transport.internal.metrics.MetricsGroup;
import java.util.Map;

/**
 * What a connection, a server or the whole process has done, at one moment. Immutable. The
 * process's are also the JFR event {@code io.hurray4j.Counters}. A later release may add
 * components.
 *
 * @param connections those that are open
 * @param liveLeases buffers that are lent or borrowed, and not released yet
 * @param socketBytes all bytes written and read, side channels and rings included, before any
 *     encryption
 * @param tensorsSent puts that were accepted, and replies that were sent whole
 * @param tensorsReceived tensors that arrived whole
 * @param bytesSent their payload, for every path
 * @param bytesReceived their payload, for every path
 * @param refusals the errors that were sent, by the rule they named
 */
public record Counters(
    long connections,
    long liveLeases,
    long socketBytes,
    long tensorsSent,
    long tensorsReceived,
    Map<TransferPath, Long> bytesSent,
    Map<TransferPath, Long> bytesReceived,
    Map<Rule, Long> refusals) {
  public Counters {
    bytesSent = Map.copyOf(bytesSent);
    bytesReceived = Map.copyOf(bytesReceived);
    refusals = Map.copyOf(refusals);
  }

  /** Returns the sums over every connection that this process has had. */
  public static Counters ofProcess() {
    return MetricsGroup.PROCESS.read();
  }
}
