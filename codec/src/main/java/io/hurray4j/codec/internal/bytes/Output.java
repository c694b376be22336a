package io.hurray4j.codec.internal.bytes;

import io.hurray4j.codec.Finding;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Rule;
import java.util.Arrays;
import java.util.List;

/** Writes little-endian fields into a growing array, and refuses a value that does not fit one. */
public final class Output {
  private byte[] bytes = new byte[128];
  private int size;

  public Output u8(long value) {
    return unsigned(value, 1);
  }

  public Output u16(long value) {
    return unsigned(value, 2);
  }

  public Output u32(long value) {
    return unsigned(value, 4);
  }

  public Output u64(long value) {
    int at = grow(Long.BYTES);
    LittleEndian.putLong(bytes, at, value);
    return this;
  }

  public Output f64(double value) {
    return u64(Double.doubleToRawLongBits(value));
  }

  public Output bool(boolean value) {
    return u8(value ? 1 : 0);
  }

  public Output zeros(int length) {
    grow(length);
    return this;
  }

  public Output bytes(byte[] value) {
    int at = grow(value.length);
    System.arraycopy(value, 0, bytes, at, value.length);
    return this;
  }

  /** Writes a 32-bit length and then the bytes. */
  public Output sized(byte[] value) {
    return u32(value.length).bytes(value);
  }

  /** Writes a 16-bit length and then a name, in UTF-8. */
  public Output name(byte[] name) {
    return u16(name.length).bytes(name);
  }

  /** Writes one 64-bit value for each dimension. */
  public Output u64s(String field, long[] values, int rank) {
    requireRank(field, values.length, rank);
    for (long value : values) {
      u64(value);
    }
    return this;
  }

  public Output u64s(String field, List<Long> values, int rank) {
    return u64s(field, values.stream().mapToLong(Long::longValue).toArray(), rank);
  }

  /** Writes one 32-bit value for each dimension. */
  public Output u32s(String field, List<Long> values, int rank) {
    requireRank(field, values.size(), rank);
    values.forEach(this::u32);
    return this;
  }

  public byte[] toArray() {
    return Arrays.copyOf(bytes, size);
  }

  /** Returns the exception for a value that cannot be written at the current position. */
  public FormatException refuse(Rule rule, String message) {
    return new FormatException(new Finding(rule, size, message));
  }

  private void requireRank(String field, int count, int rank) {
    if (count != rank) {
      throw refuse(Rule.RANK_MISMATCH, field + " has " + count + " entries; the rank is " + rank);
    }
  }

  private Output unsigned(long value, int width) {
    if (value >>> (width * Byte.SIZE) != 0) {
      throw refuse(
          Rule.FIELD_OUT_OF_RANGE, value + " does not fit an unsigned " + width + "-byte field");
    }
    int at = grow(width);
    for (int i = 0; i < width; i++) {
      bytes[at + i] = (byte) (value >>> (i * Byte.SIZE));
    }
    return this;
  }

  private int grow(int length) {
    int at = size;
    size = Math.addExact(size, length);
    if (size > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(size, 2 * bytes.length));
    }
    return at;
  }
}
