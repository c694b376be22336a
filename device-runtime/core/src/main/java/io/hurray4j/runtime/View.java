package io.hurray4j.runtime;

import io.hurray4j.runtime.internal.ScopedView;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;

/**
 * Scoped access to {@link Bytes}. It belongs to the thread that opened it: on any other, using its
 * segment or closing it throws {@link WrongThreadException}. Once it is closed, its segment and
 * every buffer made from that throw.
 */
public sealed interface View extends AutoCloseable permits ScopedView {
  /** Returns the memory, which is read-only in a read view. */
  MemorySegment segment();

  /** Returns the element that the view was opened with; for a raw view, one byte. */
  MemoryLayout element();

  /** Returns the number of elements. */
  long length();

  @Override
  void close();
}
