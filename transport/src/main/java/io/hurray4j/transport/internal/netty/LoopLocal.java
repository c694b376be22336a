package io.hurray4j.transport.internal.netty;

import io.netty.util.concurrent.FastThreadLocal;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * A value that the connections of one event loop share. The thread holds it weakly, so a loop of
 * the application's that outlives them does not keep our class loader alive.
 */
final class LoopLocal<T> {
  private final FastThreadLocal<WeakReference<T>> reference = new FastThreadLocal<>();

  @Nullable T get() {
    WeakReference<T> weak = reference.getIfExists();
    return weak == null ? null : weak.get();
  }

  void set(T value) {
    reference.set(new WeakReference<>(value));
  }
}
