package io.hurray4j.workers;

import static java.util.Objects.requireNonNull;

import io.hurray4j.runtime.Allocator;
import io.hurray4j.transport.CallObserver;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Collects the settings of a {@link WorkerPool}. For one thread. A value that is out of range
 * throws {@link IllegalArgumentException}.
 */
public final class WorkerPoolBuilder {
  // Native code that holds Python's lock answers no ping. A call's deadline decides when it has
  // hung.
  private static final Duration NEVER = Duration.ofDays(3650);

  private final List<String> command;
  private final Map<String, IntFunction<String>> environment = new HashMap<>();
  private final Map<String, Integer> batchRows = new HashMap<>();
  private final Set<String> repeatable = new HashSet<>();
  private Path directory = Path.of("");
  private int count = 1;
  private int minReady = Integer.MAX_VALUE;
  private Duration maxDelay = Duration.ZERO;
  private Duration timeout = Duration.ofMinutes(2);
  private Duration startTimeout = Duration.ofMinutes(5);
  private Duration overrunTimeout = Duration.ofSeconds(10);
  private int maxWaitingCalls = 4096;
  private long maxWaitingBytes = 1L << 30;
  private TransportOptions options = TransportOptions.defaults();
  private @Nullable CallObserver observer;

  WorkerPoolBuilder(List<String> command) {
    if (command.isEmpty()) {
      throw new IllegalArgumentException("the command is empty");
    }
    this.command = List.copyOf(command);
  }

  /** Sets how many workers there are: 1 by default. */
  public WorkerPoolBuilder count(int workers) {
    require(workers >= 1, "the count", workers, "1 or more");
    count = workers;
    return this;
  }

  /** Sets how many workers {@link #start} waits for: by default, all. */
  public WorkerPoolBuilder minReady(int workers) {
    require(workers >= 1, "minReady", workers, "1 or more");
    minReady = workers;
    return this;
  }

  /**
   * Joins waiting calls of a method along their first dimension, into batches of up to {@code
   * maxRows}. Each output must have a row for each row of the inputs. It makes the method {@link
   * #repeatable}.
   */
  public WorkerPoolBuilder batch(String method, int maxRows) {
    require(maxRows >= 1, "a batch's size", maxRows, "1 or more");
    batchRows.put(requireNonNull(method), maxRows);
    return this;
  }

  /**
   * Sets how long a batch that is not full waits for more calls, counted from its oldest. By
   * default it does not wait: a free worker takes what is there.
   */
  public WorkerPoolBuilder maxDelay(Duration delay) {
    require(!delay.isNegative(), "the delay", delay, "0 or more");
    maxDelay = delay;
    return this;
  }

  /** Declares a method safe to repeat, so that a call whose worker dies goes to another. */
  public WorkerPoolBuilder repeatable(String method) {
    repeatable.add(requireNonNull(method));
    return this;
  }

  /** Sets a variable for every worker, beside those that it inherits. */
  public WorkerPoolBuilder environment(String name, String value) {
    requireNonNull(value);
    return environment(name, index -> value);
  }

  /**
   * Sets a variable from each worker's index, which counts from 0: {@code
   * environment("CUDA_VISIBLE_DEVICES", Integer::toString)}.
   */
  public WorkerPoolBuilder environment(String name, IntFunction<String> valueByIndex) {
    environment.put(requireNonNull(name), requireNonNull(valueByIndex));
    return this;
  }

  /** Sets the workers' working directory: by default, the JVM's. */
  public WorkerPoolBuilder directory(Path directory) {
    this.directory = requireNonNull(directory);
    return this;
  }

  /** Sets the timeout of a call that gives none: 2 minutes by default. */
  public WorkerPoolBuilder timeout(Duration timeout) {
    this.timeout = positive(timeout);
    return this;
  }

  /** Sets how long a worker may take to answer after it is started: 5 minutes by default. */
  public WorkerPoolBuilder startTimeout(Duration timeout) {
    startTimeout = positive(timeout);
    return this;
  }

  /**
   * Sets how long past a call's deadline its worker may go on with it, before the worker is killed
   * and replaced: 10 seconds by default. Of a batch, the latest deadline counts.
   */
  public WorkerPoolBuilder overrunTimeout(Duration timeout) {
    overrunTimeout = positive(timeout);
    return this;
  }

  /** Sets how many calls may wait before the next is refused as too busy: 4,096 by default. */
  public WorkerPoolBuilder maxWaitingCalls(int calls) {
    require(calls >= 1, "the limit", calls, "1 or more");
    maxWaitingCalls = calls;
    return this;
  }

  /**
   * Sets how many bytes of inputs may wait: 1 GiB by default. An idle pool takes a call of any
   * size.
   */
  public WorkerPoolBuilder maxWaitingBytes(long bytes) {
    require(bytes >= 0, "the limit", bytes, "0 or more");
    maxWaitingBytes = bytes;
    return this;
  }

  /**
   * Sets the options of the connections to the workers. Their runtime says which devices are
   * served, and how much memory the outputs may take; the pool's allocator has the same limit
   * again. Their stall timeout and reconnecting are not used.
   */
  public WorkerPoolBuilder options(TransportOptions options) {
    this.options = requireNonNull(options);
    return this;
  }

  /** Sets the hook that sees each call of the pool. */
  public WorkerPoolBuilder callObserver(CallObserver observer) {
    this.observer = requireNonNull(observer);
    return this;
  }

  /**
   * Starts the workers, and waits until they answer. The caller closes the pool.
   *
   * @throws IOException with its exit code and the end of its standard error, if a worker exits or
   *     is not ready in time. No process is then left
   */
  public WorkerPool start() throws IOException {
    List<Map<String, String>> environments =
        IntStream.range(0, count).mapToObj(this::environmentOf).toList();
    Allocator allocator =
        Allocator.sharedPool("worker pool", options.runtime().hostAllocator().limitBytes());
    return WorkerPool.start(
        new PoolSettings(
            command,
            directory,
            environments::get,
            count,
            Map.copyOf(batchRows),
            Set.copyOf(repeatable),
            maxDelay,
            timeout,
            startTimeout,
            overrunTimeout,
            maxWaitingCalls,
            maxWaitingBytes,
            options.withSharedPool(allocator).withReconnecting(false).withStallTimeout(NEVER),
            observer),
        Math.min(minReady, count));
  }

  private Map<String, String> environmentOf(int index) {
    Map<String, String> variables = new HashMap<>();
    environment.forEach((name, value) -> variables.put(name, value.apply(index)));
    return variables;
  }

  private static Duration positive(Duration timeout) {
    require(timeout.isPositive(), "the timeout", timeout, "above 0");
    return timeout;
  }

  private static void require(boolean holds, String what, Object found, String allowed) {
    if (!holds) {
      throw new IllegalArgumentException(what + " is " + found + "; it must be " + allowed);
    }
  }
}
