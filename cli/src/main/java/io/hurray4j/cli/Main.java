package io.hurray4j.cli;

import io.hurray4j.codec.internal.bytes.Text;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;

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
      ConvertCommand.class,
      DevicesCommand.class,
      SelftestCommand.class,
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
      scope = ScopeType.INHERIT,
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
  boolean debug;

  Main(Terminal terminal) {
    this.terminal = terminal;
  }

  public static void main(String[] args) {
    System.exit(run(Terminal.ofProcess(), args));
  }

  static int run(Terminal terminal, String... args) {
    Main main = new Main(terminal);
    try {
      // A PrintWriter hides failures to write, so the help is gathered first.
      StringWriter help = new StringWriter();
      int exitCode = main.parser().setOut(new PrintWriter(help)).execute(asTyped(args));
      terminal.out().write(help.toString());
      terminal.out().flush();
      return exitCode;
    } catch (IOException e) {
      return main.report(e);
    } catch (OutOfMemoryError e) {
      return main.report(
          Failure.invalid("out of memory; HURRAY4J_OPTS=-Xmx4g gives a larger heap", e));
    } finally {
      terminal.err().flush();
    }
  }

  CommandLine parser() {
    CommandLine line =
        new CommandLine(this)
            .setExpandAtFiles(false)
            .setOverwrittenOptionsAllowed(true)
            .setColorScheme(
                CommandLine.Help.defaultColorScheme(terminal.isColoured() ? Ansi.ON : Ansi.OFF))
            .setErr(terminal.err())
            .setParameterExceptionHandler(this::onWrongUsage)
            .setExecutionExceptionHandler(this::onFailure);
    Values.register(line);
    return line;
  }

  // People type "help send" as often as "send --help".
  private static String[] asTyped(String[] args) {
    return args.length > 0 && args[0].equals("help")
        ? Stream.concat(Stream.of(args).skip(1), Stream.of("--help")).toArray(String[]::new)
        : args;
  }

  private int onWrongUsage(ParameterException e, String[] unusedArgs) {
    CommandLine command = e.getCommandLine();
    List<String> unmatched = command.getUnmatchedArguments();
    String word = unmatched.isEmpty() ? "" : unmatched.getFirst().split("=", 2)[0];
    // A misspelt option also goes missing, and the spelling is what to say.
    if (word.matches("\\p{Pd}.+")) {
      terminal.error(
          "unknown option "
              + Text.quote(word)
              + Spelling.hint(word, command.getCommandSpec().optionsMap().keySet()));
    } else if (command.getParent() != null) {
      terminal.error(String.valueOf(e.getMessage()));
    } else if (unmatched.isEmpty()) {
      terminal.error(String.valueOf(e.getMessage()));
      command.usage(terminal.err(), Ansi.OFF);
      return Failure.USAGE;
    } else {
      terminal.error(
          "unknown command "
              + Text.quote(word)
              + Spelling.hint(word, command.getHelp().subcommands().keySet()));
    }
    terminal.err().println("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
    return Failure.USAGE;
  }

  private int onFailure(Exception e, CommandLine unusedCommand, ParseResult unusedResult) {
    return report(e);
  }

  private int report(Exception e) {
    if (!terminal.isReaderGone()) {
      terminal.error(Objects.requireNonNullElse(e.getMessage(), e.toString()));
    }
    if (debug) {
      e.printStackTrace(terminal.err());
    }
    return e instanceof Failure failure ? failure.exitCode() : Failure.INVALID;
  }
}
