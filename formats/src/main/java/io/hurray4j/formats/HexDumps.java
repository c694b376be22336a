package io.hurray4j.formats;

import static io.hurray4j.formats.TextCursor.hexDigit;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads the rows of a dump, whose offsets and text column are not data. The offsets must follow on,
 * so a row that was lost in pasting is an error and not a shift.
 *
 * <pre>
 * xxd         00000000: c000 0000  ....
 * hexdump -C  00000000  c0 00 00 00  |....|
 * Netty       |00000000| c0 00 00 00 |....|
 * </pre>
 */
final class HexDumps {
  /** The most bytes that one {@code *} line may stand for. */
  static final long MAX_REPEAT_BYTES = 1 << 30;

  // Group 1 is the offset, group 2 the bytes, and group 3 the text column.
  private static final Pattern XXD =
      Pattern.compile("(\\p{XDigit}{7,12}): ((?:[^ :,#]++ ?+)++)(?: ++(.*)|#.*)?");
  private static final Pattern HEXDUMP =
      Pattern.compile("(\\p{XDigit}{8,12}) ([^|#]++(?=\\|)| (?:\\w\\w {0,2}+){16}$)(?:\\|(.*))?");
  private static final Pattern NETTY = Pattern.compile("\\|(\\p{XDigit}{8})\\|([^|]*+)\\|(.*)");
  private static final Pattern NETTY_FRAME =
      Pattern.compile("\\+[-+]++|\\|  0  1  2  3 [ 4-9a-f]++\\|");
  private static final Pattern LAST_OFFSET = Pattern.compile("\\p{XDigit}{8,12}");

  private static final Pattern COMMENT = Pattern.compile("\\s*(#|//).*");

  // Netty pads its column, and both it and hexdump close it with a bar.
  private static final Pattern CLOSING_BAR = Pattern.compile(" *\\|(\\s*#.*)?$");
  private static final Pattern COLUMN_COMMENT = Pattern.compile("(^| )#.*");
  private static final Pattern UNPRINTABLE = Pattern.compile("[^ -~]");

  private final TextCursor text;
  private final Pending out;
  private byte[] lastRow = {};
  private long nextOffset = -1;
  private boolean endsWithOffset;
  private boolean repeats;
  private long rowsToRepeat;
  private byte[] afterRepeat = {};

  HexDumps(TextCursor text, Pending out) {
    this.text = text;
    this.out = out;
  }

  /** Reads the next line if it belongs to a dump. */
  boolean readLine() throws IOException {
    if (text.isInLineEnd() || text.peek(0) == 0xFEFF) {
      text.skip(1);
      return true;
    }
    String whole = text.peekLine().replace('\u00A0', ' ');
    String line = whole.strip();
    if (line.isEmpty() || line.startsWith("#") || line.startsWith("//")) {
      return false;
    }
    int indent = whole.indexOf(line);
    boolean fits = whole.length() < TextCursor.LOOKAHEAD;
    if (!(fits && mayBelong(line) && read(line, indent))) {
      end();
      return false;
    }
    text.skipLine();
    return true;
  }

  // Spares a long run of plain lines the patterns.
  private boolean mayBelong(String line) {
    return nextOffset >= 0 || line.indexOf(' ') >= 0 || line.startsWith("+");
  }

  private boolean read(String line, int indent) throws IOException {
    String bare = nextOffset < 0 ? "" : COMMENT.matcher(line).replaceFirst("");
    if (bare.equals("*")) {
      repeats = true;
      return true;
    }
    if (endsWithOffset && LAST_OFFSET.matcher(bare).matches()) {
      place(Long.parseLong(bare, 16), new byte[0], indent);
      nextOffset = -1;
      endsWithOffset = false;
      return true;
    }
    for (Pattern pattern : List.of(XXD, HEXDUMP, NETTY)) {
      Matcher row = pattern.matcher(line);
      if (row.matches()) {
        byte[] bytes = parse(row.group(2), indent + row.start(2));
        if (row.group(3) != null) {
          String column =
              pattern.equals(XXD)
                  ? row.group(3)
                  : CLOSING_BAR.matcher(row.group(3)).replaceFirst("");
          checkTextColumn(column, bytes, row.group(2), indent + row.start(3));
        }
        place(Long.parseLong(row.group(1), 16), bytes, indent);
        endsWithOffset = pattern.equals(HEXDUMP);
        return true;
      }
    }
    return NETTY_FRAME.matcher(line).matches();
  }

  private byte[] parse(String hex, int at) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (int i = 0; i < hex.length(); i++) {
      if (hex.charAt(i) != ' ') {
        int high = hexDigit(hex.charAt(i));
        int low = hexDigit(text.peek(at + ++i));
        if (high < 0 || low < 0) {
          throw text.notHex(at + (high < 0 ? i - 1 : i));
        }
        bytes.write(high << 4 | low);
      }
    }
    if (bytes.size() == 0) {
      throw text.notHex(at + hex.length());
    }
    return bytes.toByteArray();
  }

  /** Refuses what would be misread in silence: data in the text column, or xxd -e's word order. */
  private void checkTextColumn(String column, byte[] bytes, String hex, int at) throws IOException {
    if (COLUMN_COMMENT.matcher(column).replaceFirst("").length() > bytes.length) {
      throw text.fault(
          at + 1, "the text column is longer than the row's " + bytes.length + " bytes");
    }
    int group = hex.strip().split(" ", 2)[0].length() / 2;
    if (group >= 4 && bytes.length % group == 0) {
      byte[] swapped = new byte[bytes.length];
      for (int i = 0; i < bytes.length; i++) {
        swapped[i] = bytes[i - i % group + group - 1 - i % group];
      }
      if (column.equals(asText(swapped)) && !column.equals(asText(bytes))) {
        throw text.fault(at + 1, "the groups are little-endian words; dump with xxd and no -e");
      }
    }
  }

  private static String asText(byte[] bytes) {
    return UNPRINTABLE.matcher(new String(bytes, ISO_8859_1)).replaceAll(".").strip();
  }

  private void place(long offset, byte[] bytes, int indent) throws IOException {
    long gap = offset - nextOffset;
    if (repeats) {
      if (gap <= 0 || gap % lastRow.length != 0 || gap > MAX_REPEAT_BYTES) {
        throw text.fault(
            indent + 1,
            "the * above must stand for whole rows, and at most 1 GiB; it has " + gap + " bytes");
      }
      repeats = false;
      rowsToRepeat = gap / lastRow.length;
      afterRepeat = bytes;
    } else if (nextOffset >= 0 && gap != 0 && offset != 0) {
      throw text.fault(
          indent + 1, String.format("the offset is %08x; expected %08x", offset, nextOffset));
    } else {
      out.addAll(bytes);
      lastRow = bytes;
    }
    nextOffset = offset + bytes.length;
  }

  /** Writes more of the rows that a {@code *} stands for. Returns false if there are none. */
  boolean continueRepeat() {
    if (rowsToRepeat == 0) {
      return false;
    }
    out.addAll(lastRow);
    if (--rowsToRepeat == 0) {
      out.addAll(afterRepeat);
      lastRow = afterRepeat;
    }
    return true;
  }

  /** Ends the dump, if one is being read. */
  void end() throws IOException {
    if (repeats) {
      throw text.fault(
          text.column(), "the * above needs an offset after it, to tell how many rows it is");
    }
    nextOffset = -1;
    endsWithOffset = false;
  }
}
