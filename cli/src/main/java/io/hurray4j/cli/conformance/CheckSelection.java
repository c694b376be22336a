package io.hurray4j.cli.conformance;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.conformance.Check;
import io.hurray4j.conformance.Glob;
import java.util.List;
import picocli.CommandLine.Option;

/** The options that choose which conformance checks are run. */
final class CheckSelection {
  @Option(
      names = "--only",
      paramLabel = "GLOB",
      split = ",",
      description = "Run only these, such as handle, layout/coo or '*:encode'.")
  List<String> only = List.of();

  @Option(names = "--skip", paramLabel = "GLOB", split = ",", description = "Leave these out.")
  List<String> skip = List.of();

  @Option(names = "--no-rulings", description = "Leave out what rests on a ruling of ours.")
  boolean noRulings;

  @Option(
      names = "--must-reject-only",
      description = "Do not ask a reader to refuse what only writers are forbidden.")
  boolean mustRejectOnly;

  @Option(names = "--client", description = "Also test the testee's client, by playing a server.")
  boolean client;

  @Option(names = "--extension", description = "Also test calls and the store, which are ours.")
  boolean extension;

  List<Check> select(List<Check> all, boolean hasServer) throws CommandException {
    List<Glob> wanted = requireMatches(only.stream().map(Glob::of).toList(), all, "--only");
    List<Glob> unwanted = requireMatches(skip.stream().map(Glob::of).toList(), all, "--skip");
    List<Check> named =
        all.stream()
            .filter(check -> wanted.isEmpty() || Glob.anyMatches(wanted, check))
            .filter(check -> !Glob.anyMatches(unwanted, check))
            .filter(check -> !(noRulings && check.vector().restsOnRuling()))
            .filter(check -> !(mustRejectOnly && check.holdsReaderToWriterRule()))
            .toList();
    List<Check> checks = named.stream().filter(c -> missingOption(c, hasServer).isEmpty()).toList();
    if (checks.isEmpty()) {
      String hint = named.isEmpty() ? "" : "; " + missingOption(named.getFirst(), hasServer);
      throw CommandException.invalid("the options leave no check to run" + hint);
    }
    return checks;
  }

  private String missingOption(Check check, boolean hasServer) {
    String forTarget =
        switch (check.vector().target()) {
          case TESTEE -> "";
          case SERVER -> hasServer ? "" : "conversations need --server";
          case CLIENT -> client ? "" : "a client's conversations need --client";
        };
    return forTarget.isEmpty() && check.vector().isExtension() && !extension
        ? "calls and the store need --extension"
        : forTarget;
  }

  /** Refuses a glob that names nothing, since a misspelt name would change the run silently. */
  static List<Glob> requireMatches(List<Glob> globs, List<Check> all, String source)
      throws CommandException {
    List<String> names = all.stream().map(Check::name).toList();
    for (Glob glob : globs) {
      if (names.stream().noneMatch(glob::matches)) {
        throw CommandException.usage(
            source + ": '" + glob + "' names no check; --list prints the names");
      }
    }
    return globs;
  }
}
