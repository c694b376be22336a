package io.hurray4j.runtime.internal.host;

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
import io.hurray4j.runtime.internal.ownership.IdleMemory;
import io.hurray4j.runtime.internal.ownership.LeakDetector;
import io.hurray4j.runtime.internal.ownership.MemoryBudget;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Base class of the host allocators. It enforces the limit and tracks leaks; subclasses supply the
 * memory.
 */
public abstract non-sealed class AbstractAllocator extends MemoryBudget implements Allocator {
  private final @Nullable AbstractAllocator parent;

  /** An allocator whose reservations also count against {@code parent}, if there is one. */
  AbstractAllocator(String name, long limitBytes, @Nullable AbstractAllocator parent) {
    super(name, limitBytes, parent);
    this.parent = parent;
  }

  /** Returns tracked memory of a size above 0 and an alignment from 64 to 2 MiB. */
  abstract Allocation allocateMemory(long byteSize, long alignment, boolean zeroed);

  /** Returns the alignment that every allocation has, asked for or not. */
  long leastAlignment() {
    return BufferHandle.MIN_ALIGNMENT;
  }

  @Override
  public final Bytes allocate(long byteSize, long alignment) {
    return new DefaultBytes(allocateStorage(byteSize, checkRequest(byteSize, alignment), true));
  }

  @Override
  public final Bytes allocateUninitialized(long byteSize, long alignment) {
    return new DefaultBytes(allocateStorage(byteSize, checkRequest(byteSize, alignment), false));
  }

  @Override
  public final Bytes copyOf(MemorySegment source) {
    long alignment = checkRequest(source.byteSize(), leastAlignment());
    return new DefaultBytes(
        fill(
            source.byteSize(),
            alignment,
            "a segment",
            target -> ParallelCopy.copy(source, target)));
  }

  @Override
  public final Bytes lazy(long byteSize, String source, Loader loader) {
    checkRequest(byteSize, leastAlignment());
    requireNonNull(source);
    requireNonNull(loader);
    Supplier<Storage> load = () -> forCopies().fill(byteSize, leastAlignment(), source, loader);
    return byteSize == 0
        ? allocate(0)
        : new DefaultBytes(new LazyStorage(this, byteSize, source, load, () -> {}));
  }

  /** Returns new storage that {@code loader} has written, or leaves nothing allocated. */
  final Storage fill(long byteSize, long alignment, String source, Loader loader) {
    Storage storage = allocateStorage(byteSize, alignment, true);
    try (View view = new DefaultView(storage.memory(AccessPolicy.ZERO_COPY), JAVA_BYTE, () -> {})) {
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
  public final Storage allocateStorage(long byteSize, long alignment, boolean zeroed) {
    long aligned = Math.max(alignment, leastAlignment());
    if (byteSize == 0) {
      return track(new Allocation.Empty(this, aligned, MemoryClass.STANDARD));
    }
    try {
      return allocateMemory(byteSize, aligned, zeroed);
    } catch (NoRoomException full) {
      return afterReclaiming(full, byteSize, () -> allocateMemory(byteSize, aligned, zeroed));
    }
  }

  /** Repeats a refused allocation without the pools' idle memory, and then without what leaked. */
  <T> T afterReclaiming(NoRoomException refusal, long byteSize, Supplier<T> allocation) {
    if (byteSize > limitBytes()) {
      throw refusal;
    }
    try {
      return IdleMemory.HOST.retry(this, byteSize, allocation);
    } catch (NoRoomException full) {
      if (!LeakDetector.reclaim()) {
        throw full;
      }
      return IdleMemory.HOST.retry(this, byteSize, allocation);
    }
  }

  /** Returns the alignment to give. A size that passes is small enough to pad without overflow. */
  public final long checkRequest(long byteSize, long alignment) {
    admit(byteSize, alignment);
    return Math.max(alignment, leastAlignment());
  }

  /** Returns where the copy for a write goes: here, or to ordinary memory once this has closed. */
  public final AbstractAllocator forCopies() {
    AbstractAllocator above = parent != null ? parent.forCopies() : HostAllocator.GLOBAL;
    return isClosed() || (parent != null && !above.equals(parent)) ? above : this;
  }

  @Override
  public final synchronized void close() {
    if (!isClosed() && this != HostAllocator.GLOBAL) {
      shutDown();
      requireNoLeak();
    }
  }
}
