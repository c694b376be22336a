package io.hurray4j.runtime.internal.host;

import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.WouldCopyException;
import io.hurray4j.runtime.interop.SharedRange;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Storage that is allocated and filled by the first access that allows a copy. */
public final class LazyStorage extends Storage {
  private final AbstractAllocator allocator;
  private final String source;
  private final Supplier<Storage> loader;
  private final Runnable closeSource;
  private volatile @Nullable Storage loaded;

  /**
   * Storage that {@code loader} makes, as {@code allocator} would.
   *
   * @param closeSource runs once, when the loader is no longer needed
   */
  public LazyStorage(
      AbstractAllocator allocator,
      long byteSize,
      String source,
      Supplier<Storage> loader,
      Runnable closeSource) {
    super(byteSize, allocator.leastAlignment());
    this.allocator = allocator;
    this.source = source;
    this.loader = loader;
    this.closeSource = closeSource;
  }

  @Override
  public MemorySegment memory(AccessPolicy policy) {
    Storage resident = loaded;
    if (resident == null) {
      if (policy == AccessPolicy.ZERO_COPY) {
        throw new WouldCopyException("not loaded yet: " + source);
      }
      resident = load();
    }
    return resident.memory(policy);
  }

  private synchronized Storage load() {
    Storage resident = loaded;
    if (resident == null) {
      resident = loader.get();
      loaded = resident;
      closeSource.run();
    }
    return resident;
  }

  @Override
  public @Nullable SharedRange sharedRange() {
    Storage resident = loaded;
    return resident == null ? null : resident.sharedRange();
  }

  @Override
  boolean isResident() {
    return loaded != null;
  }

  @Override
  protected Storage allocateTwin() {
    return allocator.allocateLike(this);
  }

  @Override
  protected String kind() {
    return isResident() ? "loaded" : "not loaded";
  }

  @Override
  protected void free() {
    Storage resident = loaded;
    if (resident != null) {
      resident.release();
    } else {
      closeSource.run();
    }
  }
}
