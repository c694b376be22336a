package io.hurray4j.codec;

import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.bytes.LittleEndian;
import io.hurray4j.codec.internal.handle.HandleLayout;
import io.hurray4j.codec.internal.handle.HandleRules;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One 16-byte entry of a buffer table: a buffer's size, alignment, device, sync mode and memory
 * class. Immutable, always valid, and owns no memory.
 *
 * <pre>{@code
 * BufferHandle handle = BufferHandle.decode(bytes, 0);
 * if (handle.memoryClass() == MemoryClass.UNIFIED) { ... }
 * }</pre>
 *
 * <p>{@link HandleView} checks and reads handles without allocating or throwing.
 */
public final class BufferHandle {
  /** The size of a handle on the wire. */
  public static final int BYTES = 16;

  /** The least alignment that a non-empty buffer may declare. */
  public static final long MIN_ALIGNMENT = 64;

  /** The least alignment that a writer declares for a buffer on a GPU or in shared memory. */
  public static final long PAGE_ALIGNMENT = 4096;

  // Not a record of five fields: allocation is most of the cost of decoding, and this is 24 bytes.
  private final long byteSize;
  private final int packed;

  private BufferHandle(long byteSize, long fields) {
    this.byteSize = byteSize;
    this.packed = HandleLayout.pack(fields);
  }

  private long fields() {
    return HandleLayout.unpack(packed);
  }

  static BufferHandle ofWords(long byteSize, long fields) {
    if (!HandleRules.isValid(byteSize, fields)) {
      HandleRules.check(byteSize, fields, 0, FindingSink.THROWING);
    }
    return new BufferHandle(byteSize, fields);
  }

  /**
   * Returns the handle with these fields.
   *
   * @param byteSize unsigned
   * @throws FormatException if the fields break a rule
   */
  public static BufferHandle of(
      long byteSize,
      long alignment,
      DeviceTag deviceTag,
      SyncMode syncMode,
      MemoryClass memoryClass) {
    if (alignment >>> Integer.SIZE != 0) {
      throw new FormatException(HandleRules.badAlignment(alignment, 0));
    }
    long fields =
        HandleLayout.fields(alignment, deviceTag.toByte(), syncMode.toByte(), memoryClass.toByte());
    // Not through ofWords: refusals here would make the JIT compile that too large to inline.
    HandleRules.check(byteSize, fields, 0, FindingSink.THROWING);
    return new BufferHandle(byteSize, fields);
  }

  /** Returns a handle for ordinary host memory: {@code cpu}, {@code producer_synced}, standard. */
  public static BufferHandle cpu(long byteSize, long alignment) {
    return of(byteSize, alignment, DeviceTag.CPU, SyncMode.PRODUCER_SYNCED, MemoryClass.STANDARD);
  }

  /**
   * Decodes the 16 bytes at {@code offset}.
   *
   * @throws FormatException for the first rule broken, with its offset within the handle
   * @throws IndexOutOfBoundsException if {@code offset} is negative or past the end
   */
  public static BufferHandle decode(byte[] source, int offset) {
    if (offset > source.length - BYTES) {
      throw truncated(offset, source.length);
    }
    return ofWords(
        LittleEndian.getLong(source, offset), LittleEndian.getLong(source, offset + Long.BYTES));
  }

  /** Decodes the 16 bytes at {@code index}, as {@link #decode(byte[], int)} does. */
  public static BufferHandle decode(ByteBuffer source, int index) {
    if (index > source.limit() - BYTES) {
      throw truncated(index, source.limit());
    }
    return ofWords(
        LittleEndian.getLong(source, index), LittleEndian.getLong(source, index + Long.BYTES));
  }

  private static FormatException truncated(int offset, int end) {
    return new FormatException(HandleRules.truncated(LittleEndian.remaining(offset, end), 0));
  }

  /** Returns the 16 wire bytes. */
  public byte[] encode() {
    byte[] bytes = new byte[BYTES];
    encode(bytes, 0);
    return bytes;
  }

  /**
   * Writes the 16 wire bytes at {@code offset}.
   *
   * @throws IndexOutOfBoundsException if they do not fit; nothing is written then
   */
  public void encode(byte[] target, int offset) {
    Objects.checkFromIndexSize(offset, BYTES, target.length);
    LittleEndian.putLong(target, offset, byteSize);
    LittleEndian.putLong(target, offset + Long.BYTES, fields());
  }

  /** Writes the 16 wire bytes at {@code index}, as {@link #encode(byte[], int)} does. */
  public void encode(ByteBuffer target, int index) {
    Objects.checkFromIndexSize(index, BYTES, target.limit());
    LittleEndian.putLong(target, index, byteSize);
    LittleEndian.putLong(target, index + Long.BYTES, fields());
  }

  /** Returns the buffer's size, unsigned. An empty buffer is never dereferenced. */
  public long byteSize() {
    return byteSize;
  }

  /** Returns a power of two that divides the buffer's address. */
  public long alignment() {
    return HandleLayout.alignment(fields());
  }

  /** Returns where the buffer lives. */
  public DeviceTag deviceTag() {
    return DeviceTag.fromByte(HandleLayout.device(fields()));
  }

  /** Returns how the first access is ordered after the producer's writes. */
  public SyncMode syncMode() {
    return SyncMode.fromByte(HandleLayout.syncMode(fields()));
  }

  /** Returns who can reach the buffer without a copy. */
  public MemoryClass memoryClass() {
    return MemoryClass.fromByte(HandleLayout.memoryClass(fields()));
  }

  /** Returns this handle with another alignment. */
  public BufferHandle withAlignment(long alignment) {
    return of(byteSize, alignment, deviceTag(), syncMode(), memoryClass());
  }

  /** Returns whether this is {@code cpu} and {@code standard}: memory that needs no driver. */
  public boolean isPlainHostMemory() {
    return deviceTag().equals(DeviceTag.CPU) && memoryClass().equals(MemoryClass.STANDARD);
  }

  /** Returns the wire bytes as 32 lower-case hex digits. */
  public String toHex() {
    return HexFormat.of().formatHex(encode());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof BufferHandle that && byteSize == that.byteSize && packed == that.packed;
  }

  @Override
  public int hashCode() {
    return 31 * Long.hashCode(byteSize) + packed;
  }

  @Override
  public String toString() {
    return Long.toUnsignedString(byteSize)
        + (byteSize == 1 ? " byte" : " bytes")
        + ", aligned to "
        + alignment()
        + ", "
        + deviceTag()
        + ", "
        + syncMode()
        + ", "
        + memoryClass();
  }
}
