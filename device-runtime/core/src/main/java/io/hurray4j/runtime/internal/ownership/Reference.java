package io.hurray4j.runtime.internal.ownership;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;

/** One user's reference to something counted, which may be closed while another thread uses it. */
public final class Reference<T extends RefCounted> {
  private final T held;
  private final String what;
  private final AtomicBoolean closed = new AtomicBoolean();

  /** Takes over one reference. */
  public Reference(T held, String what) {
    this.held = held;
    this.what = what;
  }

  /** Returns it with no reference, which is enough to read its fields. */
  public T peek() {
    if (closed.get()) {
      throw refusal();
    }
    return held;
  }

  /** Returns it with a new reference. */
  public T retain() {
    if (!peek().tryRetain()) {
      throw refusal();
    }
    return held;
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
      held.release();
    }
  }

  private IllegalStateException refusal() {
    return new IllegalStateException("the " + what + " is closed");
  }
}
