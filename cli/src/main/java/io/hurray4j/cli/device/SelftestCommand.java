package io.hurray4j.cli.device;

import static java.util.Objects.requireNonNullElse;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.JsonLines;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.options.Converters;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.Device;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.contract.BackendContract;
import io.hurray4j.runtime.contract.BackendContract.Check;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "selftest",
    description = "Runs the back-end contract on each device of this machine.",
    footer = "%nExample: hurray4j selftest --device cpu")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class SelftestCommand implements Callable<Integer> {
  private static final int WIDTH = "opencl:0".length();

  private record Failed(String check, String message) {}

  private final Terminal terminal;

  @Option(
      names = "--device",
      paramLabel = "D",
      description = "Test only this kind, and fail if there is none.")
  Converters.@Nullable Device only;

  @Option(
      names = "--class",
      paramLabel = "C",
      description = "Test only this memory class, and fail if no device serves it.")
  Converters.@Nullable Memory onlyClass;

  @Option(names = "--json", description = "Print one JSON object for each device.")
  boolean json;

  public SelftestCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException {
    MemoryClass wanted = onlyClass == null ? null : MemoryClass.fromByte(onlyClass.tag());
    boolean passed = true;
    boolean served = false;
    for (DeviceTag tag : only == null ? Device.tags() : List.of(DeviceTag.fromByte(only.tag()))) {
      List<Device> devices = List.of();
      try {
        devices = Device.all(tag);
      } catch (DeviceUnavailableException missing) {
        if (only != null) {
          throw missing;
        }
        printSkipped(tag, String.valueOf(missing.getMessage()));
      }
      for (Device device : devices) {
        if (wanted == null || device.memoryClasses().contains(wanted)) {
          served = true;
          passed &=
              test(
                  device,
                  wanted == null
                      ? BackendContract.checks(device)
                      : BackendContract.checks(device, wanted));
        } else {
          printSkipped(tag, device.name() + " has no class " + wanted);
        }
      }
    }
    if (!served) {
      throw CommandException.invalid("no device that was tested serves class " + wanted);
    }
    return passed ? 0 : CommandException.INVALID;
  }

  private boolean test(Device device, List<Check> checks) throws IOException {
    List<Failed> failures = new ArrayList<>();
    for (Check check : checks) {
      try {
        check.run();
      } catch (AssertionError | RuntimeException e) {
        failures.add(new Failed(check.name(), requireNonNullElse(e.getMessage(), e.toString())));
        terminal.trace(e);
      }
    }
    print(device, checks.size() - failures.size(), failures);
    terminal.out().flush();
    return failures.isEmpty();
  }

  private void print(Device device, int passed, List<Failed> failures) throws IOException {
    Terminal out = terminal;
    if (json) {
      JsonLines line = counts(device.tag(), passed, failures.size(), 0);
      line.number("index", device.index()).text("name", device.name()).array("failures");
      for (Failed failed : failures) {
        line.object().text("check", failed.check).text("message", failed.message).end();
      }
      line.end().end();
      return;
    }
    String counts =
        out.paint(
            failures.isEmpty() ? Terminal.Colour.GOOD : Terminal.Colour.BAD,
            passed + " passed, " + failures.size() + " failed");
    out.printRow(
        WIDTH, device.tag() + ":" + device.index(), counts + " on " + Text.escape(device.name()));
    for (Failed failed : failures) {
      out.println("  " + failed.check + ": " + Text.escape(failed.message));
    }
  }

  // Which checks there are depends on the classes that a device serves, so a back end counts as
  // one.
  private void printSkipped(DeviceTag tag, String reason) throws IOException {
    Terminal out = terminal;
    if (json) {
      counts(tag, 0, 0, 1).text("reason", reason).end();
    } else {
      out.printRow(
          WIDTH,
          tag.toString(),
          out.paint(Terminal.Colour.DOUBTFUL, "skipped") + ": " + Text.escape(reason));
    }
  }

  private JsonLines counts(DeviceTag tag, int passed, int failed, int skipped) throws IOException {
    return new JsonLines(terminal)
        .object()
        .text("device", tag)
        .number("passed", passed)
        .number("failed", failed)
        .number("skipped", skipped);
  }
}
