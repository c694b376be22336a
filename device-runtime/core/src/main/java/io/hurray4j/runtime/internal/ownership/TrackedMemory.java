package io.hurray4j.runtime.internal.ownership;

import org.jspecify.annotations.Nullable;

/** Memory that an {@link MemoryBudget} can list, so as to name it if it leaks. */
public abstract class TrackedMemory extends RefCounted {
  private final long byteSize;

  // Guarded by the account.
  long number;
  @Nullable TrackedMemory older;
  @Nullable TrackedMemory newer;

  protected TrackedMemory(long byteSize) {
    this.byteSize = byteSize;
  }

  public final long byteSize() {
    return byteSize;
  }
}
