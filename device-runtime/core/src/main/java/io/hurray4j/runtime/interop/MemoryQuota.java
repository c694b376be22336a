package io.hurray4j.runtime.interop;

import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.internal.host.AbstractAllocator;
import io.hurray4j.runtime.internal.host.HostAllocator;
import io.hurray4j.runtime.internal.ownership.IdleMemory;
import io.hurray4j.runtime.internal.ownership.MemoryBudget;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** A limit within an allocator's own, such as one connection's share. Usable from any thread. */
public final class MemoryQuota {
  private final AbstractAllocator total;
  private final HostAllocator own;
  private IdleMemory.@Nullable Pool cache;

  private record Cache(MemoryBudget budget, LongSupplier idle, Runnable evict)
      implements IdleMemory.Pool {
    @Override
    public long idleBytes() {
      return idle.getAsLong();
    }

    @Override
    public void trim() {
      evict.run();
    }
  }

  /** A quota whose bytes also count against {@code total}. */
  public MemoryQuota(String name, long limitBytes, Allocator total) {
    this.total = (AbstractAllocator) total;
    this.own = new HostAllocator(name, limitBytes, this.total);
  }

  /** Returns ordinary memory that counts against this quota. */
  public Allocator allocator() {
    return own;
  }

  /** Counts {@code bytes} until they are refunded, or throws {@link NoRoomException}. */
  public void reserve(long bytes, long overdraftBytes) {
    own.reserve(bytes, overdraftBytes);
  }

  public void refund(long bytes) {
    own.refund(bytes);
  }

  /** Throws {@link NoRoomException} unless {@code bytes}, which is unsigned, would fit now. */
  public void requireRoom(long bytes, long overdraftBytes) {
    if (bytes < 0 || bytes > own.limitBytes() - own.reservedBytes()) {
      throw own.noRoom(bytes);
    }
    if (bytes - overdraftBytes > total.limitBytes() - total.reservedBytes()) {
      throw total.noRoom(bytes);
    }
  }

  /** Returns memory of a size above 0 that nothing is charged for yet. */
  public ArrivingMemory allocateArriving(long byteSize, long alignment) {
    return own.allocateArriving(byteSize, alignment);
  }

  /** Offers the part of this quota that is only a cache to whoever needs room, on any thread. */
  public synchronized void offerIdle(LongSupplier idleBytes, Runnable trim) {
    cache = new Cache(own, idleBytes, trim);
    IdleMemory.HOST.add(cache);
  }

  /** Gives back what {@link #offerIdle} offered. */
  public synchronized void trim() {
    if (cache != null) {
      cache.trim();
    }
  }

  /** Repeats a refused attempt as idle memory is evicted, or throws {@link NoRoomException}. */
  public void retry(long wantedBytes, Runnable attempt) {
    IdleMemory.HOST.retry(
        own,
        wantedBytes,
        () -> {
          attempt.run();
          return true;
        });
  }

  /** Ends allocation. What is live stays valid, and counts until it is freed. */
  public synchronized void shutDown() {
    own.shutDown();
    if (cache != null) {
      IdleMemory.HOST.remove(cache);
    }
  }
}
