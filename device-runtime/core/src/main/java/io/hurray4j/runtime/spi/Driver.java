package io.hurray4j.runtime.spi;

import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.DeviceUnavailableException;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** One device. Memory, queues and fences of one driver all work together. */
public interface Driver {
  /** Returns the device's name, for people. */
  String name();

  /** Returns what identifies the device in every process, or null if nothing does. */
  default @Nullable UUID uuid() {
    return null;
  }

  /** Returns the size of its memory. */
  long memoryBytes();

  /** Returns the classes that {@link #allocate} takes, the default one first. */
  List<MemoryClass> memoryClasses();

  /** Returns whether memory of a served class has an {@link Memory#address()}. */
  default boolean hasAddresses(MemoryClass memoryClass) {
    return true;
  }

  /** Returns a power of two that divides the address of every allocation in a served class. */
  long alignment(MemoryClass memoryClass);

  /** Returns uninitialized memory. */
  Memory allocate(MemoryClass memoryClass, long byteSize);

  /** Describes someone else's memory, in a class that has addresses. Freeing it does nothing. */
  Memory wrap(MemoryClass memoryClass, long address, long byteSize);

  /** Returns a new queue, which runs beside the others and never waits for them unasked. */
  Queue newQueue();

  /** Returns whether this device's queues can copy from the memory of another device. */
  default boolean canReach(Driver other) {
    return false;
  }

  /** Returns a program that runs {@code steps} in order. There is at least one. */
  Program compile(List<Step> steps);

  /**
   * Returns how this device shares memory with other processes.
   *
   * @throws DeviceUnavailableException saying why it cannot
   */
  default Segments segments() {
    throw new DeviceUnavailableException(name() + " cannot share memory between processes");
  }
}
