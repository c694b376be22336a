package io.hurray4j.cli.transfer;

import static java.util.Objects.requireNonNull;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.JsonLines;
import io.hurray4j.cli.console.Progress;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.files.Descriptions;
import io.hurray4j.cli.options.ConnectionOptions;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.Holder;
import io.hurray4j.transport.KeyPage;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransferException;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "ls",
    description =
        "Lists a server's tensors, in the order of their keys, and who holds old versions.",
    sortOptions = false,
    footer = "%nExample: hurray4j ls layers.0. --from unix:tensors.sock")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class ListCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Parameters(arity = "0..1", paramLabel = "PREFIX", description = "List only keys that start so.")
  String prefix = "";

  @Option(
      names = "--from",
      required = true,
      paramLabel = "ADDR",
      description = ConnectionOptions.ADDRESS)
  String from;

  @Option(names = "--json", description = "Print one JSON object for each tensor.")
  boolean json;

  @Mixin ConnectionOptions connection;

  public ListCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException {
    Address server = connection.address(from);
    try (TensorClient client = ConnectionOptions.connect(server, connection.onHost("ls"))) {
      KeyPage page = Progress.await(client.list(prefix), "list", prefix, terminal);
      long count = print(page);
      while (page.hasMore() && !page.entries().isEmpty()) {
        String last = page.entries().getLast().key();
        page = Progress.await(client.list(prefix, last), "list", prefix, terminal);
        count += print(page);
      }
      if (!json) {
        terminal.println(
            Descriptions.count(count, "tensor")
                + "; the server has "
                + page.usedBytes()
                + " bytes used and "
                + Math.max(0, page.limitBytes() - page.usedBytes())
                + " free");
        for (Holder holder : holders(client)) {
          terminal.println(holder.toString());
        }
      }
      return 0;
    }
  }

  private List<Holder> holders(TensorClient client) throws CommandException {
    try {
      return Progress.await(client.holders(), "list", prefix, terminal);
    } catch (CommandException e) {
      if (requireNonNull(e.getCause()).getCause() instanceof TransferException refusal
          && refusal.rule().equals(Optional.of(Rule.OPERATION_UNSUPPORTED))) {
        return List.of(); // Not every store can tell.
      }
      throw e;
    }
  }

  private int print(KeyPage page) throws IOException {
    JsonLines lines = new JsonLines(terminal);
    for (KeyPage.Entry entry : page.entries()) {
      if (json) {
        writeFields(lines.object(), entry.key(), entry.descriptor(), entry.byteSize());
        lines.end();
      } else {
        terminal.println(
            Text.escape(entry.key())
                + ": "
                + entry.descriptor()
                + ", "
                + entry.byteSize()
                + " bytes");
      }
    }
    return page.entries().size();
  }

  static void writeFields(JsonLines out, String key, TensorDescriptor tensor, long bytes)
      throws IOException {
    out.text("key", key).number("type_tag", tensor.elementType().toByte());
    out.value(
        "shape", Arrays.stream(tensor.shape().toArray()).mapToObj(Long::toUnsignedString).toList());
    out.unsigned("bytes", bytes);
  }
}
