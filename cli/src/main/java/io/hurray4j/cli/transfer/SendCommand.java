package io.hurray4j.cli.transfer;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.JsonLines;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.files.Input;
import io.hurray4j.cli.options.ConnectionOptions;
import io.hurray4j.cli.options.OpenDevices;
import io.hurray4j.cli.options.PlacementOptions;
import io.hurray4j.cli.options.TransferOptions;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "send",
    description =
        "Hands each tensor of FILE to a server or, without --to, to a second process, whose SHA-256"
            + " it compares with its own.",
    sortOptions = false,
    footer = "%nExample: hurray4j send README.md --raw")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class SendCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Parameters(
      paramLabel = "FILE",
      description =
          "A Hurray stream or file, .npy, .safetensors, or a checkpoint's index or folder; or - for"
              + " standard input.")
  String file;

  @Option(names = "--raw", description = "Take any file as one uint8 tensor.")
  boolean raw;

  @Option(names = "--to", paramLabel = "ADDR", description = ConnectionOptions.ADDRESS)
  @Nullable String to;

  @Option(
      names = "--atomic",
      description = "Replace all the keys at once, or none. A checkpoint is always sent so.")
  boolean atomic;

  @Option(
      names = "--replace",
      paramLabel = "PREFIX",
      description = "As --atomic, and at the same moment delete the other keys that start so.")
  @Nullable String replace;

  @Option(
      names = "--key",
      paramLabel = "K",
      description = "The key of tensors that have no name. Default: the file's name.")
  @Nullable String key;

  @Spec CommandSpec spec;
  @Mixin PlacementOptions placement;

  @Mixin TransferOptions transfer;

  @Mixin ConnectionOptions connection;

  public SendCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException {
    Address server = to == null ? null : connection.address(to);
    if (server == null) {
      connection.checkTrust(null);
      if (atomic || replace != null) {
        throw CommandException.usage(
            (atomic ? "--atomic" : "--replace")
                + " replaces the keys of a server, so it needs --to");
      }
    }
    try (OpenDevices devices = new OpenDevices(Allocator.host("sender", connection.limitBytes()))) {
      SendReport report = Input.read(file, terminal, input -> send(input, server, devices));
      if (transfer.json) {
        report.writeJson(new JsonLines(terminal));
      } else {
        report.writeText(terminal);
      }
      return 0;
    } catch (NoRoomException e) {
      throw ConnectionOptions.noRoom(file, e);
    }
  }

  private SendReport send(Input input, @Nullable Address server, OpenDevices devices)
      throws IOException {
    String baseKey = key != null ? key : input.baseName();
    try (TensorLoader loader =
        raw
            ? TensorLoader.openRaw(input, baseKey, placement, devices, terminal)
            : TensorLoader.open(input, baseKey, placement, devices, terminal)) {
      return send(loader, server, devices, input.isCheckpoint() && !raw);
    }
  }

  private SendReport send(
      TensorLoader loader, @Nullable Address server, OpenDevices devices, boolean isCheckpoint)
      throws IOException {
    TransportOptions options = transfer.applyTo(connection.on(devices.runtime()));
    try (SendSession handoff =
        server == null
            ? SendSession.toNewProcess(
                spec.root().userObject().getClass().getName(), options, transfer, terminal)
            : SendSession.toServer(server, options, transfer, terminal)) {
      if (server != null && (atomic || replace != null || isCheckpoint)) {
        handoff.sendAtomically(loader, file, replace);
        return handoff.finish();
      }
      while (true) {
        try (TensorLoader.Group group = loader.next(handoff)) {
          if (group == null) {
            return handoff.finish();
          }
          handoff.send(group);
        }
      }
    }
  }
}
