package io.hurray4j.runtime;

import io.hurray4j.runtime.internal.device.DefaultStableView;

/**
 * Elements of whatever a slot holds. It is immutable, usable from any thread, owns nothing, and
 * never holds the data's address: every access reads the slot first, on the context's stream. It is
 * one row, or a matrix whose elements are indexed row by row.
 */
public sealed interface StableView extends DeviceElements permits DefaultStableView {
  /** Returns the slot. */
  StableSlot slot();

  /** Returns the elements between the placed buffer's start and this view's. */
  long offset();

  /** Returns the number of rows. */
  long rows();

  /** Returns the elements in a row. */
  long columns();

  /** Returns all but the first {@code elements} of a view that has no gaps. */
  default StableView skip(long elements) {
    return slice(elements, length() - elements);
  }

  /** Returns a run of the elements of a view that has no gaps. */
  StableView slice(long offset, long length);

  /** Returns a view that has no gaps as a row-major matrix of the same length. */
  StableView reshape(long rows, long columns);

  /**
   * Cuts the matrix into tiles of one size, and returns one. Those at the far edges are smaller.
   */
  StableView tile(long tileRows, long tileColumns, long rowIndex, long columnIndex);
}
