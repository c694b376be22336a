package io.hurray4j.runtime.internal.ownership;

import static java.lang.ref.Reference.reachabilityFence;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * One closeable reference to a {@link RefCounted} object. One thread may close it while another
 * uses it.
 */
public final class Reference<T extends RefCounted> extends Watched {
  private final T held;
  private final String what;
  private final AtomicBoolean closed = new AtomicBoolean();

  /** Takes over one reference to {@code held}, which messages call {@code what}. */
  public Reference(T held, String what) {
    this.held = held;
    this.what = what;
    watch();
  }

  /** Returns the object with no new reference, which is enough to read its fields. */
  public T peek() {
    if (closed.get()) {
      throw refusal();
    }
    return held;
  }

  /** As {@link #peek}, also once this has closed, when the object may have been freed. */
  public T held() {
    return held;
  }

  /** Returns the object with a new reference. */
  public T retain() {
    try {
      if (!peek().tryRetain()) {
        throw refusal();
      }
      return held;
    } finally {
      reachabilityFence(this);
    }
  }

  /** Runs {@code action} with a reference held. */
  public <R> R apply(Function<T, R> action) {
    T retained = retain();
    try {
      return action.apply(retained);
    } finally {
      retained.release();
    }
  }

  /** Runs {@code action} with a reference held. */
  public void use(Consumer<T> action) {
    T retained = retain();
    try {
      action.accept(retained);
    } finally {
      retained.release();
    }
  }

  public boolean isClosed() {
    return closed.get();
  }

  public void close() {
    if (!closed.getAndSet(true)) {
      unwatch();
      held.release();
    }
  }

  @Override
  protected boolean isOpen() {
    return !closed.get();
  }

  @Override
  protected long heldBytes() {
    return held instanceof TrackedMemory memory ? memory.byteSize() : 0;
  }

  @Override
  protected String leakName() {
    return "device " + what;
  }

  @Override
  protected Runnable leakAction() {
    return held::release;
  }

  private IllegalStateException refusal() {
    return new IllegalStateException("the " + what + " is closed");
  }
}
