package io.hurray4j.transport.internal.connection;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Caches the last eight values, since repeated calls have the same descriptors. */
public final class RecentCache<T> {
  /** The largest descriptor that is worth the heap that remembering it takes. */
  public static final int LARGEST_DESCRIPTOR_BYTES = 1 << 10;

  private static final int SIZE = 8;

  private final List<T> values = new ArrayList<>(SIZE);
  private int next;

  /** Returns the first value that matches, or null. */
  public @Nullable T find(Predicate<T> matches) {
    for (int i = 0; i < values.size(); i++) {
      if (matches.test(values.get(i))) {
        return values.get(i);
      }
    }
    return null;
  }

  /** Adds a value in place of the oldest. */
  public void add(T value) {
    if (values.size() < SIZE) {
      values.add(value);
    } else {
      values.set(next, value);
      next = (next + 1) % SIZE;
    }
  }
}
