package io.hurray4j.formats.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;

/** Detects an input's format from its first bytes. */
public final class Signatures {
  /** How a {@code .npy} file starts, in Latin-1. */
  public static final String NPY_MAGIC = "\u0093NUMPY";

  private Signatures() {}

  public static boolean isNpy(byte[] head) {
    return new String(head, ISO_8859_1).startsWith(NPY_MAGIC);
  }

  /** That format has no magic bytes, so this asks for a length below 4 GiB and then a brace. */
  public static boolean isLikelySafetensors(byte[] head) {
    return head.length > Long.BYTES
        && ByteBuffer.wrap(head).getInt(Integer.BYTES) == 0
        && head[Long.BYTES] == '{';
  }

  /**
   * Every valid handle fails this test, since it has a zero byte and, in its alignment, two in a
   * row.
   */
  public static boolean isText(byte[] head) {
    String text = new String(head, charsetOf(head));
    return text.chars().noneMatch(c -> c < ' ' && !Character.isWhitespace(c))
        && text.chars().filter(c -> c == 0xFFFD).count() * 4 <= text.length();
  }

  /** Returns UTF-16 for its byte-order mark, and otherwise UTF-8. */
  public static Charset charsetOf(byte[] head) {
    int mark = head.length < 2 ? 0 : ByteBuffer.wrap(head).getChar();
    return mark == 0xFFFE
        ? StandardCharsets.UTF_16LE
        : mark == 0xFEFF ? StandardCharsets.UTF_16BE : UTF_8;
  }
}
