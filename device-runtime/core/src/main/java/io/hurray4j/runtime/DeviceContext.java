package io.hurray4j.runtime;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.internal.device.DefaultDeviceContext;

/**
 * A pool of one device's memory, with a limit, and the stream on which its buffers' work runs.
 * Usable from any thread; whoever opens it closes it, after what came from it.
 *
 * <pre>{@code
 * try (DeviceContext context = Device.first(DeviceTag.CUDA).open();
 *     DeviceBuffer ones = context.allocate(ElementType.FLOAT32, 1024)) {
 *   ones.fill(1.0); // Enqueued.
 *   double first = ones.getDouble(0); // Waits.
 * }
 * }</pre>
 *
 * <p>A call that fails leaks nothing, and leaves the context usable unless the driver itself is
 * lost. It throws {@link DeviceUnavailableException} for a class that is not served, {@link
 * NoRoomException} past the limit or the device's memory, and {@link DeviceException} for the
 * driver's other errors. Before it gives up for want of room, an allocation waits for pending
 * frees.
 */
public sealed interface DeviceContext extends AutoCloseable permits DefaultDeviceContext {
  /** Returns the device. */
  Device device();

  /** Returns the context's own stream, which closes with it. */
  DeviceStream stream();

  /** Returns another stream, which runs beside the first. The caller closes it. */
  DeviceStream newStream();

  /** Returns {@code length} elements in the device's default class, and enqueues their zeroing. */
  default DeviceBuffer allocate(ElementType elementType, long length) {
    return allocate(elementType, length, device().memoryClasses().getFirst());
  }

  /**
   * Returns zeroed elements in a memory class. Buffers are aligned to 4096 or more, and on the CPU
   * to 64 or more.
   */
  default DeviceBuffer allocate(ElementType elementType, long length, MemoryClass memoryClass) {
    return allocate(elementType, length, memoryClass, BufferHandle.MIN_ALIGNMENT);
  }

  /** Returns zeroed elements, aligned to a power of two up to {@link Allocator#MAX_ALIGNMENT}. */
  DeviceBuffer allocate(
      ElementType elementType, long length, MemoryClass memoryClass, long alignment);

  /** Returns a buffer for a caller who will write all of it. It holds whatever it held before. */
  DeviceBuffer allocateUninitialized(
      ElementType elementType, long length, MemoryClass memoryClass, long alignment);

  /**
   * Takes over memory of this device from another library, with no copy. It does not count against
   * the limit. Unsafe, since it must be as described, with no work pending on it, until {@code
   * release} runs: on any thread, after the last work that we enqueued. It must not wait, or use a
   * stream, a slot or a graph. If this throws, the caller still owns it.
   */
  DeviceBuffer unsafeAdopt(
      long address,
      ElementType elementType,
      long length,
      MemoryClass memoryClass,
      Runnable release);

  /**
   * Returns an empty slot. The caller closes it.
   *
   * @throws DeviceUnavailableException if no class of this device has addresses
   */
  StableSlot newSlot();

  /**
   * Returns the slot at a device address, without reading it. The caller closes it. If it is one of
   * this context's, the result is a second holder of that slot. Any other is unsafe: nothing checks
   * what it points to, or keeps that alive.
   */
  StableSlot unsafeSlotAt(long address);

  /** Starts to record a graph over this context's slots. */
  DeviceGraph.Builder newGraph();

  /**
   * Waits for this context's streams, and for others' work on its memory. Throws if that failed.
   */
  void synchronize();

  /** Returns the limit. */
  long limitBytes();

  /** Returns the bytes that count against the limit now: padding and the idle pool too. */
  long reservedBytes();

  /** Returns the allocations that have not been freed, those that wait for pending work too. */
  long liveCount();

  /** Gives the idle pool back to the driver now. Left alone, it goes back within 30 seconds. */
  void trim();

  /**
   * Waits for all work, and closes the streams. Buffers that are still live can only be closed.
   *
   * @throws IllegalStateException naming the allocations that are still live, if any are
   */
  @Override
  void close();
}
