package io.hurray4j.cli;

import io.hurray4j.cli.options.Converters;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "completion",
    description = "Prints a script that gives bash or zsh tab completion.",
    footer = "%nExample: source <(hurray4j completion)")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
final class CompletionCommand implements Callable<Integer> {
  @ParentCommand Main main;

  @Override
  public Integer call() throws IOException {
    CommandLine parser = main.parser();
    parser.getSubcommands().values().forEach(command -> offerNames(command.getCommandSpec()));
    main.terminal.out().write(AutoComplete.bash(parser.getCommandName(), parser));
    return 0;
  }

  private static void offerNames(CommandSpec command) {
    for (OptionSpec option : List.copyOf(command.options())) {
      List<String> names = Converters.namesOf(option.type());
      if (!names.isEmpty()) {
        command.remove(option).addOption(option.toBuilder().completionCandidates(names).build());
      }
    }
  }
}
