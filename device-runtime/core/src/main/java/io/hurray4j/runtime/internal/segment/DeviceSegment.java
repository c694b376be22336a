package io.hurray4j.runtime.internal.segment;

import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.interop.DescriptorBudget;
import io.hurray4j.runtime.interop.Segment;
import io.hurray4j.runtime.spi.Memory;
import io.hurray4j.runtime.spi.Segments;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A segment of device memory that this process made, with its mapping and its file descriptor. */
public final class DeviceSegment implements Segment {
  private final DeviceSegmentPool pool;
  private final MemoryClass memoryClass;
  private final Memory memory;
  private final AtomicInteger descriptor;
  private final Set<Consumer<Segment>> dropListeners = ConcurrentHashMap.newKeySet();
  private volatile boolean dropped;

  // Guarded by the pool.
  final FreeRanges free;
  int liveRanges;
  int idleChecks;

  /** Whether a peer that was cut off may still use some of it. */
  boolean abandoned;

  /** Takes over what the driver made, whose descriptor has been counted. */
  DeviceSegment(DeviceSegmentPool pool, MemoryClass memoryClass, Segments.Created created) {
    this.pool = pool;
    this.memoryClass = memoryClass;
    this.memory = created.memory();
    this.descriptor = new AtomicInteger(created.descriptor());
    this.free = new FreeRanges(memory.byteSize());
  }

  public DeviceSegmentPool pool() {
    return pool;
  }

  MemoryClass memoryClass() {
    return memoryClass;
  }

  public Memory memory() {
    return memory;
  }

  long byteSize() {
    return memory.byteSize();
  }

  @Override
  public Sharing sharing() {
    return owner() == null ? Sharing.POOLED : Sharing.PACKED;
  }

  @Override
  public @Nullable Allocator owner() {
    return pool.store();
  }

  @Override
  public int descriptor() {
    return descriptor.get();
  }

  @Override
  public void closeDescriptor() {
    int open = descriptor.getAndSet(-1);
    if (open >= 0) {
      Libc.close(open);
      DescriptorBudget.release(1);
    }
  }

  @Override
  public void addDropListener(Consumer<Segment> listener) {
    dropListeners.add(listener);
  }

  @Override
  public void removeDropListener(Consumer<Segment> listener) {
    dropListeners.remove(listener);
  }

  @Override
  public long chargedBytes() {
    return byteSize();
  }

  @Override
  public Runnable chargeAgain() {
    return pool.budget().overdraw(byteSize());
  }

  boolean isDropped() {
    return dropped;
  }

  /** Lets go of it, without blocking. Peers that have it mapped keep the memory alive. */
  void drop() {
    dropped = true;
    closeDescriptor();
    Unmapper.run(memory::free);
    dropListeners.forEach(listener -> listener.accept(this));
  }
}
