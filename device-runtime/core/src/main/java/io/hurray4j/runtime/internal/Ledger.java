package io.hurray4j.runtime.internal;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.LoadFailedException;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.View;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** What every allocator does: checks arguments, keeps to its limit, and lists what is live. */
public abstract non-sealed class Ledger implements Allocator {
  private static final int LEAKS_NAMED = 10;

  private final String name;
  private final long limitBytes;
  private final @Nullable Ledger parent;
  private long reservedBytes;
  private long allocationCount;
  private long liveCount;
  private @Nullable Allocation newest;
  private boolean closed;

  /** A ledger whose reservations also count against {@code parent}, if there is one. */
  Ledger(String name, long limitBytes, @Nullable Ledger parent) {
    if (limitBytes < 0) {
      throw new IllegalArgumentException("the limit is " + limitBytes + "; it must be 0 or more");
    }
    this.name = requireNonNull(name);
    this.limitBytes = limitBytes;
    this.parent = parent;
  }

  /** Returns memory of a size above 0 and an alignment from 64 to 2 MiB. */
  abstract Allocation allocateMemory(long byteSize, long alignment, boolean zeroed);

  /** Returns the alignment that every allocation has, asked for or not. */
  long leastAlignment() {
    return BufferHandle.MIN_ALIGNMENT;
  }

  @Override
  public final Bytes allocate(long byteSize, long alignment) {
    return new Holder(allocateStorage(byteSize, checkRequest(byteSize, alignment), true));
  }

  @Override
  public final Bytes allocateUninitialized(long byteSize, long alignment) {
    return new Holder(allocateStorage(byteSize, checkRequest(byteSize, alignment), false));
  }

  @Override
  public final Bytes copyOf(MemorySegment source) {
    long alignment = checkRequest(source.byteSize(), leastAlignment());
    return new Holder(
        fill(source.byteSize(), alignment, "a segment", target -> target.copyFrom(source)));
  }

  @Override
  public final Bytes lazy(long byteSize, String source, Loader loader) {
    checkRequest(byteSize, leastAlignment());
    return byteSize == 0
        ? allocate(0)
        : new Holder(
            new LazyStorage(this, byteSize, requireNonNull(source), requireNonNull(loader)));
  }

  /** Returns new storage that {@code loader} has written, or leaves nothing allocated. */
  final Storage fill(long byteSize, long alignment, String source, Loader loader) {
    Storage storage = allocateStorage(byteSize, alignment, true);
    try (View view = new ScopedView(storage.memory(AccessPolicy.ZERO_COPY), JAVA_BYTE, () -> {})) {
      loader.load(view.segment());
      return storage;
    } catch (IOException e) {
      storage.release();
      throw new LoadFailedException(source, e);
    } catch (RuntimeException | Error failure) {
      storage.release();
      throw failure;
    }
  }

  /** Returns uninitialized storage of the size and alignment of {@code original}, to copy into. */
  final Storage allocateLike(Storage original) {
    return forCopies().allocateStorage(original.byteSize(), original.alignment(), false);
  }

  // It does not ask whether we are closed, so that a copy for a write never fails by racing a
  // close.
  private Storage allocateStorage(long byteSize, long alignment, boolean zeroed) {
    long aligned = Math.max(alignment, leastAlignment());
    return byteSize == 0
        ? track(new Allocation.Empty(this, aligned, MemoryClass.STANDARD))
        : track(allocateMemory(byteSize, aligned, zeroed));
  }

  /** Returns the alignment to give. A size that passes is small enough to pad without overflow. */
  final long checkRequest(long byteSize, long alignment) {
    if (byteSize < 0) {
      throw new IllegalArgumentException("the size is " + byteSize + "; it must be 0 or more");
    }
    if (Long.bitCount(alignment) != 1 || alignment < 0 || alignment > MAX_ALIGNMENT) {
      throw new IllegalArgumentException(
          "the alignment is " + alignment + "; it must be a power of two up to " + MAX_ALIGNMENT);
    }
    if (isClosed()) {
      throw new IllegalStateException("allocator '" + name + "' is closed");
    }
    if (byteSize > Long.MAX_VALUE / 2) {
      throw noRoom(byteSize);
    }
    return Math.max(alignment, leastAlignment());
  }

  /** Returns where the copy for a write goes: here, or to ordinary memory once this has closed. */
  final Ledger forCopies() {
    Ledger above = parent != null ? parent.forCopies() : HostAllocator.GLOBAL;
    return isClosed() || (parent != null && !above.equals(parent)) ? above : this;
  }

  /** Counts {@code bytes} against the limit, or throws {@link NoRoomException}. */
  public final synchronized void reserve(long bytes) {
    if (bytes > limitBytes - reservedBytes) {
      throw noRoom(bytes);
    }
    if (parent != null) {
      if (parent.isClosed()) {
        throw new NoRoomException("allocator '" + parent.name + "' is closed");
      }
      parent.reserve(bytes);
    }
    reservedBytes += bytes;
  }

  public final synchronized void refund(long bytes) {
    reservedBytes -= bytes;
    if (parent != null) {
      parent.refund(bytes);
    }
  }

  /** Returns the refusal of {@code bytes}, which is unsigned. */
  public final synchronized NoRoomException noRoom(long bytes) {
    long free = limitBytes - reservedBytes;
    return new NoRoomException(
        "'"
            + name
            + "' has no room: "
            + Long.toUnsignedString(bytes)
            + " bytes wanted, "
            + free
            + " free of "
            + limitBytes);
  }

  final synchronized Allocation track(Allocation allocation) {
    count(1);
    allocation.number = allocationCount;
    allocation.older = newest;
    if (newest != null) {
      newest.newer = allocation;
    }
    newest = allocation;
    return allocation;
  }

  private synchronized void count(int change) {
    liveCount += change;
    allocationCount += Math.max(change, 0);
    if (parent != null) {
      parent.count(change);
    }
  }

  final synchronized void untrack(Allocation allocation) {
    if (allocation.older != null) {
      allocation.older.newer = allocation.newer;
    }
    if (allocation.newer != null) {
      allocation.newer.older = allocation.older;
    } else {
      newest = allocation.older;
    }
    allocation.older = null;
    allocation.newer = null;
    count(-1);
  }

  @Override
  public final long limitBytes() {
    return limitBytes;
  }

  @Override
  public final synchronized long reservedBytes() {
    return reservedBytes;
  }

  @Override
  public final synchronized long liveCount() {
    return liveCount;
  }

  @Override
  public final synchronized long allocationCount() {
    return allocationCount;
  }

  final synchronized boolean isClosed() {
    return closed;
  }

  /** Ends allocation, for an owner whose allocations are meant to outlive it. */
  public synchronized void shutDown() {
    closed = true;
  }

  @Override
  public final synchronized void close() {
    if (closed || this == HostAllocator.GLOBAL) {
      return;
    }
    shutDown();
    if (liveCount > 0 || reservedBytes > 0) {
      StringJoiner leaks =
          new StringJoiner(", ").setEmptyValue(reservedBytes + " bytes held through connections");
      Allocation leak = newest;
      for (int i = 0; leak != null && i < LEAKS_NAMED; i++, leak = leak.older) {
        leaks.add("number " + leak.number + " of " + leak.byteSize() + " bytes");
      }
      throw new IllegalStateException(
          "allocator '"
              + name
              + "' closed with "
              + liveCount
              + " live: "
              + leaks
              + (leak == null ? "" : ", ..."));
    }
  }

  @Override
  public final synchronized String toString() {
    return "Allocator[" + name + ", " + liveCount + " live, " + reservedBytes + " bytes]";
  }
}
