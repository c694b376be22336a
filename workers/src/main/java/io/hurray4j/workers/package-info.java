/**
 * A pool of worker processes. {@link io.hurray4j.workers.WorkerPool} is the API. Behind it, a
 * {@code Supervisor} keeps each {@code Worker} running, and the {@code Scheduler} gives each {@code
 * Batch} of the {@code CallQueue} to a free one.
 */
@NullMarked
package io.hurray4j.workers;

import org.jspecify.annotations.NullMarked;
