package io.hurray4j.runtime.internal.device;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.RawMemory;
import io.hurray4j.runtime.internal.ownership.DriverResource;
import io.hurray4j.runtime.internal.ownership.TrackedMemory;
import io.hurray4j.runtime.internal.ownership.WriteGuard;
import io.hurray4j.runtime.internal.queue.Location;
import io.hurray4j.runtime.internal.queue.PendingWork;
import io.hurray4j.runtime.internal.segment.DeviceSegmentPool.Range;
import io.hurray4j.runtime.spi.Memory;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * One allocation on a device. Each buffer, mapping, slot and pending operation has a reference, so
 * when the last goes the memory is idle on every stream, and can be reused at once.
 */
public final class DeviceAllocation extends TrackedMemory implements PendingWork.Counted {
  /** An operation that the runtime enqueued unasked, by its number on its stream. */
  private record Preparation(DefaultDeviceStream stream, long number) {}

  private final @Nullable Memory memory;
  private final MemoryClass memoryClass;
  private final long start;
  private final long alignment;
  private final DevicePool home;
  private final @Nullable Runnable releaseForeign;
  private final @Nullable Range range;
  private @Nullable PrivateCopy privateCopy; // Only a peer's memory has one.
  private final AtomicInteger pendingWork = new AtomicInteger();
  private int mappings;
  private boolean mappedForWriting;
  private volatile DevicePool owner;
  private volatile boolean reusable = true;
  private volatile boolean addressGiven;
  private volatile @Nullable WriteGuard writes;
  private volatile @Nullable CompletableFuture<Void> lastWrite;
  private volatile @Nullable Runnable onFreed;
  private volatile @Nullable Preparation preparation;

  private DeviceAllocation(
      DevicePool home,
      @Nullable Memory memory,
      MemoryClass memoryClass,
      long start,
      long byteSize,
      long alignment,
      @Nullable Runnable releaseForeign,
      @Nullable Range range) {
    super(byteSize);
    this.home = home;
    this.owner = home;
    this.memory = memory;
    this.memoryClass = memoryClass;
    this.start = start;
    this.alignment = alignment;
    this.releaseForeign = releaseForeign;
    this.range = range;
  }

  /**
   * An allocation at the first aligned address of {@code memory}, which is null for an empty one.
   */
  static DeviceAllocation pooled(
      DevicePool pool,
      @Nullable Memory memory,
      MemoryClass memoryClass,
      long byteSize,
      long alignment) {
    long start = memory == null ? 0 : -memory.address() & (alignment - 1);
    return pool.track(
        new DeviceAllocation(pool, memory, memoryClass, start, byteSize, alignment, null, null));
  }

  /** An allocation in one of {@code pool}'s segments, which is what counts against the limit. */
  static DeviceAllocation inSegment(
      DevicePool pool, Range range, MemoryClass memoryClass, long byteSize, long alignment) {
    Memory memory = range.segment().memory();
    return pool.track(
        new DeviceAllocation(
            pool, memory, memoryClass, range.offset(), byteSize, alignment, null, range));
  }

  /** An allocation in a peer's segment. {@code release} must not block. */
  static DeviceAllocation borrowed(
      DevicePool pool, Memory segment, long offset, BufferHandle handle, Runnable release) {
    DeviceAllocation allocation =
        new DeviceAllocation(
            pool,
            segment,
            handle.memoryClass(),
            offset,
            handle.byteSize(),
            handle.alignment(),
            release,
            null);
    allocation.privateCopy = new PrivateCopy();
    return pool.track(allocation);
  }

  /** An allocation in someone else's memory, which counts against no limit. */
  static DeviceAllocation foreign(
      DevicePool pool,
      @Nullable Memory memory,
      MemoryClass memoryClass,
      long start,
      long byteSize,
      Runnable release) {
    long alignment =
        Long.lowestOneBit(
            (memory == null ? 0 : memory.address() + start) | Allocator.MAX_ALIGNMENT);
    DeviceAllocation allocation =
        new DeviceAllocation(pool, memory, memoryClass, start, byteSize, alignment, release, null);
    allocation.addressGiven = true;
    return pool.track(allocation);
  }

  /** Returns where its bytes are, which a first write to a peer's changes. It must not be empty. */
  Location location() {
    DeviceAllocation copy = privateCopy == null ? null : privateCopy.get();
    return copy != null ? copy.location() : new Location(requireNonNull(memory), start);
  }

  /** Moves a peer's bytes to memory of our own, unless they are a store's. It may block. */
  void makePrivate() {
    if (privateCopy != null && lastWrite == null) {
      privateCopy.make(this);
    }
  }

  boolean isBorrowed() {
    return privateCopy != null;
  }

  public long alignment() {
    return alignment;
  }

  MemoryClass memoryClass() {
    return memoryClass;
  }

  DevicePool owner() {
    return owner;
  }

  /** Returns where it lies, if that is in a segment of this process. */
  @Nullable Range range() {
    return range;
  }

  /** Returns whether its last release calls no driver. */
  boolean freesAtOnce() {
    return memory == null || range != null || (privateCopy != null && privateCopy.get() == null);
  }

  void whenFreed(Runnable action) {
    onFreed = action;
  }

  boolean isHostVisible() {
    return memory == null || memory.isHostVisible();
  }

  /** Keeps the memory out of the pool, since a peer that we cannot hear from may be reading it. */
  void neverReuse() {
    reusable = false;
  }

  /** Notes that the application has its address, and so may use it in work that we do not see. */
  void giveAddress() {
    addressGiven = true;
  }

  @Override
  public void countWork(int change) {
    pendingWork.addAndGet(change);
  }

  boolean hasPendingWork() {
    return pendingWork.get() > 0;
  }

  /** Returns whether only pending work keeps it. */
  boolean awaitsOnlyWork() {
    return hasPendingWork() && referenceCount() <= pendingWork.get();
  }

  boolean isAddressGiven() {
    return addressGiven;
  }

  /**
   * Makes it read-only, or returns false if it is already. It has its final contents once {@code
   * written} has completed.
   */
  synchronized boolean seal(CompletableFuture<Void> written) {
    if (lastWrite != null) {
      return false;
    }
    lastWrite = written;
    return true;
  }

  /** Returns what {@link #seal} was given, or null if it is writable. */
  @Nullable CompletableFuture<Void> lastWrite() {
    return lastWrite;
  }

  /** Returns the guard of the ranges that are lent. */
  synchronized WriteGuard writes() {
    WriteGuard guard = writes != null ? writes : new WriteGuard();
    writes = guard;
    return guard;
  }

  void checkWritable(long offset, long byteSize, boolean mayWait) {
    if (lastWrite != null) {
      throw new IllegalStateException(
          "the buffer is read-only, since a store shares it among its clients; write to a copy");
    }
    WriteGuard guard = writes;
    if (guard != null) {
      guard.requireWritable(offset, byteSize, mayWait);
    }
  }

  /**
   * Records work that the user did not enqueue and so cannot order, such as a zero fill. It is the
   * operation of that number on {@code stream}.
   */
  void preparedBy(DefaultDeviceStream stream, long number) {
    preparation = new Preparation(stream, number);
  }

  /** Blocks until the work of {@link #preparedBy} has run. */
  void awaitPreparation() {
    Preparation work = preparation;
    if (work != null && !work.stream.hasRun(work.number)) {
      work.stream.await(work.number);
    }
  }

  /** Makes later work on {@code stream} wait for the work of {@link #preparedBy}. */
  void orderAfterPreparation(DefaultDeviceStream stream) {
    Preparation work = preparation;
    if (work != null && !work.stream.hasRun(work.number)) {
      stream.orderAfter(work.stream);
    }
  }

  private long reservedBytes() {
    return memory == null || releaseForeign != null || range != null ? 0 : memory.byteSize();
  }

  synchronized void moveTo(DevicePool pool) {
    if (!pool.equals(owner)) {
      pool.admit(0, 1);
      pool.reserve(reservedBytes());
      leave();
      owner = pool;
      pool.track(this);
    }
  }

  private void leave() {
    owner.refund(reservedBytes());
    owner.untrack(this);
  }

  /** A range that the host has, in place or as a copy. */
  public final class Mapping implements AutoCloseable {
    private @Nullable MemorySegment inPlace;

    /** Maps a range of host-visible memory in place. If it throws, the caller still closes this. */
    void map(long offset, long byteSize, boolean writable) {
      if (byteSize > 0) {
        inPlace = requireNonNull(memory).map(start + offset, byteSize, writable);
      }
    }

    public MemorySegment memory() {
      return inPlace == null ? MemorySegment.NULL : inPlace;
    }

    @Override
    public void close() {
      try {
        if (inPlace != null) {
          requireNonNull(memory).unmap(inPlace);
        }
      } finally {
        synchronized (DeviceAllocation.this) {
          mappings--;
        }
      }
    }
  }

  /** Keeps work and other mappings off the allocation, until the result closes. */
  synchronized Mapping claim(boolean writable) {
    checkUnmapped(writable);
    mappings++;
    mappedForWriting = writable;
    return new Mapping();
  }

  // By whole allocations, since OpenCL leaves work on an object undefined while any part is mapped.
  synchronized void checkUnmapped(boolean writes) {
    if (mappings > 0 && (writes || mappedForWriting)) {
      throw new IllegalStateException("the memory is mapped to the host; close that view first");
    }
  }

  /** Memory that has left the runtime. */
  public static final class Taken implements RawMemory {
    private final long address;
    private final long byteSize;
    private final AtomicReference<@Nullable DeviceAllocation> allocation;

    private Taken(DeviceAllocation allocation, long address, long byteSize) {
      this.allocation = new AtomicReference<>(allocation);
      this.address = address;
      this.byteSize = byteSize;
    }

    @Override
    public long address() {
      return address;
    }

    @Override
    public long byteSize() {
      return byteSize;
    }

    @Override
    public void close() {
      DeviceAllocation taken = allocation.getAndSet(null);
      if (taken != null) {
        taken.destroy();
      }
    }
  }

  /** Ends the count, which must be the caller's one reference, and stops accounting for it. */
  Taken take(long address, long byteSize) {
    if (!tryTakeOver()) {
      throw new IllegalStateException("an alias, a view or a slot still has the memory");
    }
    notifyFreed();
    leave();
    return new Taken(this, address, byteSize);
  }

  private void notifyFreed() {
    Runnable action = onFreed;
    if (action != null) {
      action.run();
    }
  }

  private void destroy() {
    if (privateCopy != null) {
      privateCopy.release();
    }
    if (releaseForeign != null) {
      DriverResource.destroyQuietly(releaseForeign);
    } else if (range != null) {
      range.segment().pool().free(range, reusable);
    } else if (memory != null) {
      home.destroy(memory);
    }
  }

  @Override
  protected void free() {
    notifyFreed();
    if (reservedBytes() > 0
        && owner.equals(home)
        && home.recycle(memoryClass, requireNonNull(memory))) {
      home.untrack(this);
    } else {
      destroy();
      leave();
    }
  }
}
