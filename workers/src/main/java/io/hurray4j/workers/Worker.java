package io.hurray4j.workers;

import io.hurray4j.transport.TensorClient;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;

/** A worker process that has answered, and our connection to it. Usable from any thread. */
final class Worker {
  private static final Duration CONNECT_INTERVAL = Duration.ofMillis(10);

  private final int index;
  private final WorkerProcess process;
  private final TensorClient client;
  private final CompletableFuture<Object> ended;
  private volatile boolean hasAnswered;

  private Worker(int index, WorkerProcess process, TensorClient client) {
    this.index = index;
    this.process = process;
    this.client = client;
    this.ended = CompletableFuture.anyOf(process.whenExited(), client.whenClosed());
  }

  /** Starts a worker, and waits until it answers a handshake. If this throws, nothing is left. */
  static Worker start(PoolSettings settings, int index) throws IOException, InterruptedException {
    long deadline = Alarm.after(settings.startTimeout());
    WorkerProcess process = new WorkerProcess(settings, index);
    String silence = "it has not listened on the address in HURRAY4J_LISTEN";
    try {
      while (Alarm.now() < deadline && !process.awaitExit(CONNECT_INTERVAL)) {
        try {
          if (process.hasSocket()) {
            return new Worker(
                index, process, TensorClient.connect(process.address(), settings.options()));
          }
        } catch (IOException notYet) {
          silence = String.valueOf(notYet.getMessage());
        }
      }
    } catch (InterruptedException | RuntimeException | Error failure) {
      process.kill();
      process.stop();
      throw failure;
    }
    boolean late = process.isAlive();
    process.kill();
    process.stop();
    throw new IOException(
        late
            ? "%s was not ready within %s ms: %s%s"
                .formatted(
                    process, settings.startTimeout().toMillis(), silence, process.describeErrors())
            : process + " did not start: it " + process.describeExit() + process.describeErrors());
  }

  int index() {
    return index;
  }

  WorkerProcess process() {
    return process;
  }

  TensorClient client() {
    return client;
  }

  /** Runs {@code task} once what the current callback has sent to this worker is written. */
  void runAfterWriting(Runnable task) {
    try {
      client.eventLoop().execute(task);
    } catch (RejectedExecutionException stopped) {
      task.run();
    }
  }

  /** Returns a future that completes when the process has exited or the connection has ended. */
  CompletableFuture<?> whenEnded() {
    return ended;
  }

  /** Records that the connection is of no more use. */
  void markLost() {
    ended.complete(this);
  }

  /** Returns whether it has ever answered a call. */
  boolean hasAnswered() {
    return hasAnswered;
  }

  void markAnswered() {
    hasAnswered = true;
  }

  /** Disconnects, which fails a call that is still running, and ends the process. It blocks. */
  void stop() {
    client.abort();
    process.stop();
  }

  @Override
  public String toString() {
    return process.toString();
  }
}
