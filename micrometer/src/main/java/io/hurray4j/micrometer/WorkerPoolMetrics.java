package io.hurray4j.micrometer;

import static java.util.Objects.requireNonNull;

import io.hurray4j.workers.WorkerPool;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;

/**
 * A pool's meters: {@code hurray4j.workers.ready}, {@code hurray4j.workers.waiting.calls} and
 * {@code hurray4j.workers.restarts}, each tagged with the {@code pool}'s name.
 */
public final class WorkerPoolMetrics implements MeterBinder {
  private final WorkerPool pool;
  private final Tags tags;

  /** The meters of {@code pool}, which {@code name} tells apart from those of other pools. */
  public WorkerPoolMetrics(WorkerPool pool, String name) {
    this.pool = requireNonNull(pool);
    this.tags = Tags.of("pool", name);
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    Gauge.builder("hurray4j.workers.ready", pool, WorkerPool::readyWorkers)
        .description("Workers that can take calls")
        .tags(tags)
        .register(registry);
    Gauge.builder("hurray4j.workers.waiting.calls", pool, WorkerPool::waitingCalls)
        .description("Calls that wait for a worker")
        .tags(tags)
        .register(registry);
    FunctionCounter.builder("hurray4j.workers.restarts", pool, WorkerPool::restartCount)
        .description("Workers that have been replaced")
        .tags(tags)
        .register(registry);
  }
}
