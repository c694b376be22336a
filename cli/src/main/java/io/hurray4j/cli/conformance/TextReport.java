package io.hurray4j.cli.conformance;

import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.console.Terminal.Colour;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.conformance.Cause;
import io.hurray4j.conformance.Check;
import io.hurray4j.conformance.Compliance;
import io.hurray4j.conformance.Result;
import io.hurray4j.conformance.Result.Status;
import io.hurray4j.conformance.Runner;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

/** Prints a conformance run for people: three lines for each cause, the counts, and the levels. */
final class TextReport {
  private static final String SECTION_ROW = "%-14s%8s%8s%9s%7s";
  private static final String LEVEL_ROW = "%-34s%-12s%7s%8s%9s";
  private static final int MAX_SHOWN_BYTES = 160;

  private final Terminal terminal;
  private final Function<Result, String> replay;

  /** Takes a function that gives the command that runs one check again. */
  TextReport(Terminal terminal, Function<Result, String> replay) {
    this.terminal = terminal;
    this.replay = replay;
  }

  void print(Runner run, List<Compliance> levels) throws IOException {
    List<Cause> causes = Cause.of(run.results(Status.FAILED));
    for (Cause cause : causes) {
      print(cause);
    }
    if (!causes.isEmpty()) {
      terminal.println("");
    }
    terminal.println(format(SECTION_ROW, "section", "passed", "failed", "skipped", "known"));
    for (Map.Entry<String, List<Result>> section : run.bySection().entrySet()) {
      terminal.println(row(section.getKey(), section.getValue()));
    }
    terminal.println(
        terminal.paint(run.succeeded() ? Colour.GOOD : Colour.BAD, row("total", run.results())));
    terminal.println("");
    terminal.println(
        format(LEVEL_ROW, "required checks of", "verdict", "passed", "failed", "missing"));
    for (Compliance level : levels) {
      terminal.println(
          format(
              LEVEL_ROW,
              level.name(),
              level.standing(),
              level.passed(),
              level.failed(),
              level.missing()));
    }
  }

  private void print(Cause cause) throws IOException {
    Check check = cause.example().check();
    int count = cause.failures().size();
    terminal.println(
        format(
            "%s %s: %d %s, %d against the specification; see %s%s",
            terminal.paint(Colour.BAD, cause.outcome().toString()),
            cause.rule(),
            count,
            count == 1 ? "check" : "checks",
            cause.requiredCount(),
            check.vector().rejectClause(),
            caveat(check)));
    terminal.println(
        format(
            "    %s  %s: %s; input: %s",
            check, cause.outcome(), Text.escape(cause.example().detail()), input(check)));
    terminal.println("    " + replay.apply(cause.example()));
  }

  private static String caveat(Check check) {
    return (check.holdsReaderToWriterRule() ? ", which binds only writers" : "")
        + (check.vector().restsOnRuling() ? ", and a ruling of ours" : "");
  }

  private static String input(Check check) {
    byte[] bytes = check.vector().bytes();
    if (check.vector().isConversation() || bytes.length > MAX_SHOWN_BYTES) {
      return "printed by --show, after the word conformance";
    }
    String hex = bytes.length == 0 ? "no bytes" : HexFormat.of().formatHex(bytes);
    return check.op().equals("encode") ? "the fields of " + hex : hex;
  }

  private static String row(String label, List<Result> results) {
    return format(
        SECTION_ROW,
        label,
        Status.PASSED.count(results),
        Status.FAILED.count(results),
        Status.SKIPPED.count(results),
        Status.KNOWN.count(results));
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the module path.
  private static String format(String template, Object... values) {
    return String.format(Locale.ROOT, template, values);
  }
}
