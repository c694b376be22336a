package io.hurray4j.workers;

import io.hurray4j.runtime.Allocator;
import io.hurray4j.transport.CallObserver;
import io.hurray4j.transport.TransportOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** A pool's settings, which {@link WorkerPool.Builder} describes. Immutable. */
record PoolSettings(
    List<String> command,
    Path directory,
    IntFunction<Map<String, String>> environment,
    int count,
    Map<String, Integer> batchRows,
    Set<String> repeatable,
    Duration maxDelay,
    Duration timeout,
    Duration startTimeout,
    Duration overrunTimeout,
    int maxWaitingCalls,
    long maxWaitingBytes,
    TransportOptions options,
    @Nullable CallObserver observer) {
  /** Returns the pool's memory, which every worker can map. */
  Allocator allocator() {
    return options.sharedPool().orElseThrow();
  }
}
