package io.hurray4j.formats;

import static io.hurray4j.formats.TextCursor.endsLine;
import static io.hurray4j.formats.TextCursor.hexDigit;

import java.io.IOException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads hex that is not a dump: runs of digits among punctuation, and Python bytes literals. */
final class HexTokens {
  private static final String SEPARATORS = ":,;[]{}()'\"`\u2018\u2019\u201C\u201D\u200B\uFEFF";
  private static final List<String> SOURCE_WORDS =
      List.of("(byte)", "new byte", "bytes.fromhex", "bytearray", "bytes");
  private static final Pattern DECLARATION =
      Pattern.compile(
          "unsigned int \\w+ = \\d+;|[\\w\\[\\] \\t]++=\\s*+(?=[{\\[('\"]|b['\"y]|new )");
  // A Markdown fence that names a language, which is never a run of whole bytes.
  private static final Pattern FENCE = Pattern.compile("\\s*+```(?:c|[a-f]*+[g-z][a-z]*+)\\s*+");
  private static final String ESCAPES = "\\'\"abfnrtv";
  private static final String ESCAPED = "\\'\"\007\b\f\n\r\t\013";
  private static final int UNQUOTED = '\n';

  private final TextCursor text;
  private final Pending out;

  // The token that a full buffer interrupted: a run of digits, or a literal that this quote closes.
  private long digits;
  private int closingQuote;
  private long tokenColumn;
  private boolean isFirstOnLine;

  HexTokens(TextCursor text, Pending out) {
    this.text = text;
    this.out = out;
  }

  boolean isIdle() {
    return digits == 0 && closingQuote == 0;
  }

  /** Reads to the end of the line, or until the output is full. */
  void read() throws IOException {
    if (text.isAtLineStart()) {
      skipDeclaration();
      isFirstOnLine = true;
    }
    while (!out.isFull()) {
      if (closingQuote != 0) {
        readLiteralByte();
      } else if (digits > 0) {
        readPair();
      } else {
        out.commit();
        int c = text.peek(0);
        if (endsLine(c) || c == '#' || (c == '/' && text.peek(1) == '/')) {
          text.skipLine();
          return;
        }
        startToken(c);
        isFirstOnLine &= Character.isWhitespace(c);
      }
    }
  }

  // What surrounds an array in source code, such as the output of xxd -i, or in a chat.
  private void skipDeclaration() throws IOException {
    String line = text.peekLine();
    if (line.contains("```") && FENCE.matcher(line).matches()) {
      text.skip(line.length());
    } else if (line.indexOf('=') >= 0) {
      Matcher declaration = DECLARATION.matcher(line);
      text.skip(declaration.lookingAt() ? declaration.end() : 0);
    }
  }

  private void startToken(int c) throws IOException {
    tokenColumn = text.column();
    int next = text.peek(1);
    if ((c == 'b' || c == 'B') && (next == '\'' || next == '"')) {
      closingQuote = next;
      text.skip(2);
    } else if (c == 'b' && isFirstOnLine && isUnquotedLiteral(text.peekLine())) {
      closingQuote = UNQUOTED; // A literal whose quotes the shell took.
      text.skip(1);
    } else if (isPrefix()) {
      text.skip(2);
      if (hexDigit(text.peek(0)) >= 0 && !isTokenCharacter(text.peek(1))) {
        out.add(hexDigit(text.peek(0))); // 0x4, as Python prints it.
        text.skip(1);
      } else {
        readDigits();
      }
    } else if (!skipSourceWord(c)) {
      if (Character.isWhitespace(c) || Character.isSpaceChar(c) || SEPARATORS.indexOf(c) >= 0) {
        text.skip(1);
      } else {
        readDigits();
      }
    }
  }

  private static boolean isUnquotedLiteral(String line) {
    int escape = line.indexOf("\\x");
    return escape > 0 && !line.substring(0, escape).matches("byte.*|.*\\s(#|//).*");
  }

  private boolean isPrefix() throws IOException {
    int c = text.peek(0);
    return (c == '0' || c == '\\') && (text.peek(1) == 'x' || text.peek(1) == 'X');
  }

  private boolean skipSourceWord(int c) throws IOException {
    if (c == '(' || c == 'n' || c == 'b') {
      for (String word : SOURCE_WORDS) {
        if (text.skipIfAt(word)) {
          return true;
        }
      }
    }
    return false;
  }

  private void readPair() throws IOException {
    int c = text.peek(0);
    if (c == '-' && hexDigit(text.peek(1)) >= 0) {
      text.skip(1);
      digits = 0;
    } else if (isTokenCharacter(c) && !isPrefix()) {
      readDigits();
    } else {
      digits = 0;
    }
  }

  private void readDigits() throws IOException {
    int high = hexDigit(text.peek(0));
    if (high < 0) {
      throw text.notHex(0);
    }
    int low = hexDigit(text.peek(1));
    if (low < 0) {
      throw isTokenCharacter(text.peek(1))
          ? text.notHex(1)
          : text.fault(
              tokenColumn,
              "an odd number of hex digits (" + (digits + 1) + "); each byte needs two");
    }
    out.add(high << 4 | low);
    text.skip(2);
    digits += 2;
  }

  /** Returns whether {@code c} goes on with a run of digits, rightly or as a mistake within it. */
  private static boolean isTokenCharacter(int c) {
    return !endsLine(c)
        && !Character.isWhitespace(c)
        && !Character.isSpaceChar(c)
        && SEPARATORS.indexOf(c) < 0
        && "#/\\-".indexOf(c) < 0;
  }

  private void readLiteralByte() throws IOException {
    int c = text.peek(0);
    if (endsLine(c)) {
      if (closingQuote != UNQUOTED) {
        throw text.fault(tokenColumn, "this bytes literal has no closing quote");
      }
      closingQuote = 0;
    } else if (c == closingQuote) {
      closingQuote = 0;
      text.skip(1);
    } else if (c == '\\') {
      readEscape();
    } else if (c > 0x7F) {
      throw text.fault(text.column(), "a bytes literal holds only ASCII characters");
    } else {
      out.add(c);
      text.skip(1);
    }
  }

  private void readEscape() throws IOException {
    int c = text.peek(1);
    if (c == 'x') {
      for (int ahead = 2; ahead < 4; ahead++) {
        if (hexDigit(text.peek(ahead)) < 0) {
          throw text.notHex(ahead);
        }
      }
      out.add(hexDigit(text.peek(2)) << 4 | hexDigit(text.peek(3)));
      text.skip(4);
    } else if (ESCAPES.indexOf(c) >= 0) {
      out.add(ESCAPED.charAt(ESCAPES.indexOf(c)));
      text.skip(2);
    } else {
      int value = 0;
      int length = 1;
      for (; length < 4 && text.peek(length) >= '0' && text.peek(length) <= '7'; length++) {
        value = value * 8 + text.peek(length) - '0';
      }
      if (length == 1 || value > 0xFF) {
        throw text.fault(text.column(), "this is not an escape of a bytes literal");
      }
      out.add(value);
      text.skip(length);
    }
  }
}
