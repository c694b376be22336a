package io.hurray4j.codec.internal.bytes;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Escapes, quotes, encodes and decodes untrusted text, such as names from a file or a peer. */
public final class Text {
  private Text() {}

  /**
   * Returns {@code text} with every character that could move a cursor, start a line or reorder
   * what follows written as an escape, so that it stays text on a terminal and in a log.
   */
  public static String escape(String text) {
    StringBuilder out = new StringBuilder(text.length());
    for (int at = 0; at < text.length(); at = text.offsetByCodePoints(at, 1)) {
      int c = text.codePointAt(at);
      switch (Character.getType(c)) {
        case Character.CONTROL,
            Character.FORMAT,
            Character.SURROGATE,
            Character.LINE_SEPARATOR,
            Character.PARAGRAPH_SEPARATOR ->
            out.append(c == '\n' ? "\\n" : c == '\t' ? "\\t" : String.format("\\u%04x", c));
        default -> out.appendCodePoint(c);
      }
    }
    return out.toString();
  }

  /** Returns a name for a message: escaped, in quotes, and cut short if it is long. */
  public static String quote(String name) {
    return "'" + escape(name.length() > 200 ? name.substring(0, 200) + "..." : name) + "'";
  }

  /** Returns {@code value} as a message prints a tag: {@code 0xF0}. */
  public static String hex(long value) {
    return String.format("0x%02X", value);
  }

  /** Returns the text that {@code bytes} holds, or null if they are not UTF-8. */
  public static @Nullable String decode(byte[] bytes) {
    String text = new String(bytes, UTF_8);
    // Decoding replaces what is malformed, so only a text with that character needs a second look.
    return text.indexOf(0xFFFD) < 0 || Arrays.equals(text.getBytes(UTF_8), bytes) ? text : null;
  }

  /** Returns {@code text} in UTF-8, refusing half a surrogate pair instead of replacing it. */
  public static byte[] encode(String text) {
    return requireWhole(text).getBytes(UTF_8);
  }

  /** Returns {@code text}, unless it has half a surrogate pair. */
  public static String requireWhole(String text) {
    if (hasSurrogate(text) && !new String(text.getBytes(UTF_8), UTF_8).equals(text)) {
      throw new IllegalArgumentException(
          quote(text) + " has half a surrogate pair, which is not text");
    }
    return text;
  }

  private static boolean hasSurrogate(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i))) {
        return true;
      }
    }
    return false;
  }
}
