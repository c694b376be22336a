package io.hurray4j.cli.device;

import io.hurray4j.cli.console.JsonLines;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.options.OpenDevices;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Device;
import io.hurray4j.runtime.DeviceUnavailableException;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "devices",
    description = "Lists the devices of each back end, or says why it has none.",
    footer = "%nExample: hurray4j devices --json")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class DevicesCommand implements Callable<Integer> {
  private static final int WIDTH = "classes".length() + 2;

  private final Terminal terminal;

  @Option(names = "--json", description = "Print one JSON object for each device.")
  boolean json;

  public DevicesCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException {
    try (OpenDevices available = OpenDevices.available(Allocator.global())) {
      for (DeviceTag tag : Device.tags()) {
        try {
          for (Device device : Device.all(tag)) {
            // The CPU's unified class is another device's managed memory.
            print(
                device,
                tag.equals(DeviceTag.CPU)
                    ? available.runtime().memoryClasses(tag)
                    : device.memoryClasses());
          }
        } catch (DeviceUnavailableException missing) {
          printMissing(tag, String.valueOf(missing.getMessage()));
        }
      }
    }
    return 0;
  }

  private void print(Device device, List<MemoryClass> memoryClasses) throws IOException {
    List<String> classes = memoryClasses.stream().map(Object::toString).toList();
    Terminal out = terminal;
    if (json) {
      JsonLines line =
          new JsonLines(out).object().text("device", device.tag()).bool("available", true);
      line.text("name", device.name()).value("classes", classes).number("index", device.index());
      line.unsigned("memory_bytes", device.memoryBytes());
      if (device.uuid().isPresent()) {
        line.text("uuid", device.uuid().get());
      }
      line.end();
      return;
    }
    out.printRow(WIDTH + 2, device.tag() + ":" + device.index(), Text.escape(device.name()));
    out.printRow(WIDTH, "  classes", String.join(", ", classes));
    out.printRow(WIDTH, "  memory", (device.memoryBytes() >> 20) + " MiB");
    if (device.uuid().isPresent()) {
      out.printRow(WIDTH, "  uuid", device.uuid().get().toString());
    }
  }

  private void printMissing(DeviceTag tag, String reason) throws IOException {
    Terminal out = terminal;
    if (json) {
      new JsonLines(out)
          .object()
          .text("device", tag)
          .bool("available", false)
          .value("classes", List.of())
          .text("reason", reason)
          .end();
    } else {
      out.printRow(
          WIDTH + 2, tag.toString(), out.paint(Terminal.Colour.DOUBTFUL, Text.escape(reason)));
    }
  }
}
