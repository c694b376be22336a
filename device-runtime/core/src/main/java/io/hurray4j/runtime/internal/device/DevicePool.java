package io.hurray4j.runtime.internal.device;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.internal.ownership.Chore;
import io.hurray4j.runtime.internal.ownership.DriverResource;
import io.hurray4j.runtime.internal.ownership.LeakDetector;
import io.hurray4j.runtime.internal.ownership.MemoryBudget;
import io.hurray4j.runtime.spi.Driver;
import io.hurray4j.runtime.spi.Memory;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A device context's memory pool. Driver allocations are rounded to one of eight sizes per
 * doubling. Idle ones are kept for reuse for 20 to 30 seconds, and up to a quarter of the limit.
 */
public final class DevicePool extends MemoryBudget {
  private static final int SIZE_STEPS_PER_DOUBLING = 8;

  private record Bin(MemoryClass memoryClass, long byteSize) {}

  /** Memory that waits for reuse, and how many idle checks had run when it began to. */
  private record Idle(Memory memory, long sinceCheck) {}

  private final DefaultDeviceContext context;
  private final long leastAlignment;
  private final long unitBytes;

  private final Map<Bin, Deque<Idle>> idle = new HashMap<>();
  private final Chore idleCheck = new Chore(IDLE_CHECK_PERIOD, this::trimUnused);
  // Held until trimmed memory is refunded, so that closing never takes it for a leak.
  private final Object trimming = new Object();
  private long idleBytes;
  private long checks;

  /** A pool whose allocations from the driver are multiples of {@code unitBytes}. */
  DevicePool(
      DefaultDeviceContext context,
      String name,
      long limitBytes,
      @Nullable DevicePool parent,
      long unitBytes) {
    super(name, limitBytes, parent);
    this.context = context;
    this.leastAlignment =
        context.device().tag().equals(DeviceTag.CPU)
            ? BufferHandle.MIN_ALIGNMENT
            : BufferHandle.PAGE_ALIGNMENT;
    this.unitBytes = unitBytes;
  }

  DefaultDeviceContext context() {
    return context;
  }

  /** Returns uninitialized memory, with one reference. */
  public DeviceAllocation allocate(MemoryClass memoryClass, long byteSize, long alignment) {
    context.requireServed(memoryClass);
    admit(byteSize, alignment);
    long aligned = Math.max(alignment, leastAlignment);
    if (byteSize == 0) {
      return DeviceAllocation.pooled(this, null, memoryClass, 0, aligned);
    }
    Driver driver = context.driver();
    long padding =
        driver.hasAddresses(memoryClass) ? Math.max(0, aligned - driver.alignment(memoryClass)) : 0;
    long needed = Unsigned.alignUp(byteSize + padding, unitBytes);
    long step = Math.max(unitBytes, Long.highestOneBit(needed) / SIZE_STEPS_PER_DOUBLING);
    Bin bin = new Bin(memoryClass, Unsigned.alignUp(needed, step));
    Memory memory = takeIdle(bin);
    if (memory == null) {
      try {
        memory = create(bin);
      } catch (NoRoomException tight) {
        if (needed > limitBytes()) {
          throw noRoom(needed);
        }
        memory = createAfterReclaiming(new Bin(memoryClass, needed));
      }
    }
    return DeviceAllocation.pooled(this, memory, memoryClass, byteSize, aligned);
  }

  private synchronized @Nullable Memory takeIdle(Bin bin) {
    Deque<Idle> free = idle.get(bin);
    Memory memory = free == null || free.isEmpty() ? null : free.pop().memory;
    idleBytes -= memory == null ? 0 : memory.byteSize();
    return memory;
  }

  private Memory createAfterReclaiming(Bin bin) {
    context.reclaim();
    try {
      return create(bin);
    } catch (NoRoomException full) {
      if (!LeakDetector.reclaim()) {
        throw full;
      }
      context.reclaim();
      return create(bin);
    }
  }

  private Memory create(Bin bin) {
    reserve(bin.byteSize);
    try {
      return context.create(bin.memoryClass, bin.byteSize);
    } catch (RuntimeException | Error failure) {
      refund(bin.byteSize);
      throw failure;
    }
  }

  /** Keeps memory of this pool for reuse, or returns false. */
  synchronized boolean recycle(MemoryClass memoryClass, Memory memory) {
    if (isClosed() || memory.byteSize() > limitBytes() / 4 - idleBytes) {
      return false;
    }
    idle.computeIfAbsent(new Bin(memoryClass, memory.byteSize()), _ -> new ArrayDeque<>())
        .push(new Idle(memory, checks));
    idleCheck.request();
    idleBytes += memory.byteSize();
    return true;
  }

  /** Gives memory of this pool to the driver. Whoever counts its bytes refunds them. */
  void destroy(Memory memory) {
    DriverResource.destroyQuietly(memory::free);
  }

  /** Gives all idle memory to the driver. */
  void trim() {
    idleCheck.cancel();
    trimIf(_ -> true);
  }

  /** Gives the driver what has been idle for several checks. Returns whether more is idle. */
  private boolean trimUnused() {
    long check;
    synchronized (this) {
      check = ++checks;
    }
    return trimIf(entry -> check - entry.sinceCheck >= IDLE_CHECKS);
  }

  private boolean trimIf(Predicate<Idle> expired) {
    synchronized (trimming) {
      List<Memory> trimmed = new ArrayList<>();
      boolean anyLeft;
      synchronized (this) {
        for (Deque<Idle> free : idle.values()) {
          while (!free.isEmpty() && expired.test(free.getLast())) {
            trimmed.add(free.removeLast().memory);
            idleBytes -= trimmed.getLast().byteSize();
          }
        }
        idle.values().removeIf(Deque::isEmpty);
        anyLeft = !idle.isEmpty();
      }
      for (Memory memory : trimmed) {
        destroy(memory);
        refund(memory.byteSize());
      }
      return anyLeft;
    }
  }
}
