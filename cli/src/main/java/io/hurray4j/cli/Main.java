package io.hurray4j.cli;

import io.hurray4j.cli.check.DecodeCommand;
import io.hurray4j.cli.check.EncodeCommand;
import io.hurray4j.cli.check.InspectCommand;
import io.hurray4j.cli.check.ValidateCommand;
import io.hurray4j.cli.conformance.ConformanceCommand;
import io.hurray4j.cli.conformance.TesteeCommand;
import io.hurray4j.cli.console.Arguments;
import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.convert.ConvertCommand;
import io.hurray4j.cli.device.DevicesCommand;
import io.hurray4j.cli.device.SelftestCommand;
import io.hurray4j.cli.gpucheck.GpuCheckCommand;
import io.hurray4j.cli.options.Converters;
import io.hurray4j.cli.transfer.CallCommand;
import io.hurray4j.cli.transfer.FetchCommand;
import io.hurray4j.cli.transfer.ListCommand;
import io.hurray4j.cli.transfer.ReceiveCommand;
import io.hurray4j.cli.transfer.RemoveCommand;
import io.hurray4j.cli.transfer.SendCommand;
import io.hurray4j.cli.transfer.ServeCommand;
import io.hurray4j.cli.transfer.WorkersCommand;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Text;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * Parses the command line, runs one command, and turns its failure into a line and an exit code.
 */
@Command(
    name = "hurray4j",
    description = "Describes, checks and hands over buffers in the Hurray tensor format.",
    versionProvider = Main.Version.class,
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {
      DecodeCommand.class,
      EncodeCommand.class,
      ValidateCommand.class,
      InspectCommand.class,
      SendCommand.class,
      ServeCommand.class,
      FetchCommand.class,
      ListCommand.class,
      RemoveCommand.class,
      CallCommand.class,
      WorkersCommand.class,
      ConvertCommand.class,
      DevicesCommand.class,
      SelftestCommand.class,
      GpuCheckCommand.class,
      ConformanceCommand.class,
      TesteeCommand.class,
      CompletionCommand.class,
      ReceiveCommand.class
    },
    footer =
        "%nExample: hurray4j send model.safetensors%n%n'hurray4j COMMAND --help' has more. Exit"
            + " codes: 0 done and valid; 1 invalid input or a failed transfer; 2 wrong usage or an"
            + " unreadable file.")
public final class Main {
  final Terminal terminal;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  @Option(
      names = {"-V", "--version"},
      versionHelp = true,
      description = "Show the version.")
  boolean version;

  /** Reads the version from the jar's manifest. */
  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      String version = Main.class.getPackage().getImplementationVersion();
      return new String[] {"hurray4j " + Objects.requireNonNullElse(version, "(not packaged)")};
    }
  }

  @Option(
      names = "--debug",
      scope = ScopeType.INHERIT,
      description = "Show the stack trace of a failure.")
  void setDebug(boolean on) {
    terminal.showTraces(on);
  }

  Main(Terminal terminal) {
    this.terminal = terminal;
  }

  public static void main(String[] args) {
    System.exit(run(Terminal.ofProcess(), args));
  }

  static int run(Terminal terminal, String... args) {
    Main main = new Main(terminal);
    try {
      Arguments.requireText(args);
      // A PrintWriter hides failures to write, so the help is gathered first.
      StringWriter help = new StringWriter();
      int exitCode = main.parser().setOut(new PrintWriter(help)).execute(args);
      terminal.out().write(help.toString());
      terminal.out().flush();
      return exitCode;
    } catch (IOException e) {
      return main.report(e);
    } catch (OutOfMemoryError e) {
      return main.report(
          CommandException.invalid(
              Rule.LIMIT_EXCEEDED + ": out of memory; HURRAY4J_OPTS=-Xmx4g gives a larger heap",
              e));
    } finally {
      terminal.err().flush();
    }
  }

  CommandLine parser() {
    CommandLine line = new CommandLine(this, this::create);
    // The help command has a --help of its own, so the others cannot inherit theirs.
    OptionSpec.Builder helpOption = line.getCommandSpec().findOption("--help").toBuilder();
    line.getSubcommands()
        .values()
        .forEach(sub -> sub.getCommandSpec().addOption(helpOption.build()));
    line.addSubcommand(new CommandLine.HelpCommand())
        .setExpandAtFiles(false)
        .setOverwrittenOptionsAllowed(true)
        .setColorScheme(
            CommandLine.Help.defaultColorScheme(terminal.isColoured() ? Ansi.ON : Ansi.OFF))
        .setErr(terminal.err())
        .setParameterExceptionHandler(this::onWrongUsage)
        .setExecutionExceptionHandler(this::onFailure);
    Converters.register(line);
    return line;
  }

  /** Makes what picocli asks for, and hands the terminal to each command that takes one. */
  private <T> T create(Class<T> type) throws Exception {
    try {
      return type.getConstructor(Terminal.class).newInstance(terminal);
    } catch (NoSuchMethodException takesNone) {
      return CommandLine.defaultFactory().create(type);
    }
  }

  private int onWrongUsage(ParameterException e, String[] unusedArgs) {
    CommandLine command = e.getCommandLine();
    List<String> unmatched = command.getUnmatchedArguments();
    String word = unmatched.isEmpty() ? "" : unmatched.getFirst().split("=", 2)[0];
    // A misspelt option also goes missing, and the spelling is what to say.
    if (word.matches("\\p{Pd}.+")) {
      String option = word.replaceFirst("^\\p{Pd}+", "--");
      terminal.error("unknown option " + Text.quote(word) + suggestion(command, option));
    } else if (command.getParent() != null) {
      terminal.error(String.valueOf(e.getMessage()));
    } else if (unmatched.isEmpty()) {
      terminal.error(String.valueOf(e.getMessage()));
      command.usage(terminal.err(), Ansi.OFF);
      return CommandException.USAGE;
    } else {
      terminal.error("unknown command " + Text.quote(word) + suggestion(command, word));
    }
    terminal.err().println("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
    return CommandException.USAGE;
  }

  private static String suggestion(CommandLine command, String word) {
    return new UnmatchedArgumentException(command, List.of(word))
        .getSuggestions().stream()
            .filter(near -> near.regionMatches(true, 0, word, 0, 1)) // The others are far off.
            .findFirst()
            .map(near -> "; did you mean " + near + "?")
            .orElse("");
  }

  private int onFailure(Exception e, CommandLine unusedCommand, ParseResult unusedResult) {
    return report(e);
  }

  private int report(Exception e) {
    if (!terminal.isReaderGone()) {
      terminal.error(Objects.requireNonNullElse(e.getMessage(), e.toString()));
    }
    terminal.trace(e);
    return e instanceof CommandException failure ? failure.exitCode() : CommandException.INVALID;
  }
}
