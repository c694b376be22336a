package io.hurray4j.runtime;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.hurray4j.runtime.internal.host.DefaultView;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/**
 * Scoped access to {@link Bytes} or a mapped {@link DeviceBuffer}. It belongs to the thread that
 * opened it: on any other, using its segment or closing it throws {@link WrongThreadException}.
 * Once it is closed, its segment and every buffer made from that throw.
 */
public sealed interface View extends AutoCloseable permits DefaultView {
  /** Returns the memory, which is read-only in a read view. */
  MemorySegment segment();

  /**
   * Returns the same memory as a little-endian buffer, with no copy.
   *
   * @throws UnsupportedOperationException at 2 GiB or more; take slices of the segment then
   */
  default ByteBuffer byteBuffer() {
    return segment().asByteBuffer().order(LITTLE_ENDIAN);
  }

  /** Returns the element that the view was opened with; for a raw view, one byte. */
  MemoryLayout element();

  /** Returns the number of elements. */
  long length();

  @Override
  void close();
}
