package io.hurray4j.runtime.internal;

import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.WouldCopyException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Storage that is allocated and filled by the first access that allows a copy. */
final class LazyStorage extends Storage {
  private final Ledger ledger;
  private final String source;
  private final Allocator.Loader loader;
  private volatile @Nullable Storage loaded;

  LazyStorage(Ledger ledger, long byteSize, String source, Allocator.Loader loader) {
    super(byteSize, ledger.leastAlignment());
    this.ledger = ledger;
    this.source = source;
    this.loader = loader;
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
      resident = ledger.forCopies().fill(byteSize(), alignment(), source, loader);
      loaded = resident;
    }
    return resident;
  }

  @Override
  public @Nullable SharedStorage asShared() {
    Storage resident = loaded;
    return resident == null ? null : resident.asShared();
  }

  @Override
  boolean isResident() {
    return loaded != null;
  }

  @Override
  Storage allocateTwin() {
    return ledger.allocateLike(this);
  }

  @Override
  String kind() {
    return isResident() ? "loaded" : "not loaded";
  }

  @Override
  void free() {
    Storage resident = loaded;
    if (resident != null) {
      resident.release();
    }
  }
}
