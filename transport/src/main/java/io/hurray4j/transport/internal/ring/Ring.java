package io.hurray4j.transport.internal.ring;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.netty.buffer.ByteBuf;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;

/**
 * The memory of one direction, as spec/ring.md lays it out. The peer may write any of it at any
 * time.
 *
 * <pre>
 * 0    the reader's position, u64
 * 128  the records: each a slot, u64, and then its bytes, padded to a multiple of 8
 * </pre>
 *
 * A position counts bytes of records from the start of the connection, and wraps only as an index.
 * A slot is {@link #CLOSED}, {@link #OPEN}, or a record's length in its low half and the count of
 * socket bytes that precede the record in its high half.
 */
public final class Ring {
  /** The reader sleeps on the socket, so nothing may be published here. */
  static final long CLOSED = 0;

  /** The reader is going to look here again. */
  static final long OPEN = 1L << 32;

  public static final int CAPACITY = 32 << 10;
  public static final int MAX_RECORD_BYTES = 8 << 10;
  static final int SLOT_BYTES = Long.BYTES;

  private static final int RECORDS = 128;
  public static final int BYTES = RECORDS + CAPACITY;

  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, LITTLE_ENDIAN);

  private final ByteBuffer memory;
  private final ByteBuffer copying;

  /** A view, for one thread, of {@link #BYTES} of direct memory that start at a multiple of 8. */
  public Ring(ByteBuffer memory) {
    this.memory = memory;
    this.copying = memory.duplicate();
  }

  /** Returns how far a record of this length moves a position. */
  static int span(int length) {
    return SLOT_BYTES + ((length + SLOT_BYTES - 1) & -SLOT_BYTES);
  }

  private static int index(long position) {
    return RECORDS + (int) (position & (CAPACITY - 1));
  }

  /** Reads a slot, with acquire semantics. */
  long slot(long position) {
    return (long) WORD.getAcquire(memory, index(position));
  }

  /** Writes a slot, with release semantics. */
  void setSlot(long position, long value) {
    WORD.setRelease(memory, index(position), value);
  }

  /** Replaces a slot if it is {@link #OPEN}, atomically and with a full fence. */
  boolean replaceOpenSlot(long position, long value) {
    return WORD.compareAndSet(memory, index(position), OPEN, value);
  }

  /** Reads the reader's position, with acquire semantics. */
  long readerPosition() {
    return (long) WORD.getAcquire(memory, 0);
  }

  /** Writes the reader's position, with release semantics. */
  void setReaderPosition(long position) {
    WORD.setRelease(memory, 0, position);
  }

  /** Copies the readable bytes of {@code source} in, and leaves its indexes as they are. */
  void write(long position, ByteBuf source) {
    int start = index(position);
    int length = source.readableBytes();
    int first = Math.min(length, BYTES - start);
    source.getBytes(source.readerIndex(), copying.limit(start + first).position(start));
    if (first < length) {
      source.getBytes(
          source.readerIndex() + first, copying.limit(RECORDS + length - first).position(RECORDS));
    }
  }

  byte[] read(long position, int length) {
    byte[] bytes = new byte[length];
    int start = index(position);
    int first = Math.min(length, BYTES - start);
    memory.get(start, bytes, 0, first);
    if (first < length) {
      memory.get(RECORDS, bytes, first, length - first);
    }
    return bytes;
  }
}
