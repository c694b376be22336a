package io.hurray4j.codec.internal.descriptor;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.hurray4j.codec.Finding;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.bytes.LittleEndian;
import java.util.Arrays;
import java.util.HexFormat;

/**
 * The 20 bytes that start every descriptor.
 *
 * <pre>
 *  0      4       5       6            10          14     15       16
 * +------+-------+-------+------------+-----------+------+--------+----------+
 * | HRRY | major | minor | length u32 | flags u32 | type | layout | rank u32 |
 * +------+-------+-------+------------+-----------+------+--------+----------+
 * </pre>
 */
public final class DescriptorHeader {
  public static final int MAGIC = 0x5952_5248;
  static final int MAJOR_VERSION = 4;
  static final int MINOR_VERSION = 5;
  public static final int LENGTH = 6;
  public static final int FLAGS = 10;
  public static final int TYPE = 14;
  public static final int LAYOUT = 15;
  static final int RANK = 16;
  public static final int BYTES = 20;

  /** The bytes that tell how long a descriptor is. */
  public static final int PREFIX_BYTES = 10;

  static final int HAS_QUANTIZATION = 1;
  static final int HAS_SHARD = 1 << 1;
  static final int HAS_EXTENSION_TYPE = 1 << 2;
  static final int HAS_STATISTICS = 1 << 3;
  static final int HAS_MEMBER_ROLE = 1 << 4;
  static final int KNOWN_FLAGS = (1 << 5) - 1;

  private static final byte[] MAGIC_BYTES = "HRRY".getBytes(US_ASCII);

  private DescriptorHeader() {}

  /**
   * Returns the length that a descriptor declares, or -1 after reporting why it has none.
   *
   * @param prefix the descriptor's first 10 bytes or more, or as many as exist
   */
  public static int length(byte[] prefix, Limits limits, FindingSink sink) {
    long length = unlimitedLength(prefix, sink);
    if (length > limits.maxDescriptorBytes()) {
      sink.report(
          Rule.LIMIT_EXCEEDED,
          LENGTH,
          "descriptor_length is " + length + "; the limit is " + limits.maxDescriptorBytes());
      return -1;
    }
    return (int) length;
  }

  /** Returns whether {@code prefix} is how a descriptor of any size starts. */
  public static boolean isStart(byte[] prefix) {
    return unlimitedLength(prefix, finding -> {}) != -1;
  }

  private static long unlimitedLength(byte[] prefix, FindingSink sink) {
    if (!checkMagic(prefix, MAGIC_BYTES, 0, sink)) {
      return -1;
    }
    if (prefix.length < PREFIX_BYTES) {
      sink.report(truncated("at least " + BYTES, prefix.length));
      return -1;
    }
    if (!checkVersion(prefix, MAJOR_VERSION, sink)) {
      return -1;
    }
    long length = LittleEndian.getUnsignedInt(prefix, LENGTH);
    if (length < BYTES) {
      sink.report(
          Rule.DESCRIPTOR_LENGTH_TOO_SMALL,
          LENGTH,
          "descriptor_length is " + length + "; the header alone is 20");
      return -1;
    }
    return length;
  }

  /** Checks as much of a magic number at {@code offset} as {@code bytes} holds. */
  public static boolean checkMagic(byte[] bytes, byte[] magic, int offset, FindingSink sink) {
    int length = Math.min(bytes.length - offset, magic.length);
    if (Arrays.equals(bytes, offset, offset + length, magic, 0, length)) {
      return true;
    }
    HexFormat hex = HexFormat.ofDelimiter(" ");
    String wanted = hex.formatHex(magic) + " (" + new String(magic, US_ASCII) + ")";
    String found = hex.formatHex(bytes, offset, offset + length);
    sink.report(Rule.BAD_MAGIC, offset, "the magic bytes are " + found + "; expected " + wanted);
    return false;
  }

  public static boolean checkVersion(byte[] bytes, int offset, FindingSink sink) {
    int major = Byte.toUnsignedInt(bytes[offset]);
    if (major != 1) {
      sink.report(
          Rule.UNSUPPORTED_VERSION, offset, "the major version is " + major + "; we read 1");
    }
    return major == 1;
  }

  public static Finding truncated(String needed, int found) {
    return new Finding(
        Rule.DESCRIPTOR_TRUNCATED,
        found,
        "the descriptor needs " + needed + " bytes; found " + found);
  }

  public static Finding rankTooLarge(long rank) {
    return new Finding(Rule.RANK_TOO_LARGE, RANK, "the rank is " + rank + "; the most is 64");
  }
}
