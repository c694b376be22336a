package io.hurray4j.codec;

import io.hurray4j.codec.internal.bytes.LittleEndian;
import io.hurray4j.codec.internal.handle.HandleLayout;
import io.hurray4j.codec.internal.handle.HandleRules;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Checks and reads handles where they lie, with no allocation and no exception for bad bytes. One
 * view is reused for any number of handles, by one thread at a time.
 *
 * <pre>{@code
 * HandleView view = new HandleView();
 * for (int at = 0; at < table.length; at += BufferHandle.BYTES) {
 *   if (view.wrap(table, at).isValid()) {
 *     total += view.byteSize();
 *   } else {
 *     refuse(view.fault(), at + view.faultOffset());
 *   }
 * }
 * }</pre>
 *
 * <p>{@code wrap} loads the 16 bytes once, so what was checked is what is read, even from memory
 * that another process can change.
 */
public final class HandleView {
  private long byteSize;
  private long fields;
  private int bytesFound;

  /** A view of no bytes. */
  public HandleView() {}

  /**
   * Moves to the handle at {@code offset}. Fewer than 16 bytes there is a fault like any other.
   *
   * @throws IndexOutOfBoundsException if {@code offset} is negative or past the end
   */
  public HandleView wrap(byte[] source, int offset) {
    return offset > source.length - BufferHandle.BYTES
        ? set(0, 0, LittleEndian.remaining(offset, source.length))
        : set(
            LittleEndian.getLong(source, offset),
            LittleEndian.getLong(source, offset + Long.BYTES),
            BufferHandle.BYTES);
  }

  /** Moves to the handle at {@code index}, as {@link #wrap(byte[], int)} does. */
  public HandleView wrap(ByteBuffer source, int index) {
    return index > source.limit() - BufferHandle.BYTES
        ? set(0, 0, LittleEndian.remaining(index, source.limit()))
        : set(
            LittleEndian.getLong(source, index),
            LittleEndian.getLong(source, index + Long.BYTES),
            BufferHandle.BYTES);
  }

  // A truncated handle is held as zeros, which are invalid, so isValid needs no test for it.
  private HandleView set(long byteSize, long fields, int bytesFound) {
    this.byteSize = byteSize;
    this.fields = fields;
    this.bytesFound = bytesFound;
    return this;
  }

  /** Returns whether {@link BufferHandle#decode} would accept these bytes. */
  public boolean isValid() {
    return HandleRules.isValid(byteSize, fields);
  }

  /** Returns the first rule that the handle breaks, or null if it is valid. */
  public @Nullable Rule fault() {
    return bytesFound < BufferHandle.BYTES
        ? Rule.HANDLE_TRUNCATED
        : HandleRules.firstFault(byteSize, fields);
  }

  /** Returns the offset of {@link #fault()} within the handle, or -1 if it is valid. */
  public int faultOffset() {
    return bytesFound < BufferHandle.BYTES
        ? bytesFound
        : HandleRules.firstFaultOffset(byteSize, fields);
  }

  /** Returns the size field, unsigned. */
  public long byteSize() {
    return byteSize;
  }

  /** Returns the alignment field, whether or not it is valid. */
  public long alignment() {
    return HandleLayout.alignment(fields);
  }

  /** Returns the device. Throws {@link FormatException} if its byte is unassigned. */
  public DeviceTag deviceTag() {
    return DeviceTag.fromByte(HandleLayout.device(fields));
  }

  /** Returns the sync mode. Throws {@link FormatException} if its byte is unassigned. */
  public SyncMode syncMode() {
    return SyncMode.fromByte(HandleLayout.syncMode(fields));
  }

  /** Returns the memory class. Throws {@link FormatException} if its byte is unassigned. */
  public MemoryClass memoryClass() {
    return MemoryClass.fromByte(HandleLayout.memoryClass(fields));
  }

  /** Returns the handle as a value. Throws {@link FormatException} if it is not valid. */
  public BufferHandle toHandle() {
    if (bytesFound < BufferHandle.BYTES) {
      throw new FormatException(HandleRules.truncated(bytesFound, 0));
    }
    return BufferHandle.ofWords(byteSize, fields);
  }
}
