package io.hurray4j.cli.check;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.options.Converters;
import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.SyncMode;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "encode",
    description = "Prints the 16 bytes of a buffer handle as hex.",
    sortOptions = false,
    footer =
        "%nExample: hurray4j encode --size 4MiB --alignment 4096 --device cuda --class unified")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class EncodeCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Option(
      names = "--size",
      required = true,
      paramLabel = "N",
      description = "Bytes: 4096, 0x1000 or 4KiB.")
  Converters.Size size;

  @Option(
      names = "--alignment",
      required = true,
      paramLabel = "N",
      description = "A power of two; 64 or more unless the size is 0.")
  Converters.Size alignment;

  @Option(
      names = "--device",
      paramLabel = "D",
      defaultValue = "cpu",
      description = "A name or a number. Default: cpu.")
  Converters.Device device;

  @Option(
      names = "--sync",
      paramLabel = "S",
      defaultValue = "producer_synced",
      description = "Default: producer_synced.")
  Converters.Sync sync;

  @Option(
      names = "--class",
      paramLabel = "C",
      defaultValue = "standard",
      description = "Default: standard.")
  Converters.Memory memoryClass;

  public EncodeCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException {
    try {
      BufferHandle handle =
          BufferHandle.of(
              size.bytes(),
              alignment.bytes(),
              DeviceTag.fromByte(device.tag()),
              SyncMode.fromByte(sync.tag()),
              MemoryClass.fromByte(memoryClass.tag()));
      terminal.println(handle.toHex());
      return 0;
    } catch (FormatException e) {
      throw CommandException.brokenRule("", e);
    }
  }
}
