package io.hurray4j.workers;

import io.hurray4j.transport.Call;
import io.hurray4j.transport.CallTiming;
import io.hurray4j.transport.TensorService;

/** Passes the calls of other processes to a pool, and its answers back. */
record PoolService(PoolSettings settings, Scheduler scheduler)
    implements TensorService.AsyncMethod {
  @Override
  public void start(Call call) {
    PendingCall pending =
        new PendingCall(
            settings,
            scheduler.newFuture(),
            call.method(),
            call.inputs(),
            call.timeLeft().orElse(settings.timeout()));
    pending
        .result()
        .addListener(
            (outputs, failure) -> {
              CallTiming timing = pending.timing();
              if (timing != null) {
                call.reportTiming(timing);
              }
              if (failure == null) {
                call.respond(outputs);
              } else {
                call.relayFailure(failure);
              }
            });
    scheduler.submit(pending);
    var unused = call.whenCancelled().thenRun(() -> pending.result().cancel(false));
  }
}
