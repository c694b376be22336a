package io.hurray4j.runtime.internal.segment;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.internal.ownership.IdleMemory;
import io.hurray4j.runtime.internal.ownership.MemoryBudget;
import io.hurray4j.runtime.internal.ownership.Retention;
import io.hurray4j.runtime.interop.DescriptorBudget;
import io.hurray4j.runtime.interop.SharedRange;
import io.hurray4j.runtime.spi.Driver;
import io.hurray4j.runtime.spi.Queue;
import io.hurray4j.runtime.spi.Segments;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Cuts buffers out of device segments, for one peer or for one store. Whoever is sent a segment can
 * read all of it, so a new one is cleared, and a store erases each range that it frees.
 *
 * <p>A peer's pool keeps its idle segments, which that peer has mapped already. A store's segment
 * goes with its last buffer. Usable from any thread; only making a segment blocks.
 */
public final class DeviceSegmentPool {
  private static final long LARGEST_CUT_BYTES = 64 << 20;
  private static final long LARGEST_GROUP_BYTES = 256 << 20;
  // A new segment adds this fraction of the pool: little is spare, and many buffers need few.
  private static final int GROWTH_DIVISOR = 4;

  /** The whole pages that one buffer takes. */
  public record Range(DeviceSegment segment, long offset, long footprint) implements SharedRange {}

  private final Driver driver;
  private final Segments factory;
  private final MemoryBudget budget;
  private final int maxSegments;
  private final @Nullable Allocator store;
  private final IdleMemory idleOnDevice;
  private final Retention retention;
  private final Runnable onIdle;
  private final Object growing = new Object();
  // Smallest first, so that large ones stay whole.
  private final List<DeviceSegment> segments = new ArrayList<>();

  /**
   * A pool whose segments count against {@code budget}, and are not reused once that is closed.
   *
   * @param store the allocator of the store that it is for, or null if it is for a peer
   * @param onIdle told when a segment is kept with no buffer in it
   */
  public DeviceSegmentPool(
      Driver driver,
      MemoryBudget budget,
      int maxSegments,
      @Nullable Allocator store,
      IdleMemory idleOnDevice,
      Runnable onIdle) {
    this.driver = driver;
    this.factory = driver.segments();
    this.budget = budget;
    this.maxSegments = maxSegments;
    this.store = store;
    this.idleOnDevice = idleOnDevice;
    this.retention = new Retention(budget);
    this.onIdle = onIdle;
  }

  /** Returns whether segments can hold memory of a class. */
  public static boolean holds(MemoryClass memoryClass) {
    return memoryClass.equals(MemoryClass.STANDARD) || memoryClass.equals(MemoryClass.PEER);
  }

  MemoryBudget budget() {
    return budget;
  }

  @Nullable Allocator store() {
    return store;
  }

  /**
   * Returns a range for a buffer that is not empty. A peer's pool returns null if it needs a new
   * segment and no file descriptor is left.
   *
   * @param followingBytes what will be asked for next and freed with it, so that it can be packed
   * @param spare whether a new segment may have room for later buffers too
   */
  public @Nullable Range allocate(
      MemoryClass memoryClass, long byteSize, long alignment, long followingBytes, boolean spare) {
    long footprint = Unsigned.alignUp(byteSize, BufferHandle.PAGE_ALIGNMENT);
    Range range = find(memoryClass, footprint, alignment);
    if (range != null) {
      return range;
    }
    synchronized (growing) {
      range = find(memoryClass, footprint, alignment);
      if (range != null) {
        return range;
      }
      if (store == null && !DescriptorBudget.SEGMENT.hasRoom()) {
        return null;
      }
      dropSurplus(footprint);
      idleOnDevice.grewBy(footprint);
      long wanted = spare ? usualBytes(footprint, followingBytes) : footprint;
      return add(create(memoryClass, Unsigned.alignUp(wanted, factory.granularity())), footprint);
    }
  }

  // A small buffer stays out of a large idle segment, which it would keep from being dropped.
  private synchronized @Nullable Range find(
      MemoryClass memoryClass, long footprint, long alignment) {
    long largest = store != null ? Long.MAX_VALUE : Math.max(LARGEST_CUT_BYTES, 2 * footprint);
    for (DeviceSegment segment : segments) {
      if (segment.memoryClass().equals(memoryClass) && segment.byteSize() <= largest) {
        long offset = segment.free.take(footprint, alignment);
        if (offset >= 0) {
          return occupy(segment, offset, footprint);
        }
      }
    }
    return null;
  }

  private static Range occupy(DeviceSegment segment, long offset, long footprint) {
    segment.liveRanges++;
    segment.idleChecks = 0;
    return new Range(segment, offset, footprint);
  }

  private synchronized long usualBytes(long footprint, long followingBytes) {
    long busyBytes = totalBytes(segment -> segment.liveRanges > 0);
    long room =
        followingBytes > 0
            ? Math.min(footprint + followingBytes, LARGEST_GROUP_BYTES)
            : Math.min(
                busyBytes / GROWTH_DIVISOR,
                store != null ? LARGEST_GROUP_BYTES : LARGEST_CUT_BYTES);
    // Buffers of one size are common, and would leave the rest unused.
    return Math.max(footprint, followingBytes > 0 ? room : room / footprint * footprint);
  }

  private long totalBytes(Predicate<DeviceSegment> which) {
    return segments.stream().filter(which).mapToLong(DeviceSegment::byteSize).sum();
  }

  private DeviceSegment create(MemoryClass memoryClass, long byteSize) {
    requireRoomForSegment(byteSize);
    budget.reserve(byteSize);
    DeviceSegment segment = null;
    try {
      segment = new DeviceSegment(this, memoryClass, createCounted(memoryClass, byteSize));
      clear(segment, 0, byteSize);
      return segment;
    } catch (RuntimeException | Error failure) {
      if (segment != null) {
        segment.drop();
      }
      budget.refund(byteSize);
      throw failure;
    }
  }

  private synchronized void requireRoomForSegment(long byteSize) {
    if (segments.size() >= maxSegments) {
      throw new NoRoomException(
          byteSize + " bytes wanted, but all " + maxSegments + " segments of the pool are in use");
    }
  }

  private Segments.Created createCounted(MemoryClass memoryClass, long byteSize) {
    if (!DescriptorBudget.SEGMENT.tryAcquire(1)) {
      throw new NoRoomException("no segment can be made: " + DescriptorBudget.describeShortage());
    }
    try {
      return factory.create(memoryClass, byteSize);
    } catch (RuntimeException | Error failure) {
      DescriptorBudget.release(1);
      throw failure;
    }
  }

  // On a queue of its own, so that it waits for nobody's work.
  private void clear(DeviceSegment segment, long offset, long byteSize) {
    Queue queue = driver.newQueue();
    try {
      queue.fill(segment.memory(), offset, byteSize, new byte[1]);
      queue.synchronize();
    } finally {
      queue.close();
    }
  }

  private synchronized Range add(DeviceSegment segment, long footprint) {
    segments.add(segment);
    segments.sort(Comparator.comparingLong(DeviceSegment::byteSize));
    return occupy(segment, segment.free.take(footprint, 1), footprint);
  }

  /**
   * Takes a range back.
   *
   * @param reusable false if a peer that was cut off may still be using it
   */
  public synchronized void free(Range range, boolean reusable) {
    DeviceSegment segment = range.segment;
    segment.abandoned |= !reusable;
    if (--segment.liveRanges == 0 && (store != null || segment.abandoned || budget.isClosed())) {
      drop(segment);
    } else if (reusable && store != null) {
      Unmapper.run(() -> eraseAndReuse(range));
    } else if (reusable) {
      segment.free.giveBack(range.offset, range.footprint);
      if (segment.liveRanges == 0) {
        onIdle.run();
      }
    }
  }

  // If the segment is dropped meanwhile, it is unmapped only after this.
  private void eraseAndReuse(Range range) {
    if (!range.segment.isDropped()) {
      clear(range.segment, range.offset, range.footprint);
      synchronized (this) {
        range.segment.free.giveBack(range.offset, range.footprint);
      }
    }
  }

  private synchronized void dropSurplus(long wantedBytes) {
    retention.surplus(idle(), DeviceSegment::byteSize, wantedBytes).forEach(this::drop);
    if (segments.size() >= maxSegments) {
      idle().stream().findFirst().ifPresent(this::drop);
    }
  }

  public synchronized long idleBytes() {
    return totalBytes(segment -> segment.liveRanges == 0);
  }

  public synchronized void dropIdle() {
    idle().forEach(this::drop);
  }

  /** Drops the segments that so many checks have found idle. Returns whether any other is idle. */
  public synchronized boolean dropUnused(int checks) {
    for (DeviceSegment segment : idle()) {
      if (++segment.idleChecks >= checks) {
        drop(segment);
      }
    }
    retention.decay();
    return !idle().isEmpty();
  }

  private List<DeviceSegment> idle() {
    return segments.stream().filter(segment -> segment.liveRanges == 0).toList();
  }

  private void drop(DeviceSegment segment) {
    segments.remove(segment);
    segment.drop();
    budget.refund(segment.byteSize());
  }
}
