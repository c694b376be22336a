package io.hurray4j.transport.internal.service;

import io.hurray4j.transport.CallObservation;
import io.hurray4j.transport.CallObserver;
import io.hurray4j.transport.CallTiming;
import io.hurray4j.transport.TransferException;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.proto.Timing;
import io.hurray4j.transport.internal.verb.InboundOperation;
import io.hurray4j.transport.internal.wire.Refusal;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Times one call at a server, for the service's observer and for the client. Thread-safe. */
final class CallMeter {
  private final InboundOperation operation;
  private final @Nullable CallObservation observation;
  private final long arrivedNanos = System.nanoTime();
  private volatile long queueNanos = -1;
  private volatile @Nullable CallTiming reported;

  private CallMeter(InboundOperation operation, @Nullable CallObservation observation) {
    this.operation = operation;
    this.observation = observation;
  }

  /** Returns the meter of a call that has just arrived, or null if nobody would read it. */
  static @Nullable CallMeter start(
      InboundOperation operation, Map<String, String> metadata, @Nullable CallObserver observer) {
    Envelope header = operation.header();
    if (observer != null) {
      return new CallMeter(operation, CallObservation.start(observer, header.getName(), metadata));
    }
    return header.getWantsTiming() ? new CallMeter(operation, null) : null;
  }

  /** Notes that the method starts on this thread. */
  CallObserver.@Nullable Scope enterMethod() {
    queueNanos = System.nanoTime() - arrivedNanos;
    return observation == null ? null : observation.enterMethod();
  }

  void report(CallTiming timing) {
    reported = timing;
  }

  /** Returns the times until now, or null if the method has not started. */
  @Nullable CallTiming timing() {
    long queued = queueNanos;
    if (reported != null || queued < 0) {
      return reported;
    }
    long running = System.nanoTime() - arrivedNanos - queued;
    return new CallTiming(Duration.ofNanos(queued), Duration.ofNanos(running), 1);
  }

  void addTo(Envelope.Builder result) {
    CallTiming timing = timing();
    if (timing != null && operation.header().getWantsTiming()) {
      result.setTiming(
          Timing.newBuilder()
              .setQueueNanos(TimeUnit.NANOSECONDS.convert(timing.queueTime()))
              .setMethodNanos(TimeUnit.NANOSECONDS.convert(timing.methodTime()))
              .setBatchSize(timing.batchSize()));
    }
  }

  /**
   * Notes the call's answer.
   *
   * @param refusal null for outputs
   * @param thrown what the method threw, or null
   */
  void end(@Nullable Refusal refusal, @Nullable Throwable thrown) {
    if (observation == null) {
      return;
    }
    Throwable failure = operation.cancellation();
    if (failure == null && refusal != null) {
      TransferException error = refusal.toTransferException();
      failure = thrown == null ? error : error.initCause(thrown);
    }
    observation.end(failure, timing());
  }
}
