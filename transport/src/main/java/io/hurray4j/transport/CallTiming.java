package io.hurray4j.transport;

import java.time.Duration;

/**
 * Where a call spent its time at the server or in a pool. Immutable.
 *
 * @param queueTime from when the call had arrived whole until its method started
 * @param methodTime from then until the method answered
 * @param batchSize the size of the batch that it ran in, or 1 if calls are not batched
 */
public record CallTiming(Duration queueTime, Duration methodTime, int batchSize) {
  public CallTiming {
    if (queueTime.isNegative() || methodTime.isNegative() || batchSize < 1) {
      throw new IllegalArgumentException(
          "the times are %s and %s and the batch size %d; they must be at least 0, 0 and 1"
              .formatted(queueTime, methodTime, batchSize));
    }
  }
}
