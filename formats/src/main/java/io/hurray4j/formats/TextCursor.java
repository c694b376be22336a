package io.hurray4j.formats;

import java.io.IOException;
import java.io.Reader;
import java.util.HexFormat;

/** Reads characters with a bounded look ahead, and tracks the line and column. */
final class TextCursor {
  /** The longest line that can be a row of a dump; {@code xxd} writes at most 256 bytes on one. */
  static final int LOOKAHEAD = 2048;

  private final Reader reader;
  private final char[] buffer = new char[4 * LOOKAHEAD];
  private int position;
  private int limit;
  private boolean ended;
  private boolean afterReturn;
  private long line = 1;
  private long column = 1;

  TextCursor(Reader reader) {
    this.reader = reader;
  }

  static boolean endsLine(int c) {
    return c < 0 || c == '\n' || c == '\r';
  }

  static int hexDigit(int c) {
    return c >= 0 && HexFormat.isHexDigit(c) ? HexFormat.fromHexDigit(c) : -1;
  }

  /** Returns the character that far ahead, or -1 past the end. */
  int peek(int ahead) throws IOException {
    while (position + ahead >= limit && !ended) {
      System.arraycopy(buffer, position, buffer, 0, limit - position);
      limit -= position;
      position = 0;
      int count = reader.read(buffer, limit, buffer.length - limit);
      ended = count < 0;
      limit += Math.max(count, 0);
    }
    return position + ahead < limit ? buffer[position + ahead] : -1;
  }

  /** Steps over characters that have been peeked at. */
  void skip(int count) {
    for (int i = 0; i < count && position < limit; i++) {
      char c = buffer[position++];
      if (c == '\r' || c == '\n') {
        line += c == '\n' && afterReturn ? 0 : 1;
        column = 1;
      } else if (c != 0xFEFF && !Character.isLowSurrogate(c)) {
        column++;
      }
      afterReturn = c == '\r';
    }
  }

  boolean skipIfAt(String text) throws IOException {
    for (int i = 0; i < text.length(); i++) {
      if (peek(i) != text.charAt(i)) {
        return false;
      }
    }
    skip(text.length());
    return true;
  }

  /** Steps over the rest of the line and its end. */
  void skipLine() throws IOException {
    while (!endsLine(peek(0))) {
      skip(1);
    }
    skip(1);
  }

  /** Returns the rest of the line, or as much as the look ahead holds. */
  String peekLine() throws IOException {
    int length = 0;
    while (length < LOOKAHEAD && !endsLine(peek(length))) {
      length++;
    }
    return new String(buffer, position, length);
  }

  boolean isAtLineStart() {
    return column == 1;
  }

  /** Returns whether the next character only completes the line end before it. */
  boolean isInLineEnd() throws IOException {
    return afterReturn && peek(0) == '\n';
  }

  long column() {
    return column;
  }

  MalformedHexException fault(long atColumn, String why) {
    return new MalformedHexException(line, atColumn, why);
  }

  /** Returns the fault for a character {@code ahead} that is not a hex digit. */
  MalformedHexException notHex(int ahead) throws IOException {
    int c = peek(ahead);
    String found =
        endsLine(c)
            ? "the end of the line"
            : c > ' ' && c < 0x7F ? "'" + (char) c + "'" : String.format("U+%04X", c);
    return fault(column + ahead, "expected a hex digit; found " + found);
  }
}
