package io.hurray4j.cli.transfer;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.JsonLines;
import io.hurray4j.cli.console.Progress;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.files.Descriptions;
import io.hurray4j.cli.files.Input;
import io.hurray4j.cli.options.ConnectionOptions;
import io.hurray4j.cli.options.OpenDevices;
import io.hurray4j.cli.options.PlacementOptions;
import io.hurray4j.cli.options.TransferOptions;
import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.Transfer;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "call",
    description = "Calls a server's method with the tensors of a file, and writes its outputs.",
    sortOptions = false,
    footer = "%nExample: hurray4j call classify --to unix:model.sock --in batch.safetensors")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class CallCommand implements Callable<Integer> {
  private static final int LABEL_WIDTH = "metadata".length();

  /** The figures of a call that has been answered. */
  private record Totals(PathSummary path, long bytes, long socketBytes, long nanos) {}

  private final Terminal terminal;

  @Parameters(paramLabel = "METHOD", description = "The method's name.")
  String method;

  @Option(
      names = "--to",
      required = true,
      paramLabel = "ADDR",
      description = ConnectionOptions.ADDRESS)
  String to;

  @Option(
      names = "--in",
      paramLabel = "FILE",
      description = "The inputs and their metadata, in any form that send takes. Default: none.")
  @Nullable String in;

  @Option(
      names = "--out",
      paramLabel = "FILE",
      description = "Where the outputs go, in the format of its ending. Default: only list them.")
  @Nullable String out;

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      description = "Give the call up after so long.")
  @Nullable Duration timeout;

  @Option(
      names = "--key",
      paramLabel = "K",
      description = "The name of inputs that have none. Default: the file's name.")
  @Nullable String key;

  @Option(names = "--metadata", paramLabel = "K=V", description = "Text to send beside the inputs.")
  Map<String, String> metadata = new LinkedHashMap<>();

  @Mixin PlacementOptions placement;
  @Mixin TransferOptions transfer;
  @Mixin ConnectionOptions connection;

  public CallCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException {
    if (timeout != null && timeout.isZero()) {
      throw CommandException.usage("--timeout must be more than 0");
    }
    Address server = connection.address(to);
    try (OpenDevices devices = new OpenDevices(Allocator.host("call", connection.limitBytes()));
        ReceivedFile file = out == null ? null : new ReceivedFile(out, terminal)) {
      placement.open(devices, "inputs");
      if (in == null) {
        return call(server, devices, null, file);
      }
      return Input.read(
          in,
          terminal,
          input -> {
            String baseKey = Objects.requireNonNullElse(key, input.baseName());
            try (TensorLoader loader =
                TensorLoader.open(input, baseKey, placement, devices, terminal)) {
              return call(server, devices, loader, file);
            }
          });
    } catch (NoRoomException e) {
      throw ConnectionOptions.noRoom(Objects.requireNonNullElse(in, method), e);
    }
  }

  private int call(
      Address server,
      OpenDevices devices,
      @Nullable TensorLoader loader,
      @Nullable ReceivedFile file)
      throws IOException {
    TransportOptions options = transfer.applyTo(connection.on(devices.runtime()));
    try (TensorClient client = ConnectionOptions.connect(server, options);
        NamedTensors.Builder inputs = NamedTensors.builder()) {
      if (loader != null) {
        loader.loadAll(SendSession.runtimeOf(client, options), inputs);
        loader
            .metadata()
            .forEach((name, value) -> inputs.metadata(name, Descriptions.inFull(value)));
      }
      metadata.forEach(inputs::metadata);
      long start = System.nanoTime();
      Transfer<NamedTensors> call;
      try (NamedTensors all = inputs.build()) {
        call = timeout == null ? client.call(method, all) : client.call(method, all, timeout);
      }
      try (NamedTensors outputs = Progress.await(call, "call", method, terminal)) {
        Totals totals = total(call, outputs, server, client, System.nanoTime() - start);
        if (file != null) {
          file.write(outputs);
        }
        if (transfer.json) {
          writeJson(outputs, totals);
        } else {
          writeText(outputs, totals);
        }
        return 0;
      }
    }
  }

  private Totals total(
      Transfer<?> call, NamedTensors outputs, Address server, TensorClient client, long nanos) {
    PathSummary path = new PathSummary(server, transfer);
    long bytes = 0;
    for (Receipt input : call.receipts().values()) {
      path.add(input.path(), input.copyReason());
      bytes +=
          input.descriptors().stream()
              .flatMap(part -> part.buffers().stream())
              .mapToLong(BufferHandle::byteSize)
              .sum();
    }
    for (String name : outputs.names()) {
      path.add(outputs, name);
      bytes += ReceivedFile.byteSize(outputs.parts(name));
    }
    return new Totals(path, bytes, client.counters().socketBytes(), nanos);
  }

  private void writeJson(NamedTensors outputs, Totals totals) throws IOException {
    JsonLines line = new JsonLines(terminal).object().text("method", method);
    line.text("path", totals.path.path()).unsigned("bytes", totals.bytes);
    line.unsigned("socket_bytes", totals.socketBytes).unsigned("nanoseconds", totals.nanos);
    totals.path.writeCopyReason(line);
    line.array("outputs");
    for (String name : outputs.names()) {
      long bytes = ReceivedFile.byteSize(outputs.parts(name));
      ListCommand.writeFields(line.object(), name, outputs.get(name).descriptor(), bytes);
      line.text("path", outputs.path(name).orElseThrow()).end();
    }
    line.end().object("metadata");
    for (Map.Entry<String, String> pair : outputs.metadata().entrySet()) {
      line.text(pair.getKey(), pair.getValue());
    }
    line.end().end();
  }

  private void writeText(NamedTensors outputs, Totals totals) throws IOException {
    for (String name : outputs.names()) {
      printRow("output", name + ": " + outputs.get(name).descriptor());
    }
    for (Map.Entry<String, String> pair : outputs.metadata().entrySet()) {
      printRow("metadata", pair.getKey() + ": " + pair.getValue());
    }
    printRow("path", totals.path.path() + totals.path.because());
    printRow("bytes", totals.bytes + " handed over, " + totals.socketBytes + " on the socket");
    printRow("time", String.format(Locale.ROOT, "%.1f ms, in a cold JVM", totals.nanos / 1e6));
  }

  private void printRow(String label, String value) throws IOException {
    terminal.printRow(LABEL_WIDTH, label, Text.escape(value));
  }
}
