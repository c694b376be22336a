package io.hurray4j.runtime.internal.ownership;

import static java.lang.ref.Reference.reachabilityFence;

import org.jspecify.annotations.Nullable;

/**
 * Base class of what a user must close, and the {@link LeakDetector} releases if the user does not.
 *
 * <p>There is no lock between closing and arming. The subclass records that it is closed in a
 * volatile field and then calls {@link #unwatch}, which reads the guard; {@link #arm} publishes the
 * guard and then reads that field. Whichever comes second dismisses the guard.
 */
public abstract class Watched {
  private volatile @Nullable LeakGuard guard;
  // How many sweeps have found this open. Guarded by its nursery.
  byte age;
  // It spares the nursery a virtual call. A thread that misses it only keeps this a little longer.
  boolean isUnwatched;

  protected Watched() {}

  /** Returns whether this still has to be closed, from a volatile field. */
  protected abstract boolean isOpen();

  /** Returns about how much memory this keeps alive. */
  protected abstract long heldBytes();

  /** Names this in a leak report, as in "Bytes". */
  protected abstract String leakName();

  /** Returns what stands in for closing this now. It must not refer to the {@link #referent}. */
  protected abstract Runnable leakAction();

  /** Returns the object that is reachable for as long as the memory can be used. */
  protected Object referent() {
    return this;
  }

  /** Starts watching. The constructor calls it last. */
  protected final void watch() {
    Nursery.add(this);
  }

  /** Ends watching, once {@link #isOpen} is false and before the memory is released. */
  protected final void unwatch() {
    isUnwatched = true;
    try {
      LeakGuard armed = guard;
      if (armed != null) {
        armed.dismiss();
      }
    } finally {
      reachabilityFence(this);
    }
  }

  /** Tells the guard that {@link #leakAction} has changed, after a write to a volatile field. */
  protected final void leakActionChanged() {
    try {
      LeakGuard armed = guard;
      if (armed != null) {
        armed.update(this);
      }
    } finally {
      reachabilityFence(this);
    }
  }

  /** Puts a phantom reference in place of the nursery's strong one. */
  final void arm() {
    try {
      LeakGuard armed = LeakGuard.register(this);
      guard = armed;
      armed.update(this);
      if (!isOpen()) {
        armed.dismiss();
      }
    } finally {
      reachabilityFence(this);
    }
  }
}
