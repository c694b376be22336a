package io.hurray4j.runtime.internal.device;

import io.hurray4j.codec.ElementType;
import io.hurray4j.runtime.DeviceGraph;
import io.hurray4j.runtime.StableView;
import java.util.Objects;

/**
 * Implements {@link StableView} as rows of elements in the buffer that a slot holds. Each view lies
 * within the one that {@link DefaultStableSlot#view} checked, so its arithmetic cannot overflow.
 */
public record DefaultStableView(
    DefaultStableSlot slot,
    ElementType elementType,
    long offset,
    long rows,
    long columns,
    long rowStride)
    implements StableView {
  @Override
  public long length() {
    return rows * columns;
  }

  int elementBytes() {
    return Scalars.bytesOf(elementType);
  }

  boolean hasGaps() {
    return rows > 1 && rowStride != columns;
  }

  SlotCell.Need need() {
    long end = length() == 0 ? 0 : offset + (rows - 1) * rowStride + columns;
    return new SlotCell.Need(end * elementBytes(), elementBytes());
  }

  @Override
  public StableView slice(long from, long length) {
    requireNoGaps();
    Objects.checkFromIndexSize(from, length, length());
    return new DefaultStableView(slot, elementType, offset + from, 1, length, length);
  }

  @Override
  public StableView reshape(long newRows, long newColumns) {
    requireNoGaps();
    if (newRows < 0
        || newColumns < 0
        || Math.multiplyHigh(newRows, newColumns) != 0
        || newRows * newColumns != length()) {
      throw new IllegalArgumentException(
          length() + " elements do not make " + newRows + " rows of " + newColumns);
    }
    return new DefaultStableView(slot, elementType, offset, newRows, newColumns, newColumns);
  }

  @Override
  public StableView tile(long tileRows, long tileColumns, long rowIndex, long columnIndex) {
    if (tileRows <= 0 || tileColumns <= 0) {
      throw new IllegalArgumentException(
          "a tile is " + tileRows + " by " + tileColumns + "; both must be 1 or more");
    }
    long row = Objects.checkIndex(rowIndex, Math.ceilDiv(rows, tileRows)) * tileRows;
    long column = Objects.checkIndex(columnIndex, Math.ceilDiv(columns, tileColumns)) * tileColumns;
    return new DefaultStableView(
        slot,
        elementType,
        offset + row * rowStride + column,
        Math.min(tileRows, rows - row),
        Math.min(tileColumns, columns - column),
        rowStride);
  }

  private void requireNoGaps() {
    if (hasGaps()) {
      throw new IllegalStateException(
          "the view is a tile with gaps between its rows; take a tile of it");
    }
  }

  @Override
  public byte[] get(long index) {
    try (DefaultDeviceBuffer element = element(index)) {
      return element.get(0);
    }
  }

  @Override
  public void set(long index, byte[] value) {
    try (DefaultDeviceBuffer element = element(index)) {
      element.fill(value);
    }
  }

  // On the buffer's own stream, which replays are ordered with.
  private DefaultDeviceBuffer element(long index) {
    Objects.checkIndex(index, length());
    try (DefaultDeviceBuffer data = slot.cell().apply(cell -> cell.read(need()))) {
      return data.subBuffer(elementType, offset + index / columns * rowStride + index % columns, 1);
    }
  }

  @Override
  public void fill(byte[] element) {
    try (DeviceGraph once =
        new GraphBuilder(slot.cell().peek().slots()).fill(this, element).build()) {
      once.replay();
    }
  }
}
