package io.hurray4j.runtime.internal.host;

import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.internal.ownership.Lendable;
import io.hurray4j.runtime.internal.ownership.TrackedMemory;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Reference-counted host memory. Each {@link DefaultBytes}, read view, enqueued copy, socket write
 * and lease holds one reference.
 */
public abstract class Storage extends TrackedMemory implements Lendable {
  private final long alignment;
  private volatile boolean sharedForGood;

  Storage(long byteSize, long alignment) {
    super(byteSize);
    this.alignment = alignment;
  }

  public final long alignment() {
    return alignment;
  }

  /** Returns the memory with no lifetime check: it is valid only while a reference is held. */
  public abstract MemorySegment memory(AccessPolicy policy);

  /** Returns the storage that a peer could map in place of this one, if there is any. */
  public @Nullable SharedStorage asShared() {
    return null;
  }

  @Override
  public final Storage retain() {
    super.retain();
    return this;
  }

  /** Records that a reader we can no longer hear from may still have this memory mapped. */
  public final void markSharedForGood() {
    sharedForGood = true;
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
