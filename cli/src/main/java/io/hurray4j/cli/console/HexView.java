package io.hurray4j.cli.console;

import io.hurray4j.cli.console.Terminal.Colour;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.Rule;
import java.io.IOException;
import java.util.HexFormat;
import java.util.StringJoiner;

/** Shows a row of bytes with the ones at fault marked. */
public final class HexView {
  public static final int ROW_BYTES = 16;

  private HexView() {}

  /** Prints {@code row}, which starts at {@code rowOffset}, and a line of marks under the fault. */
  public static void print(Terminal terminal, byte[] row, long rowOffset, Finding finding)
      throws IOException {
    int from = (int) (finding.offset() - rowOffset);
    int to = Math.min(from + width(finding.rule()), Math.max(row.length, from + 1));
    Colour colour = finding.isError() ? Colour.BAD : Colour.DOUBTFUL;
    String margin = String.format("  %08x  ", rowOffset);
    StringJoiner bytes = new StringJoiner(" ", margin, "");
    for (int i = 0; i < row.length; i++) {
      String digits = HexFormat.of().toHexDigits(row[i]);
      bytes.add(i >= from && i < to ? terminal.paint(colour, digits) : digits);
    }
    terminal.println(bytes.toString());
    terminal.println(
        " ".repeat(margin.length() + 3 * from)
            + terminal.paint(colour, "^^ ".repeat(to - from).strip()));
  }

  private static int width(Rule rule) {
    return rule.name().startsWith("ALIGNMENT_") ? Integer.BYTES : 1;
  }
}
