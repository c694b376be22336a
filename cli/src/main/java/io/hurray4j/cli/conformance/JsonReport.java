package io.hurray4j.cli.conformance;

import io.hurray4j.cli.console.JsonLines;
import io.hurray4j.cli.console.Terminal;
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

/** Prints a conformance run as one JSON object. */
final class JsonReport {
  private final JsonLines json;
  private final Function<Result, String> replay;

  /** Takes a function that gives the command that runs one check again. */
  JsonReport(Terminal terminal, Function<Result, String> replay) throws IOException {
    this.json = new JsonLines(terminal);
    this.replay = replay;
  }

  void print(Runner run, List<Compliance> levels) throws IOException {
    json.object();
    printCounts(run.results());
    json.array("failures");
    for (Result failure : run.results(Status.FAILED)) {
      print(failure);
    }
    json.end().value("problems", run.problems()).object("sections");
    for (Map.Entry<String, List<Result>> section : run.bySection().entrySet()) {
      json.object(section.getKey());
      printCounts(section.getValue());
      json.end();
    }
    json.end().array("causes");
    for (Cause cause : Cause.of(run.results(Status.FAILED))) {
      print(cause);
    }
    json.end().array("levels");
    for (Compliance level : levels) {
      print(level);
    }
    json.end().end();
  }

  private void print(Result failure) throws IOException {
    Check check = failure.check();
    json.object()
        .text("id", check)
        .text("outcome", failure.verdict().outcome())
        .text("message", failure.detail())
        .text("clause", check.vector().clause())
        .bool("ruling", check.vector().restsOnRuling())
        .value("codes", check.codes());
    if (check.vector().binds().isPresent()) {
      json.text("binds", check.vector().binds().get());
    }
    json.end();
  }

  private void print(Cause cause) throws IOException {
    Check example = cause.example().check();
    json.object()
        .text("outcome", cause.outcome())
        .text("rule", cause.rule())
        .number("count", cause.failures().size())
        .number("required", cause.requiredCount())
        .text("example", example)
        .text("clause", example.vector().rejectClause())
        .text("hex", HexFormat.of().formatHex(example.vector().bytes()))
        .text("replay", replay.apply(cause.example()))
        .end();
  }

  private void print(Compliance level) throws IOException {
    json.object()
        .text("name", level.name())
        .text("verdict", level.standing())
        .number("passed", level.passed())
        .number("failed", level.failed())
        .number("missing", level.missing())
        .end();
  }

  private void printCounts(List<Result> results) throws IOException {
    for (Status status : Status.values()) {
      json.number(status.name().toLowerCase(Locale.ROOT), status.count(results));
    }
  }
}
