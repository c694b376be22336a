package io.hurray4j.transport;

import java.time.Duration;
import java.util.Optional;

/**
 * A call that has ended, as a {@link CallObserver} sees it. Immutable.
 *
 * @param failure what its caller gets in place of outputs. At a service, its cause is what the
 *     method threw
 * @param totalTime from {@link CallObserver#onStart} until now
 * @param timing empty if the method never started; and at a client, if the call failed or the
 *     server reports no times
 */
public record CallEvent(
    String method, Optional<Throwable> failure, Duration totalTime, Optional<CallTiming> timing) {
  /** Returns how the call ended. */
  public CallOutcome outcome() {
    return CallOutcome.of(failure.orElse(null));
  }
}
