package io.hurray4j.cli.conformance;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.conformance.Testee;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

@Command(
    name = "testee",
    description = "Answers the conformance runner's requests, one JSON line for each.",
    footer = "%nExample: hurray4j testee")
public final class TesteeCommand implements Callable<Integer> {
  private final Terminal terminal;

  public TesteeCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException {
    if (!Testee.serve(terminal.in(), terminal.out())) {
      throw CommandException.invalid(
          "not every line was a request; the answers with an \"error\" say why");
    }
    return 0;
  }
}
