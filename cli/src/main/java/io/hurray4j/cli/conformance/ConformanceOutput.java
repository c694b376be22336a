package io.hurray4j.cli.conformance;

import io.hurray4j.cli.console.JsonLines;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.console.Terminal.Colour;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.conformance.Result;
import io.hurray4j.conformance.Result.Status;
import io.hurray4j.conformance.Runner;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Prints a conformance run: each failure, then the counts of each section. */
final class ConformanceOutput {
  private static final String ROW = "%-14s%8s%8s%9s%7s";

  private final Runner run;
  private final Terminal terminal;

  ConformanceOutput(Runner run, Terminal terminal) {
    this.run = run;
    this.terminal = terminal;
  }

  void printText() throws IOException {
    for (Result failure : run.results(Status.FAILED)) {
      String outcome = terminal.paint(Colour.BAD, failure.verdict().outcome().toString());
      terminal.println(failure.check() + "  " + outcome + ": " + Text.escape(failure.detail()));
      String ruling = failure.check().vector().restsOnRuling() ? ", and a ruling of ours" : "";
      terminal.println("    see " + failure.check().vector().clause() + ruling);
    }
    terminal.println(String.format(ROW, "section", "passed", "failed", "skipped", "known"));
    for (Map.Entry<String, List<Result>> section : run.bySection().entrySet()) {
      terminal.println(row(section.getKey(), section.getValue()));
    }
    terminal.println(
        terminal.paint(run.succeeded() ? Colour.GOOD : Colour.BAD, row("total", run.results())));
  }

  private static String row(String label, List<Result> results) {
    return String.format(
        Locale.ROOT,
        ROW,
        label,
        Status.PASSED.count(results),
        Status.FAILED.count(results),
        Status.SKIPPED.count(results),
        Status.KNOWN.count(results));
  }

  void printJson() throws IOException {
    JsonLines json = counts(new JsonLines(terminal).object(), run.results()).array("failures");
    for (Result failure : run.results(Status.FAILED)) {
      json.object()
          .text("id", failure.check())
          .text("outcome", failure.verdict().outcome())
          .text("message", failure.detail())
          .text("clause", failure.check().vector().clause())
          .bool("ruling", failure.check().vector().restsOnRuling())
          .end();
    }
    json.end().value("problems", run.problems()).object("sections");
    for (Map.Entry<String, List<Result>> section : run.bySection().entrySet()) {
      counts(json.object(section.getKey()), section.getValue()).end();
    }
    json.end().end();
  }

  private static JsonLines counts(JsonLines json, List<Result> results) throws IOException {
    for (Status status : Status.values()) {
      json.number(status.name().toLowerCase(Locale.ROOT), status.count(results));
    }
    return json;
  }
}
