package io.hurray4j.cli.conformance;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.files.OutputFile;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.conformance.Check;
import io.hurray4j.conformance.Compliance;
import io.hurray4j.conformance.Glob;
import io.hurray4j.conformance.JUnitReport;
import io.hurray4j.conformance.Result;
import io.hurray4j.conformance.Runner;
import io.hurray4j.conformance.Strictness;
import io.hurray4j.conformance.Subject;
import io.hurray4j.conformance.Vector;
import io.hurray4j.conformance.Vector.Target;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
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
  private static final double DEFAULT_TIMEOUT_SECONDS = 10;
  private static final Pattern PLAIN_WORD = Pattern.compile("[\\w/.:=@%+,-]+");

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
      names = "--write-known-failures",
      paramLabel = "FILE",
      description = "Write the checks that fail in this run, for --known-failures.")
  @Nullable String newKnownFailures;

  @Mixin CheckSelection selection;

  @Option(names = "--codes", description = "Also require our rule codes and warnings.")
  boolean codes;

  @Option(names = "--list", description = "Print the names of the checks, and run nothing.")
  boolean list;

  @Option(names = "--show", description = "Print the input of each check as JSON, and run nothing.")
  boolean show;

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      description = "For one answer or conversation. Default: 10.")
  double timeoutSeconds = DEFAULT_TIMEOUT_SECONDS;

  @Mixin ServerUnderTest server;

  @Parameters(paramLabel = "COMMAND", description = "The testee and its arguments.")
  List<String> command = List.of();

  public ConformanceCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    List<Check> all = Vector.all().stream().flatMap(vector -> vector.checks().stream()).toList();
    List<Check> checks = selection.select(all, server.isGiven());
    if (list || show) {
      for (Check check : checks) {
        terminal.println(show ? check.input() : check.name());
      }
      return 0;
    }
    List<Glob> known =
        knownFailures == null ? List.of() : KnownFailures.read(knownFailures, all, terminal);
    Runner runner = new Runner(codes ? Strictness.CODES : Strictness.SPECIFICATION, known);
    try (OutputFile report = junit == null ? null : OutputFile.create(junit);
        OutputFile failures =
            newKnownFailures == null ? null : OutputFile.create(newKnownFailures)) {
      run(runner, checks);
      if (report != null) {
        JUnitReport.write(runner, new BufferedOutputStream(Channels.newOutputStream(report)));
        report.commit();
      }
      if (failures != null) {
        KnownFailures.write(runner.results(), failures);
      }
    }
    List<Compliance> levels = Compliance.of(all, runner.results());
    if (json) {
      new JsonReport(terminal, this::replayCommand).print(runner, levels);
    } else {
      new TextReport(terminal, this::replayCommand).print(runner, levels);
    }
    runner.problems().forEach(terminal::error);
    return runner.succeeded() ? 0 : CommandException.INVALID;
  }

  /** Returns a shell command that runs one check as this run did. */
  private String replayCommand(Result result) {
    Check check = result.check();
    String launcher = System.getProperty("hurray4j.launcher", "hurray4j");
    List<String> words = new ArrayList<>(List.of(launcher, "conformance", "--only", check.name()));
    if (result.listed() && knownFailures != null) {
      words.addAll(List.of("--known-failures", knownFailures));
    }
    if (codes) {
      words.add("--codes");
    }
    if (timeoutSeconds != DEFAULT_TIMEOUT_SECONDS) {
      words.addAll(List.of("--timeout", Double.toString(timeoutSeconds)));
    }
    if (check.vector().isExtension()) {
      words.add("--extension");
    }
    Target target = check.vector().target();
    if (target == Target.CLIENT) {
      words.add("--client");
    }
    if (target == Target.SERVER) {
      words.addAll(server.options());
    } else if (!command.isEmpty()) {
      words.add("--");
      words.addAll(command);
    }
    return words.stream().map(ConformanceCommand::quoted).collect(Collectors.joining(" "));
  }

  /** Quotes a word for a shell, with no character that a terminal would act on. */
  private static String quoted(String word) {
    if (!Text.escape(word).equals(word)) {
      return "$'" + Text.escape(word.replace("\\", "\\\\").replace("'", "\\'")) + "'";
    }
    return PLAIN_WORD.matcher(word).matches() ? word : "'" + word.replace("'", "'\\''") + "'";
  }

  private void run(Runner runner, List<Check> checks)
      throws CommandException, InterruptedException {
    if (!(timeoutSeconds >= 0.001)) {
      throw CommandException.usage(
          "the timeout is " + timeoutSeconds + "; it must be 0.001 seconds or more");
    }
    Duration timeout = Duration.ofMillis(Math.round(timeoutSeconds * 1000));
    List<Check> inputs = withTarget(checks, Target.TESTEE);
    List<Check> forClient = withTarget(checks, Target.CLIENT);
    List<Check> forServer = withTarget(checks, Target.SERVER);
    try (Subject peer = forServer.isEmpty() ? null : server.subject(timeout, terminal);
        Subject testee = inputs.isEmpty() && forClient.isEmpty() ? null : testee(timeout)) {
      if (testee != null && !inputs.isEmpty()) {
        runner.run("the testee", testee, inputs);
      }
      if (testee != null && !forClient.isEmpty()) {
        runner.run("the client", Subject.client(testee, timeout), forClient);
      }
      if (peer != null) {
        runner.run("the server", peer, forServer);
      }
    }
  }

  private static List<Check> withTarget(List<Check> checks, Target target) {
    return checks.stream().filter(check -> check.vector().target() == target).toList();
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
