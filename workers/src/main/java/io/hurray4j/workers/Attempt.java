package io.hurray4j.workers;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Rule;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.transport.CallOutcome;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.Transfer;
import io.hurray4j.transport.TransferException;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One run of a batch on a worker, and the rules for what follows it.
 *
 * <p>The worker is told of no deadline and no cancellation. A call that is cancelled is never
 * answered, and only the answer shows that the worker has left the method.
 */
final class Attempt {
  // The second one shows that the call is the cause, and not a kill from outside.
  private static final int MOST_WORKERS_LOST = 2;
  static final int CPUS = Math.max(2, Runtime.getRuntime().availableProcessors());

  /**
   * What an attempt came to.
   *
   * @param retries the calls to try again, in new batches; either all of them or none
   * @param answer completes the calls if they are not tried again
   */
  record Verdict(boolean workerLost, List<List<PendingCall>> retries, Runnable answer) {}

  /** When a batch was sent and answered, and its size. */
  record Run(long startedAt, long endedAt, long rows) {}

  private final PoolSettings settings;
  private final Worker worker;
  private final Batch batch;
  private final long overdueAt;
  private long startedAt;
  private @Nullable Transfer<NamedTensors> transfer;

  Attempt(PoolSettings settings, Worker worker, Batch batch) {
    this.settings = settings;
    this.worker = worker;
    this.batch = batch;
    this.overdueAt = Alarm.after(batch.deadline(), settings.overrunTimeout());
  }

  Worker worker() {
    return worker;
  }

  List<PendingCall> calls() {
    return batch.calls();
  }

  /** Returns when a worker that has not answered is taken to be hung. */
  long overdueAt() {
    return overdueAt;
  }

  /** Sends the batch. */
  CompletableFuture<Verdict> start() {
    PendingCall first = calls().getFirst();
    try (batch) {
      if (calls().size() == 1 && !first.isOnDevice()) {
        return send(first.inputs());
      }
      try (NamedTensors inputs =
          calls().size() == 1
              ? BatchInputs.moveToContexts(first.inputs(), this::contextFor)
              : batch.join(this::contextFor)) {
        return send(inputs);
      }
    } catch (RuntimeException failure) {
      return CompletableFuture.completedFuture(splitOrFail(Failures.of(failure)));
    }
  }

  private CompletableFuture<Verdict> send(NamedTensors inputs) {
    // The calls share one wake-up, so polling would save each little, and their threads need CPUs.
    worker.client().setPollingPaused(calls().size() >= CPUS);
    startedAt = Alarm.now();
    Transfer<NamedTensors> sent = worker.client().call(batch.method(), inputs);
    transfer = sent;
    CompletableFuture<Verdict> verdict = new CompletableFuture<>();
    sent.addListener((outputs, failure) -> verdict.complete(judge(outputs, failure)));
    return verdict;
  }

  // Only GPU memory from a connection's own context crosses it without going through the host.
  private DeviceContext contextFor(DeviceContext own) {
    DeviceTag tag = own.device().tag();
    return settings.options().runtime().context(tag).isPresent()
        ? worker.client().deviceContext(tag)
        : own;
  }

  private Verdict judge(@Nullable NamedTensors outputs, @Nullable Throwable failure) {
    Rule rule = failure instanceof TransferException error ? error.rule().orElse(null) : null;
    boolean lost = CallOutcome.of(failure) == CallOutcome.DISCONNECTED;
    if (rule == Rule.CONNECTION_CLOSING || (lost && requireNonNull(transfer).neverSent())) {
      return retry(true, List.of(calls()));
    }
    Run run = new Run(startedAt, Alarm.now(), batch.rows());
    calls().forEach(call -> call.ran(run));
    if (failure == null) {
      worker.markAnswered();
      return afterAnswer(requireNonNull(outputs));
    }
    if (lost) {
      return afterLoss(failure);
    }
    return rule == Rule.UNKNOWN_METHOD || rule == Rule.OPERATION_UNSUPPORTED
        ? failAll(false, failure)
        : splitOrFail(failure);
  }

  private Verdict afterAnswer(NamedTensors outputs) {
    PendingCall first = calls().getFirst();
    BatchOutputs rows;
    try {
      rows =
          first.isBatched()
              ? new BatchOutputs(
                  batch.method(),
                  outputs,
                  batch.rows(),
                  settings.options().runtime().hostAllocator())
              : null;
    } catch (TransferException | RuntimeException wrongRows) {
      outputs.close();
      return failAll(false, wrongRows);
    }
    if (rows == null || calls().size() == 1) {
      return new Verdict(false, List.of(), () -> first.succeed(outputs));
    }
    if (!rows.canBeCut()) {
      outputs.close();
      return retry(false, oneByOne());
    }
    return new Verdict(
        false,
        List.of(),
        () -> {
          try (outputs) {
            batch.answer(rows, outputs.metadata());
          }
        });
  }

  // One by one and not in halves, since each half that held the cause would cost another worker.
  private Verdict afterLoss(Throwable cause) {
    PendingCall first = calls().getFirst();
    boolean repeatable = first.isBatched() || settings.repeatable().contains(batch.method());
    if (calls().size() > 1 || (repeatable && first.countLostWorker() < MOST_WORKERS_LOST)) {
      return retry(true, oneByOne());
    }
    String why =
        repeatable
            ? MOST_WORKERS_LOST + " workers ended while they ran this call; the last was " + worker
            : worker + " ended during the call, which may have run";
    return failAll(true, new IOException(why, cause));
  }

  // A caller gets only the error of a run by itself, which can say nothing of another's rows.
  private Verdict splitOrFail(Throwable failure) {
    int size = calls().size();
    List<PendingCall> all = List.copyOf(calls());
    return size == 1
        ? failAll(false, failure)
        : retry(false, List.of(all.subList(0, size / 2), all.subList(size / 2, size)));
  }

  private List<List<PendingCall>> oneByOne() {
    return calls().stream().map(List::of).toList();
  }

  private static Verdict retry(boolean workerLost, List<List<PendingCall>> batches) {
    return new Verdict(workerLost, batches, () -> {});
  }

  private Verdict failAll(boolean workerLost, Throwable failure) {
    return new Verdict(workerLost, List.of(), () -> calls().forEach(call -> call.fail(failure)));
  }
}
