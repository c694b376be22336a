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
  /**
   * Returns the memory, which is read-only in a read view. On JDK 21, where this type is a preview,
   * use {@link #byteBuffer()}.
   */
  MemorySegment segment();

  /**
   * Returns the same memory as a little-endian buffer, with no copy.
   *
   * @throws UnsupportedOperationException at 2 GiB or more; use {@link #byteBuffer(long, int)} then
   */
  default ByteBuffer byteBuffer() {
    return segment().asByteBuffer().order(LITTLE_ENDIAN);
  }

  /**
   * Returns part of the memory as {@link #byteBuffer()} does, from a view of any size.
   *
   * @throws IndexOutOfBoundsException if it does not fit
   */
  default ByteBuffer byteBuffer(long offset, int byteSize) {
    return segment().asSlice(offset, byteSize).asByteBuffer().order(LITTLE_ENDIAN);
  }

  /** Returns the element that the view was opened with; for a raw view, one byte. */
  MemoryLayout element();

  /** Returns the number of elements. */
  long length();

  @Override
  void close();
}
