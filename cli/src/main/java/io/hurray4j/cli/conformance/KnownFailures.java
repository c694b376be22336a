package io.hurray4j.cli.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.files.Input;
import io.hurray4j.cli.files.OutputFile;
import io.hurray4j.conformance.Cause;
import io.hurray4j.conformance.Check;
import io.hurray4j.conformance.Glob;
import io.hurray4j.conformance.Outcome;
import io.hurray4j.conformance.Result;
import java.io.IOException;
import java.nio.channels.Channels;
import java.util.List;

/** Reads and writes the list of checks that are expected to fail. */
final class KnownFailures {
  private static final int MAX_BYTES = 1 << 20;

  private KnownFailures() {}

  static List<Glob> read(String file, List<Check> all, Terminal terminal) throws CommandException {
    byte[] text = Input.read(file, terminal, input -> input.peek(MAX_BYTES + 1));
    if (text.length > MAX_BYTES) {
      throw CommandException.usage(file + " is longer than " + MAX_BYTES + " bytes");
    }
    return CheckSelection.requireMatches(Glob.parseLines(new String(text, UTF_8)), all, file);
  }

  /** Lists every check that failed, known or not, under its cause. No word is the testee's. */
  static void write(List<Result> results, OutputFile file) throws IOException {
    StringBuilder text =
        new StringBuilder("# Checks that are expected to fail. Give this to --known-failures.\n");
    for (Cause cause :
        Cause.of(results.stream().filter(r -> r.verdict().outcome().isFailure()).toList())) {
      text.append("\n# ").append(cause.outcome()).append(' ').append(cause.rule()).append('\n');
      // Whether a check times out depends on the machine.
      String mark = cause.outcome() == Outcome.TIMED_OUT ? "? " : "";
      cause.failures().stream()
          .map(failure -> failure.check().name())
          .sorted()
          .forEach(name -> text.append(mark).append(name).append('\n'));
    }
    Channels.newOutputStream(file).write(text.toString().getBytes(UTF_8));
    file.commit();
  }
}
