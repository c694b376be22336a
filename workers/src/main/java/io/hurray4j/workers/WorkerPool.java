package io.hurray4j.workers;

import static java.util.Objects.requireNonNull;

import io.hurray4j.runtime.Allocator;
import io.hurray4j.transport.CallOutcome;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TensorService;
import io.hurray4j.transport.TransportOptions;
import io.netty.util.concurrent.BlockingOperationException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/**
 * Processes that serve the same methods, which the pool starts, batches calls for, and replaces.
 * Usable from any thread; whoever starts it closes it. No worker outlives the JVM.
 *
 * <pre>{@code
 * try (WorkerPool pool = WorkerPool.builder("python3", "model.py").count(2).batch("embed", 64).start();
 *     NamedTensors inputs = NamedTensors.of("text", Tensor.ofStrings(pool.allocator(), "hello"));
 *     NamedTensors outputs = pool.call("embed", inputs).join()) {
 *   float[] embedding = outputs.get("embedding").toFloatArray();
 * }
 * }</pre>
 *
 * <p>A worker is any program that listens on the address in {@code HURRAY4J_LISTEN}. It is given
 * one call or batch at a time.
 */
public final class WorkerPool implements AutoCloseable {
  private static final System.Logger LOG = System.getLogger(WorkerPool.class.getName());

  private final PoolSettings settings;
  private final Scheduler scheduler;
  private final List<Supervisor> supervisors;

  private WorkerPool(PoolSettings settings) {
    Scheduler shared = new Scheduler(settings);
    this.settings = settings;
    this.scheduler = shared;
    this.supervisors =
        IntStream.range(0, settings.count())
            .mapToObj(index -> new Supervisor(settings, index, shared))
            .toList();
  }

  /**
   * Begins a pool whose workers run {@code command}: a program and its arguments, with no shell.
   */
  public static WorkerPoolBuilder builder(String... command) {
    return builder(List.of(command));
  }

  /** Begins a pool as {@link #builder(String...)} does. */
  public static WorkerPoolBuilder builder(List<String> command) {
    return new WorkerPoolBuilder(command);
  }

  static WorkerPool start(PoolSettings settings, int minReady) throws IOException {
    WorkerPool pool = new WorkerPool(settings);
    CompletableFuture<Void> enough = new CompletableFuture<>();
    AtomicInteger started = new AtomicInteger();
    for (Supervisor supervisor : pool.supervisors) {
      var unused =
          supervisor
              .start()
              .whenComplete(
                  (ready, failure) -> {
                    if (failure != null) {
                      enough.completeExceptionally(failure);
                    } else if (started.incrementAndGet() == minReady) {
                      enough.complete(null);
                    }
                  });
    }
    try {
      await(enough);
      return pool;
    } catch (IOException failure) {
      pool.close();
      throw failure;
    }
  }

  private static void await(Future<?> workers) throws IOException {
    try {
      workers.get();
    } catch (ExecutionException failure) {
      Throwable cause = requireNonNull(failure.getCause());
      throw new IOException(
          cause instanceof InterruptedException ? "the pool is closed" : cause.getMessage(), cause);
    } catch (CancellationException closed) {
      throw new IOException("the pool is closed", closed);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while a worker was starting");
    }
  }

  /**
   * Returns where to allocate inputs: memory that every worker can map, so that a large call which
   * runs by itself is not copied. It closes with the pool.
   */
  public Allocator allocator() {
    return settings.allocator();
  }

  /** Calls a method, with the pool's {@linkplain WorkerPoolBuilder#timeout timeout}. */
  public CompletableFuture<NamedTensors> call(String method, NamedTensors inputs) {
    return call(method, inputs, settings.timeout());
  }

  /**
   * Calls a method, without waiting. The caller still closes {@code inputs}, and may at once; and
   * closes the outputs. {@link CallOutcome#of} says why a call failed.
   *
   * <p>The future completes on one of the pool's threads, so what is chained to it must not block.
   * Waiting for another call on a worker's event loop throws {@link BlockingOperationException}.
   * Cancelling it takes a waiting call out of the queue; one that is running finishes unheard.
   *
   * @param timeout for the whole call, waiting and retries included
   */
  public CompletableFuture<NamedTensors> call(
      String method, NamedTensors inputs, Duration timeout) {
    PendingCall call =
        new PendingCall(
            settings,
            scheduler.newFuture(),
            requireNonNull(method),
            inputs,
            requireNonNull(timeout));
    scheduler.submit(call);
    return call.result();
  }

  /**
   * Returns a method that passes each call to this pool under the call's own name. Give it to
   * {@link TensorService.Builder#otherMethods} to serve the pool to other processes.
   */
  public TensorService.AsyncMethod asMethod() {
    return new PoolService(settings, scheduler);
  }

  /**
   * Replaces the workers one by one, to load a new model, and waits for that. Each old worker
   * serves until its replacement is ready, and then finishes its call, so no call is dropped.
   *
   * @throws IOException as {@link WorkerPoolBuilder#start} does. The workers that have not been
   *     replaced go on serving
   */
  public void restart() throws IOException {
    for (Supervisor supervisor : supervisors) {
      await(supervisor.restart());
    }
  }

  /** Returns how many workers can take calls now, busy or not. It is 0 for an unhealthy pool. */
  public int readyWorkers() {
    return scheduler.readyWorkers();
  }

  /** Returns how many calls are waiting for a worker. */
  public int waitingCalls() {
    return scheduler.waitingCalls();
  }

  /** Returns how many workers have been replaced so far, by {@link #restart} too. */
  public long restartCount() {
    return supervisors.stream().mapToLong(Supervisor::restartCount).sum();
  }

  /**
   * Refuses new calls, lets the others finish within {@link TransportOptions#closeTimeout()}, and
   * stops the workers: by SIGTERM, and 5 seconds later by SIGKILL. It waits for all that. Tensors
   * that are still open stay valid.
   */
  @Override
  public void close() {
    scheduler.close(settings.options().closeTimeout());
    supervisors.stream().map(Supervisor::stop).toList().forEach(CompletableFuture::join);
    try {
      allocator().close();
    } catch (IllegalStateException stillOpen) {
      LOG.log(Level.DEBUG, "inputs outlive their pool", stillOpen);
    }
  }
}
