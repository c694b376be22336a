package io.hurray4j.runtime.internal.device;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.internal.ownership.Chore;
import io.hurray4j.runtime.internal.ownership.DriverResource;
import io.hurray4j.runtime.internal.ownership.IdleMemory;
import io.hurray4j.runtime.internal.ownership.LeakDetector;
import io.hurray4j.runtime.internal.ownership.MemoryBudget;
import io.hurray4j.runtime.internal.ownership.Retention;
import io.hurray4j.runtime.internal.segment.DeviceSegmentPool;
import io.hurray4j.runtime.internal.segment.Unmapper;
import io.hurray4j.runtime.spi.Driver;
import io.hurray4j.runtime.spi.Memory;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A device context's memory pool. Driver allocations are rounded to one of eight sizes per
 * doubling. Idle ones serve requests down to half their size, for 20 to 30 seconds or until {@link
 * Retention} or {@link IdleMemory} evicts them. A connection's or a store's pool takes what other
 * processes can map from segments instead.
 */
public final class DevicePool extends MemoryBudget implements IdleMemory.Pool {
  private static final int SIZE_STEPS_PER_DOUBLING = 8;

  private static final Map<Driver, IdleMemory> IDLE_BY_DEVICE =
      Collections.synchronizedMap(new WeakHashMap<>());

  private record Bin(MemoryClass memoryClass, long byteSize) {}

  /** Memory that waits for reuse, and how many idle checks had run when it began to. */
  private record Idle(Memory memory, long sinceCheck) {}

  private final DefaultDeviceContext context;
  private final long leastAlignment;
  private final IdleMemory idleOnDevice;
  private final Retention retention = new Retention(this);
  private final @Nullable DeviceSegmentPool segments;
  // Who serves once this has closed. A connection may end while its pool's user is at work.
  private final DevicePool successor;
  private final Map<Bin, Deque<Idle>> idle = new HashMap<>();
  private final Chore idleCheck = new Chore(IDLE_CHECK_PERIOD, this::trimUnused);
  // Held until trimmed memory is refunded, so that closing never takes it for a leak.
  private final Object trimming = new Object();
  private long idleBytes;
  private long checks;

  private DevicePool(
      DefaultDeviceContext context,
      String name,
      long limitBytes,
      @Nullable DevicePool parent,
      boolean isOfConnection,
      Function<DevicePool, @Nullable DeviceSegmentPool> segments) {
    super(name, limitBytes, parent);
    this.context = context;
    this.leastAlignment =
        context.device().tag().equals(DeviceTag.CPU)
            ? BufferHandle.MIN_ALIGNMENT
            : BufferHandle.PAGE_ALIGNMENT;
    this.successor = isOfConnection ? requireNonNull(parent) : this;
    this.idleOnDevice = idleMemoryOf(context);
    this.segments = segments.apply(this);
    idleOnDevice.add(this);
  }

  private static IdleMemory idleMemoryOf(DefaultDeviceContext context) {
    long limitBytes = context.device().memoryBytes() / 4;
    return context.device().tag().equals(DeviceTag.CPU)
        ? IdleMemory.HOST
        : IDLE_BY_DEVICE.computeIfAbsent(
            context.driver(), driver -> new IdleMemory(() -> limitBytes));
  }

  static DevicePool of(DefaultDeviceContext context, String name, long limitBytes) {
    return new DevicePool(
        context, name, limitBytes, null, /* isOfConnection= */ false, ignored -> null);
  }

  /** Returns the pool of a store that has this allocator; or if that is null, of a connection. */
  static DevicePool ofSegments(
      DefaultDeviceContext context,
      String name,
      long limitBytes,
      DevicePool parent,
      int maxSegments,
      @Nullable Allocator store) {
    return new DevicePool(
        context,
        name,
        limitBytes,
        parent,
        /* isOfConnection= */ store == null,
        pool ->
            new DeviceSegmentPool(
                context.driver(),
                pool,
                maxSegments,
                store,
                pool.idleOnDevice,
                pool.idleCheck::request));
  }

  @Nullable DeviceSegmentPool segments() {
    return segments;
  }

  DefaultDeviceContext context() {
    return context;
  }

  /** As {@link #admit}, but a connection's pool takes requests for as long as its parent does. */
  void admitRequest(long byteSize, long alignment) {
    successor.admit(byteSize, alignment);
  }

  /** Returns uninitialized memory, with one reference. */
  public DeviceAllocation allocate(MemoryClass memoryClass, long byteSize, long alignment) {
    return allocate(memoryClass, byteSize, alignment, 0);
  }

  /** As above; {@code followingBytes} more will be asked for next, and freed with it. */
  DeviceAllocation allocate(
      MemoryClass memoryClass, long byteSize, long alignment, long followingBytes) {
    context.requireServed(memoryClass);
    admitRequest(byteSize, alignment);
    if (isClosed() && successor != this) {
      return successor.allocate(memoryClass, byteSize, alignment);
    }
    long aligned = Math.max(alignment, leastAlignment);
    if (byteSize == 0) {
      return DeviceAllocation.pooled(this, null, memoryClass, 0, aligned);
    }
    if (segments != null && DeviceSegmentPool.holds(memoryClass)) {
      return allocateInSegment(segments, memoryClass, byteSize, aligned, followingBytes);
    }
    long needed = paddedBytes(memoryClass, byteSize, aligned);
    Memory memory = tryTake(memoryClass, needed);
    if (memory == null) {
      memory = afterReclaiming(needed, () -> create(new Bin(memoryClass, needed)));
    }
    return DeviceAllocation.pooled(this, memory, memoryClass, byteSize, aligned);
  }

  /** Returns memory that is not empty, or null if room for it would have to be waited for. */
  @Nullable DeviceAllocation tryAllocate(MemoryClass memoryClass, long byteSize) {
    admit(byteSize, leastAlignment);
    Memory memory = tryTake(memoryClass, paddedBytes(memoryClass, byteSize, leastAlignment));
    return memory == null
        ? null
        : DeviceAllocation.pooled(this, memory, memoryClass, byteSize, leastAlignment);
  }

  private DeviceAllocation allocateInSegment(
      DeviceSegmentPool from,
      MemoryClass memoryClass,
      long byteSize,
      long alignment,
      long following) {
    DeviceSegmentPool.Range range;
    try {
      range = from.allocate(memoryClass, byteSize, alignment, following, true);
    } catch (NoRoomException tight) {
      range =
          afterReclaiming(
              byteSize, () -> from.allocate(memoryClass, byteSize, alignment, 0, false));
    }
    return range == null
        ? successor.allocate(memoryClass, byteSize, alignment)
        : DeviceAllocation.inSegment(this, range, memoryClass, byteSize, alignment);
  }

  private long paddedBytes(MemoryClass memoryClass, long byteSize, long alignment) {
    Driver driver = context.driver();
    long padding =
        driver.hasAddresses(memoryClass)
            ? Math.max(0, alignment - driver.alignment(memoryClass))
            : 0;
    return Unsigned.alignUp(byteSize + padding, BufferHandle.MIN_ALIGNMENT);
  }

  private @Nullable Memory tryTake(MemoryClass memoryClass, long neededBytes) {
    long step =
        Math.max(
            BufferHandle.MIN_ALIGNMENT, Long.highestOneBit(neededBytes) / SIZE_STEPS_PER_DOUBLING);
    Bin bin = new Bin(memoryClass, Unsigned.alignUp(neededBytes, step));
    Memory memory = takeIdle(bin);
    if (memory != null) {
      return memory;
    }
    if (mustEvict(bin.byteSize)) {
      evict(all -> retention.surplus(all, entry -> entry.memory.byteSize(), bin.byteSize));
    }
    try {
      return create(bin);
    } catch (NoRoomException tight) {
      return null;
    }
  }

  private synchronized @Nullable Memory takeIdle(Bin bin) {
    Deque<Idle> free = idle.get(bin);
    if ((free == null || free.isEmpty()) && isHalfFree()) {
      free = idle.get(findLarger(bin));
    }
    Memory memory = free == null || free.isEmpty() ? null : free.pop().memory;
    idleBytes -= memory == null ? 0 : memory.byteSize();
    return memory;
  }

  private synchronized boolean mustEvict(long wantedBytes) {
    return idleBytes > retention.keptBytes(idleBytes, wantedBytes);
  }

  private Bin findLarger(Bin wanted) {
    return idle.keySet().stream()
        .filter(
            bin ->
                bin.memoryClass.equals(wanted.memoryClass)
                    && !requireNonNull(idle.get(bin)).isEmpty())
        .filter(bin -> bin.byteSize > wanted.byteSize && bin.byteSize / 2 <= wanted.byteSize)
        .min(Comparator.comparingLong(Bin::byteSize))
        .orElse(wanted);
  }

  private <T extends @Nullable Object> T afterReclaiming(long neededBytes, Supplier<T> allocation) {
    if (neededBytes > limitBytes()) {
      throw noRoom(neededBytes);
    }
    context.reclaim();
    try {
      return allocation.get();
    } catch (NoRoomException full) {
      // With room under the limit, the driver has refused, and other contexts' caches are in the
      // way.
      if (fitsNow(neededBytes)) {
        idleOnDevice.trimAll();
        Unmapper.awaitPending();
        try {
          return allocation.get();
        } catch (NoRoomException stillFull) {
          // What leaked may be in the way too.
        }
      }
      if (!LeakDetector.reclaim()) {
        throw full;
      }
      context.reclaim();
      return allocation.get();
    }
  }

  private Memory create(Bin bin) {
    reserve(bin.byteSize);
    try {
      idleOnDevice.grewBy(bin.byteSize);
      return context.driver().allocate(bin.memoryClass, bin.byteSize);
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
    idle.computeIfAbsent(new Bin(memoryClass, memory.byteSize()), ignored -> new ArrayDeque<>())
        .push(new Idle(memory, checks));
    idleCheck.request();
    idleBytes += memory.byteSize();
    return true;
  }

  /** Gives memory of this pool to the driver. Whoever counts its bytes refunds them. */
  void destroy(Memory memory) {
    DriverResource.destroyQuietly(memory::free);
  }

  @Override
  public MemoryBudget budget() {
    return this;
  }

  @Override
  public long idleBytes() {
    long inSegments = segments == null ? 0 : segments.idleBytes();
    synchronized (this) {
      return idleBytes + inSegments;
    }
  }

  @Override
  public void trim() {
    idleCheck.cancel();
    evict(all -> all);
    if (segments != null) {
      segments.dropIdle();
    }
  }

  @Override
  public synchronized void shutDown() {
    super.shutDown();
    idleOnDevice.remove(this);
  }

  /** Gives the driver what has been idle for several checks. Returns whether more is idle. */
  private boolean trimUnused() {
    long check;
    synchronized (this) {
      check = ++checks;
      retention.decay();
    }
    boolean anySegment = segments != null && segments.dropUnused(IDLE_CHECKS);
    return evict(
            all -> all.stream().filter(entry -> check - entry.sinceCheck >= IDLE_CHECKS).toList())
        || anySegment;
  }

  /**
   * Gives the driver what {@code chooser} picks of the idle memory. Returns whether any is left.
   */
  private boolean evict(UnaryOperator<List<Idle>> chooser) {
    synchronized (trimming) {
      List<Idle> chosen;
      boolean anyLeft;
      synchronized (this) {
        chosen = chooser.apply(idle.values().stream().flatMap(Deque::stream).toList());
        if (!chosen.isEmpty()) {
          Set<Idle> leaving = Collections.newSetFromMap(new IdentityHashMap<>());
          leaving.addAll(chosen);
          idle.values().forEach(free -> free.removeIf(leaving::contains));
          idleBytes -= chosen.stream().mapToLong(entry -> entry.memory.byteSize()).sum();
        }
        idle.values().removeIf(Deque::isEmpty);
        anyLeft = !idle.isEmpty();
      }
      for (Idle entry : chosen) {
        destroy(entry.memory);
        refund(entry.memory.byteSize());
      }
      return anyLeft;
    }
  }
}
