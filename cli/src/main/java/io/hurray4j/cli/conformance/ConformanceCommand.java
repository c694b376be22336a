package io.hurray4j.cli.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.files.Input;
import io.hurray4j.cli.files.OutputFile;
import io.hurray4j.conformance.Check;
import io.hurray4j.conformance.Glob;
import io.hurray4j.conformance.JUnitReport;
import io.hurray4j.conformance.Level;
import io.hurray4j.conformance.Runner;
import io.hurray4j.conformance.Subject;
import io.hurray4j.conformance.Vector;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "conformance",
    description = "Runs the conformance vectors against a command, a server, or ourselves.",
    sortOptions = false,
    showEndOfOptionsDelimiterInUsageHelp = true,
    footer = "%nExample: hurray4j conformance --only handle -- python3 examples/testee/testee.py")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class ConformanceCommand implements Callable<Integer> {
  private static final int MAX_LIST_BYTES = 1 << 20;

  private final Terminal terminal;

  @Option(names = "--json", description = "Print the result as one JSON object.")
  boolean json;

  @Option(names = "--junit", paramLabel = "FILE", description = "Also write JUnit XML.")
  @Nullable String junit;

  @Option(
      names = "--known-failures",
      paramLabel = "FILE",
      description = "Checks that are expected to fail, one name or glob a line.")
  @Nullable String knownFailures;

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

  @Option(names = "--codes", description = "Also require our rule codes and warnings.")
  boolean codes;

  @Option(names = "--list", description = "Print the names of the checks, and run nothing.")
  boolean list;

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      defaultValue = "10",
      description = "For one answer or conversation. Default: 10.")
  double timeoutSeconds;

  @Mixin ServerUnderTest server;

  @Parameters(paramLabel = "COMMAND", description = "The testee and its arguments.")
  List<String> command = List.of();

  public ConformanceCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    List<Check> all = Vector.all().stream().flatMap(vector -> vector.checks().stream()).toList();
    List<Check> checks = select(all);
    if (list) {
      for (Check check : checks) {
        terminal.println(check.name());
      }
      return 0;
    }
    Runner runner = new Runner(codes ? Level.CODES : Level.SPECIFICATION, knownFailures(all));
    try (OutputFile report = junit == null ? null : OutputFile.create(junit)) {
      run(runner, checks);
      if (report != null) {
        JUnitReport.write(runner, new BufferedOutputStream(Channels.newOutputStream(report)));
        report.commit();
      }
    }
    ConformanceOutput output = new ConformanceOutput(runner, terminal);
    if (json) {
      output.printJson();
    } else {
      output.printText();
    }
    runner.problems().forEach(terminal::error);
    return runner.succeeded() ? 0 : CommandException.INVALID;
  }

  private List<Check> select(List<Check> all) throws CommandException {
    List<Glob> wanted = checked(only.stream().map(Glob::of).toList(), all, "--only");
    List<Glob> unwanted = checked(skip.stream().map(Glob::of).toList(), all, "--skip");
    List<Check> checks =
        all.stream()
            .filter(check -> wanted.isEmpty() || Glob.anyMatches(wanted, check))
            .filter(check -> !Glob.anyMatches(unwanted, check))
            .filter(check -> !(noRulings && check.vector().restsOnRuling()))
            .filter(check -> server.isGiven() || !check.vector().isConversation())
            .toList();
    if (checks.isEmpty()) {
      throw CommandException.invalid(
          "the options leave no check to run"
              + (server.isGiven() ? "" : "; conversations need --server"));
    }
    return checks;
  }

  private List<Glob> knownFailures(List<Check> all) throws CommandException {
    if (knownFailures == null) {
      return List.of();
    }
    byte[] text = Input.read(knownFailures, terminal, input -> input.peek(MAX_LIST_BYTES + 1));
    if (text.length > MAX_LIST_BYTES) {
      throw CommandException.usage(knownFailures + " is longer than " + MAX_LIST_BYTES + " bytes");
    }
    return checked(Glob.parseLines(new String(text, UTF_8)), all, knownFailures);
  }

  /** A misspelt name would otherwise change the run without a word. */
  private static List<Glob> checked(List<Glob> globs, List<Check> all, String source)
      throws CommandException {
    for (Glob glob : globs) {
      if (all.stream().noneMatch(glob::matches)) {
        throw CommandException.usage(
            source + ": '" + glob + "' names no check; --list prints the names");
      }
    }
    return globs;
  }

  private void run(Runner runner, List<Check> checks)
      throws CommandException, InterruptedException {
    if (!(timeoutSeconds >= 0.001)) {
      throw CommandException.usage(
          "the timeout is " + timeoutSeconds + "; it must be 0.001 seconds or more");
    }
    Duration timeout = Duration.ofMillis(Math.round(timeoutSeconds * 1000));
    List<Check> conversations = checks.stream().filter(c -> c.vector().isConversation()).toList();
    List<Check> inputs = checks.stream().filter(c -> !c.vector().isConversation()).toList();
    try (Subject peer = conversations.isEmpty() ? null : server.subject(timeout, terminal);
        Subject testee = inputs.isEmpty() ? null : testee(timeout)) {
      if (testee != null) {
        runner.run("the testee", testee, inputs);
      }
      if (peer != null) {
        runner.run("the server", peer, conversations);
      }
    }
  }

  private Subject testee(Duration timeout) throws CommandException {
    try {
      return command.isEmpty() ? Subject.ourselves() : Subject.testee(command, timeout);
    } catch (IOException e) {
      Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
      throw CommandException.usage(
          "cannot start " + command.getFirst() + ": " + cause.getMessage());
    }
  }
}
