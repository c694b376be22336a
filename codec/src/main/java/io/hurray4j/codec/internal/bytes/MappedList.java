package io.hurray4j.codec.internal.bytes;

import java.util.AbstractList;
import java.util.List;
import java.util.RandomAccess;
import java.util.function.Function;

/** A read-only view of a list through a function, so that a large index is not held twice. */
public final class MappedList<F, T> extends AbstractList<T> implements RandomAccess {
  private final List<F> source;
  private final Function<F, T> function;

  public MappedList(List<F> source, Function<F, T> function) {
    this.source = source;
    this.function = function;
  }

  @Override
  public T get(int index) {
    return function.apply(source.get(index));
  }

  @Override
  public int size() {
    return source.size();
  }
}
