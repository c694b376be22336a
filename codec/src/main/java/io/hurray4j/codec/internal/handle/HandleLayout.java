package io.hurray4j.codec.internal.handle;

/**
 * The wire layout of a handle, handled as two little-endian words: the size, and the fields.
 *
 * <pre>
 *  0               8           12       13     14      15
 * +---------------+-----------+--------+------+-------+----------+
 * | byte size u64 | align u32 | device | sync | class | reserved |
 * +---------------+-----------+--------+------+-------+----------+
 * </pre>
 */
public final class HandleLayout {
  public static final int ALIGNMENT = 8;
  public static final int DEVICE = 12;
  public static final int SYNC_MODE = 13;
  public static final int MEMORY_CLASS = 14;
  public static final int RESERVED = 15;

  private HandleLayout() {}

  public static long fields(long alignment, int device, int syncMode, int memoryClass) {
    return alignment
        | (long) device << shift(DEVICE)
        | (long) syncMode << shift(SYNC_MODE)
        | (long) memoryClass << shift(MEMORY_CLASS);
  }

  /**
   * Returns valid fields in 32 bits: the tags, with the alignment's exponent in the reserved byte.
   */
  public static int pack(long fields) {
    return tags(fields) | Long.numberOfTrailingZeros(fields) << 24;
  }

  public static long unpack(int packed) {
    return (long) (packed & 0xFF_FFFF) << shift(DEVICE) | 1L << (packed >>> 24);
  }

  public static long alignment(long fields) {
    return fields & 0xFFFF_FFFFL;
  }

  /** Returns bytes 12 to 15 as one number. */
  static int tags(long fields) {
    return (int) (fields >>> shift(DEVICE));
  }

  public static int device(long fields) {
    return byteAt(fields, DEVICE);
  }

  public static int syncMode(long fields) {
    return byteAt(fields, SYNC_MODE);
  }

  public static int memoryClass(long fields) {
    return byteAt(fields, MEMORY_CLASS);
  }

  static int byteAt(long fields, int offset) {
    return (int) (fields >>> shift(offset)) & 0xFF;
  }

  private static int shift(int offset) {
    return (offset - ALIGNMENT) * Byte.SIZE;
  }
}
