package io.hurray4j.runtime.internal.ownership;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * Base class of objects that are freed when their last reference is released. An object is never
 * reused, so once the count reaches 0 it stays there.
 */
public abstract class RefCounted {
  private static final VarHandle REFERENCES =
      Fields.find(MethodHandles.lookup(), "references", int.class);

  private volatile int references;

  /** Starts with one reference. */
  @SuppressWarnings("this-escape") // The handle only sets the field.
  protected RefCounted() {
    REFERENCES.set(this, 1); // A volatile write would cost every allocation a fence.
  }

  /** Adds a reference. The caller must hold one already. */
  public RefCounted retain() {
    if (!tryRetain()) {
      throw new IllegalStateException("the storage has been freed");
    }
    return this;
  }

  /** Adds a reference, unless the last one has gone. */
  public final boolean tryRetain() {
    for (int count = references; count > 0; count = references) {
      if (REFERENCES.compareAndSet(this, count, Math.incrementExact(count))) {
        return true;
      }
    }
    return false;
  }

  public final void release() {
    if ((int) REFERENCES.getAndAdd(this, -1) == 1) {
      free();
    }
  }

  /** Ends the count with no call to {@link #free}, if the caller has the only reference. */
  protected final boolean tryTakeOver() {
    return REFERENCES.compareAndSet(this, 1, 0);
  }

  public final int referenceCount() {
    return references;
  }

  protected final boolean hasOneReference() {
    return references == 1;
  }

  protected abstract void free();
}
