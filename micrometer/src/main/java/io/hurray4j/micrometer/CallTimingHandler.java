package io.hurray4j.micrometer;

import static java.util.Objects.requireNonNull;

import io.hurray4j.transport.CallTiming;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;

/**
 * Records where the time of a {@link MicrometerCallObserver}'s calls went. Beside an observation
 * such as {@code hurray4j.call} it keeps the timers {@code hurray4j.call.queue} and {@code
 * hurray4j.call.method}, and the summary {@code hurray4j.call.batch.size}.
 */
public final class CallTimingHandler implements ObservationHandler<Observation.Context> {
  private final MeterRegistry meters;

  /** A handler that records in {@code meters}. */
  public CallTimingHandler(MeterRegistry meters) {
    this.meters = requireNonNull(meters);
  }

  @Override
  public boolean supportsContext(Observation.Context context) {
    return true; // Only its end shows whether an observation has a timing.
  }

  @Override
  public void onStop(Observation.Context context) {
    CallTiming timing = context.get(CallTiming.class);
    if (timing != null) {
      String name = context.getName();
      Tags tags =
          Tags.of("method", requireNonNull(context.getLowCardinalityKeyValue("method")).getValue());
      meters.timer(name + ".queue", tags).record(timing.queueTime());
      meters.timer(name + ".method", tags).record(timing.methodTime());
      meters.summary(name + ".batch.size", tags).record(timing.batchSize());
    }
  }
}
