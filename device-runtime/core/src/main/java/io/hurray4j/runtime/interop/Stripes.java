package io.hurray4j.runtime.interop;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The chunks of a large copy, shared out among threads. Each thread starts at a place of its own
 * and goes on in order, so it reads a file sequentially, and seldom writes the same segment as
 * another.
 */
public final class Stripes<T> {
  private final AtomicReferenceArray<@Nullable T> chunks;
  private final AtomicInteger arrivals = new AtomicInteger();
  private final int threads;

  public Stripes(List<T> all, int threads) {
    this.chunks = new AtomicReferenceArray<>(all.size());
    this.threads = threads;
    for (int i = 0; i < all.size(); i++) {
      chunks.set(i, all.get(i));
    }
  }

  /** Gives {@code action} every chunk that no other thread takes first. */
  public void drain(Consumer<T> action) {
    int count = chunks.length();
    long start = (long) count * arrivals.getAndIncrement() / threads;
    for (int i = 0; i < count; i++) {
      T chunk = chunks.getAndSet((int) ((start + i) % count), null);
      if (chunk != null) {
        action.accept(chunk);
      }
    }
  }
}
