package io.hurray4j.runtime.internal.host;

import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.internal.ownership.TrackedMemory;
import io.hurray4j.runtime.interop.HostMemory;
import io.hurray4j.runtime.interop.SharedRange;
import org.jspecify.annotations.Nullable;

/**
 * Reference-counted host memory. Each {@link DefaultBytes}, read view, enqueued copy, socket write
 * and lease holds one reference.
 */
public abstract class Storage extends TrackedMemory implements HostMemory {
  private final long alignment;
  private volatile boolean sharedForGood;

  Storage(long byteSize, long alignment) {
    super(byteSize);
    this.alignment = alignment;
  }

  public final long alignment() {
    return alignment;
  }

  @Override
  public final Bytes toBytes() {
    return new DefaultBytes(this);
  }

  @Override
  public @Nullable SharedRange sharedRange() {
    return null;
  }

  @Override
  public final Storage retain() {
    super.retain();
    return this;
  }

  @Override
  public final void markSharedForGood() {
    sharedForGood = true;
  }

  final boolean isSharedForGood() {
    return sharedForGood;
  }

  /** Releases the reference that was taken for a lease. */
  @Override
  public final void endLease(boolean released) {
    if (!released) {
      markSharedForGood();
    }
    release();
  }

  // The count is read first: a lease that ends badly sets the flag and then releases.
  final boolean isUnique() {
    return hasOneReference() && !sharedForGood;
  }

  protected MemoryClass memoryClass() {
    return MemoryClass.STANDARD;
  }

  boolean isResident() {
    return true;
  }

  /** Returns whether the memory is someone else's, and so is never written. */
  public boolean isImported() {
    return false;
  }

  /** Returns uninitialized storage of this size, alignment and class, to copy into. */
  protected abstract Storage allocateTwin();

  /** Names the kind of memory, in a word or two. */
  protected abstract String kind();
}
