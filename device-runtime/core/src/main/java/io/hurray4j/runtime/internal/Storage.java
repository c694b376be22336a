package io.hurray4j.runtime.internal;

import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.AccessPolicy;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Memory that is freed when its last reference is released. Each holder, read view, socket write
 * and lease has one. An object is never reused, so once the count reaches 0 it stays there.
 */
public abstract class Storage {
  private static final VarHandle REFERENCES =
      Fields.find(MethodHandles.lookup(), "references", int.class);

  private final long byteSize;
  private final long alignment;
  private volatile int references = 1;
  private volatile boolean sharedForGood;

  Storage(long byteSize, long alignment) {
    this.byteSize = byteSize;
    this.alignment = alignment;
  }

  public final long byteSize() {
    return byteSize;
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

  /** Adds a reference. The caller must hold one already. */
  public final Storage retain() {
    if (!tryRetain()) {
      throw new IllegalStateException("the storage has been freed");
    }
    return this;
  }

  public final void release() {
    if ((int) REFERENCES.getAndAdd(this, -1) == 1) {
      free();
    }
  }

  /** Records that a reader we can no longer hear from may still have this memory mapped. */
  public final void markSharedForGood() {
    sharedForGood = true;
  }

  final boolean tryRetain() {
    for (int count = references; count > 0; count = references) {
      if (REFERENCES.compareAndSet(this, count, Math.incrementExact(count))) {
        return true;
      }
    }
    return false;
  }

  // The count is read first: a lease that ends badly sets the flag and then releases.
  final boolean isUnique() {
    return references == 1 && !sharedForGood;
  }

  MemoryClass memoryClass() {
    return MemoryClass.STANDARD;
  }

  boolean isResident() {
    return true;
  }

  /** Returns whether the memory is someone else's, and so is never written. */
  boolean isImported() {
    return false;
  }

  /** Returns uninitialized storage of this size, alignment and class, to copy into. */
  abstract Storage allocateTwin();

  /** Names the kind of memory, in a word or two. */
  abstract String kind();

  abstract void free();
}
