package io.hurray4j.cli.transfer;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.options.Converters;
import io.hurray4j.cli.options.OpenDevices;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.transport.TensorService;
import io.hurray4j.transport.TransportOptions;
import io.hurray4j.workers.WorkerPool;
import io.hurray4j.workers.WorkerPoolBuilder;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "workers",
    description = "Runs a pool of workers, and batches the calls that come to an address for them.",
    sortOptions = false,
    showEndOfOptionsDelimiterInUsageHelp = true,
    footer =
        "%nExample: hurray4j workers --listen unix:model.sock --count 2 --batch embed=64 --"
            + " python3 model.py")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class WorkersCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Parameters(
      arity = "1..*",
      paramLabel = "COMMAND",
      description = "A program that listens on the address in HURRAY4J_LISTEN.")
  List<String> command;

  @Option(names = "--count", paramLabel = "N", description = "How many workers. Default: 1.")
  int count = 1;

  @Option(
      names = "--batch",
      paramLabel = "METHOD=ROWS",
      description = "Join this method's calls into batches of up to so many rows.")
  List<String> batches = new ArrayList<>();

  @Option(
      names = "--max-delay",
      paramLabel = "MILLISECONDS",
      description = "How long a batch that is not full waits for more calls. Default: 0.")
  BigDecimal maxDelay = BigDecimal.ZERO;

  @Option(
      names = "--repeatable",
      paramLabel = "METHOD",
      description = "Repeat this method's call if its worker dies, as for a batched one.")
  List<String> repeatable = new ArrayList<>();

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      description = "The timeout of a call that gives none. Default: 120.")
  @Nullable Duration timeout;

  @Option(
      names = "--start-timeout",
      paramLabel = "SECONDS",
      description = "How long a worker may take to become ready. Default: 300.")
  @Nullable Duration startTimeout;

  @Option(
      names = "--max-waiting",
      paramLabel = "CALLS",
      description = "How many calls may wait before the next is too busy. Default: 4096.")
  @Nullable Integer maxWaiting;

  @Option(names = "--device", paramLabel = "D", description = "Pass this device's tensors too.")
  Converters.@Nullable Device device;

  @Mixin ListenOptions listen;

  public WorkersCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    var unused = listen.address(); // A mistake in it should not wait for a model to load.
    WorkerPoolBuilder builder = builder();
    Allocator memory = Allocator.host("workers", listen.connection.limitBytes());
    try (OpenDevices devices = new OpenDevices(memory);
        ServerLog log = new ServerLog(terminal, listen.verbose)) {
      if (device != null) {
        devices.open(DeviceTag.fromByte(device.tag()));
      }
      TransportOptions options = listen.on(devices.runtime());
      builder.options(
          TransportOptions.on(devices.runtime()).withPrivateTags(options.privateTags()));
      try (WorkerPool pool = start(builder)) {
        TensorService service = TensorService.builder().otherMethods(pool.asMethod()).build();
        listen.serve(terminal, log, options, service, pool::close);
      }
      return 0;
    }
  }

  private WorkerPoolBuilder builder() throws CommandException {
    WorkerPoolBuilder builder = WorkerPool.builder(command).minReady(1);
    set("--count", count, builder::count);
    for (String batch : batches) {
      if (!batch.matches(".+= *[0-9]{1,9} *")) {
        throw CommandException.usage(
            "--batch: " + Text.quote(batch) + " is not METHOD=ROWS, such as embed=64");
      }
      int at = batch.lastIndexOf('=');
      int rows = Integer.parseInt(batch.substring(at + 1).strip());
      set("--batch", batch.substring(0, at).strip(), method -> builder.batch(method, rows));
    }
    set("--max-delay", Duration.ofNanos((long) (maxDelay.doubleValue() * 1e6)), builder::maxDelay);
    set("--timeout", timeout, builder::timeout);
    set("--start-timeout", startTimeout, builder::startTimeout);
    set("--max-waiting", maxWaiting, builder::maxWaitingCalls);
    repeatable.forEach(builder::repeatable);
    return builder;
  }

  private static <T> void set(String option, @Nullable T value, Consumer<T> setter)
      throws CommandException {
    try {
      if (value != null) {
        setter.accept(value);
      }
    } catch (IllegalArgumentException outOfRange) {
      throw CommandException.usage(option + ": " + outOfRange.getMessage());
    }
  }

  private static WorkerPool start(WorkerPoolBuilder builder) throws CommandException {
    try {
      return builder.start();
    } catch (IOException failure) {
      // The lines after the first are the worker's standard error, which the log has shown.
      String message = String.valueOf(failure.getMessage());
      throw CommandException.invalid(message.split("\n", 2)[0], failure);
    }
  }
}
