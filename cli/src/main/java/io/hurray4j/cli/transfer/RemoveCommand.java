package io.hurray4j.cli.transfer;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.Progress;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.options.ConnectionOptions;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TensorClient;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "rm",
    description =
        "Deletes tensors from a server. A key that is not there does not stop the others.",
    sortOptions = false,
    footer = "%nExample: hurray4j rm weights bias --from unix:tensors.sock")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class RemoveCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Parameters(arity = "0..*", paramLabel = "KEY", description = "A tensor's name.")
  List<String> keys = List.of();

  @Option(
      names = "--prefix",
      paramLabel = "PREFIX",
      description = "Delete all the keys that start so, at one moment.")
  @Nullable String prefix;

  @Option(
      names = "--from",
      required = true,
      paramLabel = "ADDR",
      description = ConnectionOptions.ADDRESS)
  String from;

  @Mixin ConnectionOptions connection;

  public RemoveCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException {
    if (keys.isEmpty() && prefix == null) {
      throw CommandException.usage("rm needs a KEY or --prefix");
    }
    Address server = connection.address(from);
    int exitCode = 0;
    try (TensorClient client = ConnectionOptions.connect(server, connection.onHost("rm"))) {
      for (String key : new LinkedHashSet<>(keys)) {
        if (!Progress.await(client.delete(key), "delete", key, terminal)) {
          terminal.error(Rule.UNKNOWN_TENSOR + ": no tensor is named " + Text.quote(key));
          exitCode = CommandException.INVALID;
        }
      }
      if (prefix != null
          && Progress.await(
                  client.replaceAll(prefix, NamedTensors.of()), "delete", prefix, terminal)
              == 0) {
        terminal.warn("no key starts with " + Text.quote(prefix));
      }
    }
    return exitCode;
  }
}
