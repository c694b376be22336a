package io.hurray4j.transport.internal.plane.segment;

import io.hurray4j.runtime.interop.Segment;
import io.hurray4j.transport.internal.connection.Workers;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * Retired segments that the peer may still have mapped, which keeps their memory in use. A peer
 * that is running unmaps them within moments, so their room is reused at once. If it has not
 * answered a ping after a second, they count against their budgets again until it does.
 */
final class UnreturnedSegments {
  /** Less than this is not worth a ping. */
  static final long LEAST_BYTES = 1 << 20;

  private static final long GRACE_MILLIS = 1000;

  private final List<Segment> segments;
  private final List<Runnable> refunds = new ArrayList<>();
  private boolean isReturned;

  private UnreturnedSegments(List<Segment> segments) {
    this.segments = segments;
  }

  /** Watches segments until {@code returned} completes, which it does if the connection ends. */
  static void watch(List<Segment> segments, CompletableFuture<?> returned) {
    UnreturnedSegments watched = new UnreturnedSegments(segments);
    Future<?> timer = Workers.schedule(watched::charge, GRACE_MILLIS, TimeUnit.MILLISECONDS);
    var unused =
        returned.whenComplete(
            (result, failure) -> {
              timer.cancel(false);
              watched.refund();
            });
  }

  private synchronized void charge() {
    if (!isReturned) {
      segments.forEach(segment -> refunds.add(segment.chargeAgain()));
    }
  }

  private synchronized void refund() {
    isReturned = true;
    refunds.forEach(Runnable::run);
  }
}
