package io.hurray4j.runtime;

import io.hurray4j.runtime.internal.device.DefaultDeviceGraph;
import io.hurray4j.runtime.internal.device.GraphBuilder;
import io.hurray4j.runtime.internal.device.Scalars;

/**
 * Fills and copies that are recorded once, against stable views, and replayed on whatever their
 * slots hold. Usable from any thread; whoever builds it closes it.
 */
public sealed interface DeviceGraph extends AutoCloseable permits DefaultDeviceGraph {
  /** Records steps, which run in order. It holds nothing, and belongs to one thread. */
  sealed interface Builder permits GraphBuilder {
    /** Records a fill; {@link DeviceElements} says how the value is taken. */
    Builder fill(StableView target, byte[] element);

    /** Records a fill. */
    default Builder fill(StableView target, long value) {
      return fill(target, Scalars.of(target.elementType(), value));
    }

    /** Records a fill. */
    default Builder fill(StableView target, double value) {
      return fill(target, Scalars.of(target.elementType(), value));
    }

    /** Records a copy of as many bytes. If both views have gaps, their rows must match too. */
    Builder copy(StableView source, StableView target);

    /** Compiles the steps. The slots may still be empty. */
    DeviceGraph build();
  }

  /**
   * Enqueues the steps on the context's stream, ordered with the streams of the placed buffers.
   *
   * @throws IllegalStateException if a slot is empty or not covered, or a copy's ends overlap
   */
  void replay();

  /** Lets go of the slots, without waiting. Replays already enqueued still run. */
  @Override
  void close();
}
