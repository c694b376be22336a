package io.hurray4j.runtime;

import io.hurray4j.codec.ElementType;
import io.hurray4j.runtime.internal.device.DefaultStableSlot;

/**
 * A cell at a fixed device address that holds the address of a buffer. Views and graphs go through
 * it, so placing another buffer redirects them all. Usable from any thread; whoever obtains one
 * closes it. A graph keeps the slots that it recorded.
 */
public sealed interface StableSlot extends AutoCloseable permits DefaultStableSlot {
  /**
   * Enqueues the change on the context's stream. The slot keeps the buffer alive until another is
   * placed and the replays that used it have run; the caller may close it at once.
   *
   * @throws IllegalArgumentException if it does not cover every view that an open graph recorded
   * @throws DeviceUnavailableException if its class has no addresses
   */
  void place(DeviceBuffer buffer);

  /**
   * Returns a view of the first {@code length} elements of whatever is placed. It reads nothing.
   */
  StableView view(ElementType elementType, long length);

  /**
   * Returns the cell's device address, for a kernel of your own, once its zeroing and the
   * placements so far have run. Unsafe, since it is valid only while the slot is open and
   * reachable.
   */
  long unsafeAddress();

  @Override
  void close();
}
