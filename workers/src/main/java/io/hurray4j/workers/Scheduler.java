package io.hurray4j.workers;

import io.hurray4j.transport.TransferException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArraySet;
import org.jspecify.annotations.Nullable;

/**
 * Gives each waiting batch to a free worker, one at a time, and keeps the deadlines.
 *
 * <p>Calls pass through no thread of its own. Whichever thread makes a batch and a worker meet, a
 * caller's or a connection's, sends the batch. The lock is never held while rows are copied or a
 * call is completed. A call's inputs are closed by the thread that takes it out of the queue, or
 * ends its last attempt.
 */
final class Scheduler {
  private static final System.Logger LOG = System.getLogger(WorkerPool.class.getName());
  // Fewer bytes are copied in a few microseconds, which is not worth a full batch's memory.
  private static final long GATHER_AHEAD_BYTES = 16 << 10;
  // Each check reads every call, so deadlines that are close together share one.
  private static final Duration DEADLINE_PRECISION = Duration.ofMillis(1);

  private final PoolSettings settings;
  private final CallQueue queue;
  // Changed under the lock, and read without it by each caller that blocks.
  private final Set<Worker> ready = new CopyOnWriteArraySet<>();
  // The one that was used last goes first: its caches are warm, and it may still be polling.
  private final Deque<Worker> free = new ArrayDeque<>();
  private final Map<Worker, Attempt> running = new HashMap<>();
  private final Map<Integer, Exception> startFailures = new HashMap<>();
  private final Alarm deadlines = new Alarm(this::checkDeadlines);
  private final Alarm delays = new Alarm(this::dispatch);
  private boolean closing;
  private boolean closed;

  Scheduler(PoolSettings settings) {
    this.settings = settings;
    this.queue = new CallQueue(settings.allocator(), settings.maxDelay());
  }

  CallFuture newFuture() {
    return new CallFuture(this::inEventLoop);
  }

  private boolean inEventLoop() {
    for (Worker worker : ready) {
      if (worker.client().eventLoop().inEventLoop()) {
        return true;
      }
    }
    return false;
  }

  /** Takes over a call. */
  void submit(PendingCall call) {
    if (call.deadline() <= Alarm.now()) {
      call.timeOut();
    }
    if (call.isDone()) {
      call.close();
      return;
    }
    call.result().addListener((outputs, failure) -> onCompleted(call, failure));
    Batch batch;
    try {
      batch = enqueue(call);
    } catch (TransferException refusal) {
      call.close();
      call.fail(refusal);
      return;
    }
    deadlines.ringBy(call.deadline());
    dispatch();
    if (call.byteSize() >= GATHER_AHEAD_BYTES) {
      batch.gatherAhead(callsIfNext(batch));
    }
  }

  private synchronized Batch enqueue(PendingCall call) throws TransferException {
    if (closing) {
      throw Failures.closed();
    }
    if (isDown()) {
      throw noWorker();
    }
    if (queue.callCount() >= settings.maxWaitingCalls()) {
      throw TransferException.busy(
          settings.maxWaitingCalls() + " calls are waiting, which is the limit");
    }
    boolean waits = free.isEmpty() || queue.callCount() > 0;
    if (waits && call.byteSize() > settings.maxWaitingBytes() - queue.byteCount()) {
      throw TransferException.busy(
          "%s bytes are waiting, and this call has %s; the limit is %s"
              .formatted(queue.byteCount(), call.byteSize(), settings.maxWaitingBytes()));
    }
    return queue.add(call);
  }

  private synchronized List<PendingCall> callsIfNext(Batch batch) {
    return queue.isAmongFirst(batch, settings.count()) ? List.copyOf(batch.calls()) : List.of();
  }

  /** Takes a call that has been cancelled, has timed out or has been refused out of the queue. */
  private void onCompleted(PendingCall call, @Nullable Throwable failure) {
    call.report(failure);
    if (call.isClosed()) {
      return;
    }
    Batch batch;
    boolean emptied;
    synchronized (this) {
      batch = queue.remove(call);
      if (batch == null) {
        return;
      }
      emptied = batch.calls().isEmpty();
    }
    call.close();
    if (emptied) {
      batch.close();
    }
  }

  /** Gives batches to the free workers, and returns whether any has been sent. */
  private boolean dispatch() {
    boolean sent = false;
    for (Attempt next = assign(); next != null; next = assign()) {
      Attempt attempt = next;
      CompletableFuture<Attempt.Verdict> verdict = attempt.start();
      if (verdict.isDone()) { // Looping here keeps a run of refusals from overflowing the stack.
        settle(attempt, verdict.join()).run();
      } else {
        sent = true;
        var unused = verdict.thenAccept(reached -> onVerdict(attempt, reached));
      }
    }
    return sent;
  }

  // The worker runs its next batch while the callers of this one are answered.
  private void onVerdict(Attempt attempt, Attempt.Verdict verdict) {
    Runnable answer = settle(attempt, verdict);
    if (dispatch()) {
      attempt.worker().runAfterWriting(answer);
    } else {
      answer.run();
    }
  }

  private synchronized @Nullable Attempt assign() {
    if (free.isEmpty() || queue.callCount() == 0) {
      return null;
    }
    Batch batch = queue.poll(Alarm.now());
    if (batch == null) {
      delays.ringBy(queue.nextDue());
      return null;
    }
    Attempt attempt = new Attempt(settings, free.pop(), batch);
    running.put(attempt.worker(), attempt);
    deadlines.ringBy(attempt.overdueAt());
    return attempt;
  }

  /** Frees the worker and queues the retries. Returns the task that ends the other calls. */
  private Runnable settle(Attempt attempt, Attempt.Verdict verdict) {
    Worker worker = attempt.worker();
    List<PendingCall> ended = verdict.retries().isEmpty() ? attempt.calls() : new ArrayList<>();
    synchronized (this) {
      running.remove(worker);
      if (verdict.workerLost()) {
        ready.remove(worker);
      } else if (ready.contains(worker)) {
        free.push(worker);
      }
      for (List<PendingCall> retry : verdict.retries().reversed()) {
        List<PendingCall> wanted = new ArrayList<>();
        retry.forEach(call -> (call.isDone() ? ended : wanted).add(call));
        if (!wanted.isEmpty()) {
          queue.addFirst(wanted);
        }
      }
      notifyAll();
    }
    if (verdict.workerLost()) {
      worker.markLost();
      failIfDown();
    }
    return () -> {
      ended.forEach(PendingCall::close);
      verdict.answer().run();
    };
  }

  private void checkDeadlines() {
    List<Attempt> attempts;
    List<PendingCall> calls;
    synchronized (this) {
      attempts = List.copyOf(running.values());
      calls = openCalls();
    }
    long now = Alarm.now();
    long next = Alarm.NEVER;
    for (PendingCall call : calls) {
      if (call.deadline() > now) {
        next = Math.min(next, call.deadline());
      } else if (!call.isDone()) {
        call.timeOut();
      }
    }
    for (Attempt attempt : attempts) {
      if (attempt.overdueAt() > now) {
        next = Math.min(next, attempt.overdueAt());
      } else if (removeIfRunning(attempt)) {
        LOG.log(Level.WARNING, attempt.worker() + " is still in a call long past its deadline");
        attempt.worker().process().kill();
        attempt.worker().client().abort();
      }
    }
    deadlines.ringBy(Math.max(next, Alarm.after(now, DEADLINE_PRECISION)));
  }

  private synchronized boolean removeIfRunning(Attempt attempt) {
    ready.removeIf(worker -> attempt.equals(running.get(worker)));
    return attempt.equals(running.get(attempt.worker()));
  }

  private synchronized List<PendingCall> openCalls() {
    List<PendingCall> calls = new ArrayList<>(queue.calls());
    running.values().forEach(attempt -> calls.addAll(attempt.calls()));
    return calls;
  }

  /** Starts giving calls to {@code worker}, and stops giving them to the one that it replaces. */
  void add(Worker worker, @Nullable Worker replaced) {
    synchronized (this) {
      if (replaced != null) {
        remove(replaced);
      }
      startFailures.remove(worker.index());
      ready.add(worker);
      free.push(worker);
    }
    dispatch();
  }

  /** Gives no more calls to {@code worker}. */
  synchronized void remove(Worker worker) {
    ready.remove(worker);
    free.remove(worker);
  }

  synchronized void awaitIdle(Worker worker) throws InterruptedException {
    while (running.containsKey(worker)) {
      wait();
    }
  }

  void onStartFailed(int index, Exception failure) {
    synchronized (this) {
      startFailures.put(index, failure);
    }
    failIfDown();
  }

  // Calls wait for a worker that is being replaced, but not once every replacement has failed.
  private synchronized boolean isDown() {
    return closed || startFailures.size() == settings.count();
  }

  private synchronized TransferException noWorker() {
    if (closed) {
      return Failures.closed();
    }
    // The cause has the worker's output, which is for the log and not for a remote caller.
    TransferException failure = Failures.noWorker("no worker is running, and none will start");
    failure.initCause(startFailures.get(0));
    return failure;
  }

  private void failIfDown() {
    List<PendingCall> calls;
    TransferException failure;
    synchronized (this) {
      if (!isDown()) {
        return;
      }
      calls = openCalls();
      failure = noWorker();
    }
    calls.forEach(call -> call.fail(failure));
  }

  synchronized int readyWorkers() {
    return ready.size();
  }

  synchronized int waitingCalls() {
    return queue.callCount();
  }

  /** Refuses new calls, waits for the others, and fails those that are left after the timeout. */
  void close(Duration timeout) {
    long end = Alarm.after(timeout);
    synchronized (this) {
      closing = true;
      queue.endDelays();
    }
    dispatch();
    synchronized (this) {
      try {
        // A call that times out in its worker notifies nobody, so this looks again now and then.
        while (Alarm.now() < end && !openCalls().stream().allMatch(PendingCall::isDone)) {
          wait(10);
        }
      } catch (InterruptedException interrupted) {
        Thread.currentThread().interrupt();
      }
      closed = true;
    }
    failIfDown();
    deadlines.close();
    delays.close();
  }
}
