package io.hurray4j.cli.check;

import io.hurray4j.cli.console.HexView;
import io.hurray4j.cli.console.JsonLines;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.console.Terminal.Colour;
import io.hurray4j.cli.files.InputFormat;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Sources;
import io.hurray4j.codec.internal.bytes.Text;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Prints one input's findings as they are found, so that any number take constant memory. */
final class FindingsOutput implements Consumer<Finding> {
  /** The bytes of the input. */
  @FunctionalInterface
  interface Rows {
    byte[] at(long offset) throws IOException;
  }

  private final Terminal terminal;
  private final @Nullable JsonLines json;
  private final String path;
  private String kind = "unknown";
  private Rows rows = offset -> new byte[0];
  private long errors;
  private long warnings;
  private boolean verdictWritten;

  FindingsOutput(Terminal terminal, @Nullable JsonLines json, String path) {
    this.terminal = terminal;
    this.json = json;
    this.path = path;
  }

  void setKind(InputFormat kind) {
    this.kind = kind.toString();
  }

  void showFrom(Rows rows) {
    this.rows = rows;
  }

  void showFrom(ByteSource source) {
    showFrom(
        offset ->
            Sources.read(source, offset, Math.min(HexView.ROW_BYTES, source.size() - offset)));
  }

  boolean hasBegun() {
    return errors + warnings > 0;
  }

  @Override
  public void accept(Finding finding) {
    try {
      if (json != null) {
        writeJson(json, finding);
      } else {
        writeText(finding);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    errors += finding.isError() ? 1 : 0;
    warnings += finding.isError() ? 0 : 1;
  }

  // After a first finding that is only a warning, the verdict has to wait for the end.
  private void writeJson(JsonLines out, Finding finding) throws IOException {
    if (!hasBegun()) {
      out.object().text("path", path).text("kind", kind);
      verdictWritten = finding.isError();
      (verdictWritten ? out.bool("valid", false) : out).array("findings");
    }
    out.object().text("code", finding.rule()).text("severity", finding.severity());
    out.unsigned("offset", finding.offset()).text("message", finding.message()).end();
  }

  private void writeText(Finding finding) throws IOException {
    Colour colour = finding.isError() ? Colour.BAD : Colour.DOUBTFUL;
    terminal.println(
        Text.escape(path)
            + ": "
            + terminal.paint(colour, finding.severity().toString())
            + " "
            + finding);
    long rowOffset = finding.offset() & -HexView.ROW_BYTES;
    byte[] row = rows.at(rowOffset);
    if (row.length > 0 && finding.rule() != Rule.HEX_MALFORMED) {
      HexView.print(terminal, row, rowOffset, finding);
    }
  }

  /** Prints the verdict and returns it. An input that could not be read to its end is not valid. */
  boolean finish(boolean readWhole) throws IOException {
    boolean valid = errors == 0 && readWhole;
    if (json == null) {
      String counts = count(errors, "error") + count(warnings, "warning");
      String verdict =
          valid ? terminal.paint(Colour.GOOD, "valid") : terminal.paint(Colour.BAD, "invalid");
      terminal.println(
          Text.escape(path) + ": " + verdict + (kind.equals("unknown") ? "" : " " + kind) + counts);
    } else if (!hasBegun()) {
      json.object()
          .text("path", path)
          .text("kind", kind)
          .bool("valid", valid)
          .array("findings")
          .end()
          .end();
    } else {
      json.end();
      (verdictWritten ? json : json.bool("valid", valid)).end();
    }
    return valid;
  }

  private static String count(long count, String noun) {
    return count == 0 ? "" : ", " + count + " " + noun + (count == 1 ? "" : "s");
  }
}
