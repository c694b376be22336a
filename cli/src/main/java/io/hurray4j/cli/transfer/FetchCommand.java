package io.hurray4j.cli.transfer;

import static java.util.Objects.requireNonNull;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.JsonLines;
import io.hurray4j.cli.console.Progress;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.files.Descriptions;
import io.hurray4j.cli.options.ConnectionOptions;
import io.hurray4j.cli.options.TransferOptions;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "fetch",
    description = "Fetches tensors from a server into a file, which appears whole or not at all.",
    sortOptions = false,
    footer = "%nExample: hurray4j fetch weights --from unix:tensors.sock --out weights.npy")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class FetchCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Parameters(arity = "0..1", paramLabel = "KEY", description = "The tensor's name.")
  @Nullable String key;

  @Option(
      names = "--prefix",
      paramLabel = "PREFIX",
      description = "In place of KEY: one version of every tensor whose key starts so.")
  @Nullable String prefix;

  @Option(
      names = "--from",
      required = true,
      paramLabel = "ADDR",
      description = ConnectionOptions.ADDRESS)
  String from;

  @Option(
      names = "--out",
      required = true,
      paramLabel = "FILE",
      description =
          "An ending of .hrs, .npy or .safetensors chooses that format; any other, .hrry.")
  String out;

  @Option(names = "--wait", paramLabel = "SECONDS", description = "Wait so long for KEY to appear.")
  @Nullable Duration wait;

  @Option(names = "--raw", description = "Write only the bytes of buffer 0, whatever the ending.")
  boolean raw;

  @Mixin TransferOptions transfer;

  @Mixin ConnectionOptions connection;

  public FetchCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException {
    if ((key == null) == (prefix == null)) {
      throw CommandException.usage("give either a KEY or --prefix");
    } else if (prefix != null && (raw || wait != null)) {
      throw CommandException.usage((raw ? "--raw" : "--wait") + " takes a KEY, and not --prefix");
    }
    Address server = connection.address(from);
    TransportOptions options = transfer.applyTo(connection.onHost("fetch"));
    try (ReceivedFile file = new ReceivedFile(out, terminal);
        TensorClient client = ConnectionOptions.connect(server, options);
        NamedTensors tensors =
            key != null ? fetchOne(client, key) : fetchAll(client, requireNonNull(prefix))) {
      if (key == null) {
        file.write(tensors);
      } else if (raw) {
        file.writeRaw(key, tensors.get(key));
      } else {
        file.write(key, tensors.parts(key));
      }
      if (transfer.json) {
        writeJson(tensors, server, client.counters().socketBytes());
      } else {
        writeText(tensors, server);
      }
      return 0;
    }
  }

  private NamedTensors fetchOne(TensorClient client, String key) throws CommandException {
    if (wait != null && wait.isPositive()) {
      Progress.await(client.whenPresent(key, wait), "fetch", key, terminal);
    }
    return NamedTensors.builder()
        .add(Progress.await(client.fetch(key), "fetch", key, terminal))
        .build();
  }

  private NamedTensors fetchAll(TensorClient client, String prefix) throws CommandException {
    NamedTensors tensors =
        Progress.await(client.fetchAll(prefix), "fetch the prefix", prefix, terminal);
    if (tensors.size() == 0) { // An empty file would replace a good one.
      throw CommandException.invalid("no key starts with " + Text.quote(prefix));
    }
    return tensors;
  }

  private void writeJson(NamedTensors tensors, Address server, long socketBytes)
      throws IOException {
    JsonLines lines = new JsonLines(terminal);
    for (String name : tensors.names()) {
      PathSummary path = new PathSummary(server, transfer);
      path.add(tensors, name);
      lines.object().text("key", name).text("path", path.path());
      lines.unsigned("bytes", ReceivedFile.byteSize(tensors.parts(name)));
      path.writeCopyReason(lines.unsigned("socket_bytes", socketBytes));
      lines.end();
    }
  }

  private void writeText(NamedTensors tensors, Address server) throws IOException {
    PathSummary path = new PathSummary(server, transfer);
    long bytes = 0;
    for (String name : tensors.names()) {
      path.add(tensors, name);
      bytes += ReceivedFile.byteSize(tensors.parts(name));
    }
    String count = key != null ? "" : Descriptions.count(tensors.size(), "tensor") + ", ";
    terminal.println(
        Text.escape(out + ": " + count + bytes + " bytes by " + path.path() + path.because()));
  }
}
