package io.hurray4j.codec;

import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.handle.TableDecoder;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * The buffers of one tensor: a count byte, then that many handles, all with one device and one
 * memory class. Immutable.
 */
public record BufferTable(List<BufferHandle> handles) {
  /** The most handles that a table can hold. */
  public static final int MAX_HANDLES = 255;

  /**
   * A table of these handles.
   *
   * @throws FormatException if there are too many, or they differ in device or memory class
   */
  public BufferTable {
    handles = List.copyOf(handles);
    if (handles.size() > MAX_HANDLES) {
      throw new FormatException(
          new Finding(
              Rule.BUFFER_COUNT_MISMATCH,
              0,
              handles.size() + " buffers; a table holds at most " + MAX_HANDLES));
    }
    if (handles.size() > 1) {
      TableDecoder.check(encode(handles), 0, FindingSink.THROWING);
    }
  }

  /** Returns a table of these handles, under the rules of the constructor. */
  public static BufferTable of(BufferHandle... handles) {
    return new BufferTable(List.of(handles));
  }

  /**
   * Decodes the table at {@code offset}.
   *
   * @throws FormatException for the first rule broken, with its offset within the table
   * @throws IndexOutOfBoundsException if {@code offset} is negative or past the end
   */
  public static BufferTable decode(byte[] source, int offset) {
    return decode(ByteBuffer.wrap(source), offset);
  }

  /** Decodes the table at {@code index}, as {@link #decode(byte[], int)} does. */
  public static BufferTable decode(ByteBuffer source, int index) {
    byte[] bytes = TableDecoder.copy(source, index);
    TableDecoder.check(bytes, 0, FindingSink.THROWING);
    return new BufferTable(TableDecoder.handles(bytes, 0));
  }

  /** Returns the size of the table on the wire. */
  public int encodedLength() {
    return TableDecoder.length(handles.size());
  }

  /** Returns the wire bytes. */
  public byte[] encode() {
    return encode(handles);
  }

  /**
   * Writes the wire bytes at {@code offset}.
   *
   * @throws IndexOutOfBoundsException if they do not fit; nothing is written then
   */
  public void encode(byte[] target, int offset) {
    encode(ByteBuffer.wrap(target), offset);
  }

  /** Writes the wire bytes at {@code index}, as {@link #encode(byte[], int)} does. */
  public void encode(ByteBuffer target, int index) {
    target.put(index, encode());
  }

  private static byte[] encode(List<BufferHandle> handles) {
    byte[] bytes = new byte[TableDecoder.length(handles.size())];
    bytes[0] = (byte) handles.size();
    for (int i = 0; i < handles.size(); i++) {
      handles.get(i).encode(bytes, TableDecoder.length(i));
    }
    return bytes;
  }
}
