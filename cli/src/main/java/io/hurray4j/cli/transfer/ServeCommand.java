package io.hurray4j.cli.transfer;

import static java.util.Objects.requireNonNull;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.files.Input;
import io.hurray4j.cli.options.ConnectionOptions;
import io.hurray4j.cli.options.Converters;
import io.hurray4j.cli.options.OpenDevices;
import io.hurray4j.cli.options.PlacementOptions;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.TensorServer;
import io.hurray4j.transport.TensorStore;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "serve",
    description =
        "Serves the files' tensors by name, and what is put, from memory, until it is stopped.",
    sortOptions = false,
    footer = "%nExample: hurray4j serve --listen unix:tensors.sock model.safetensors")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class ServeCommand implements Callable<Integer> {
  static final String LISTENING = "listening on ";

  private final Terminal terminal;

  @Parameters(
      paramLabel = "FILE",
      description =
          "A Hurray stream or file, .npy, .safetensors, or a checkpoint's index or folder.")
  List<String> files = new ArrayList<>();

  @Option(
      names = "--listen",
      required = true,
      paramLabel = "ADDR",
      description = ConnectionOptions.ADDRESS + " Port 0 takes any free one.")
  String listen;

  @Option(names = "--insecure", description = "Allow tcp:// on an address other than loopback.")
  boolean insecure;

  @Option(names = "--verbose", description = "Log each transfer, and not only failures.")
  boolean verbose;

  @Option(
      names = "--max-connection-bytes",
      paramLabel = "N",
      description = "The most that one client may make it hold. Default: all of --max-bytes.")
  Converters.@Nullable Size maxConnectionBytes;

  @Mixin PlacementOptions placement;
  @Mixin ConnectionOptions connection;

  public ServeCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    Address address = connection.address(listen);
    if (address instanceof Address.Tls && connection.certificate == null) {
      throw CommandException.usage("a tls:// server needs --tls-cert and --tls-key");
    }
    long limit = connection.limitBytes();
    try (OpenDevices devices = new OpenDevices(Allocator.host("server", limit));
        TensorStore store = TensorStore.create(limit)) {
      // A driver costs memory, on the host and on its GPU, so only those that are asked for load.
      placement.open(devices, "tensors");
      // Local clients map the store's segments. Over a network, files share the memory of puts.
      Allocator memory =
          address instanceof Address.Unix ? store.allocator() : devices.runtime().hostAllocator();
      loadFiles(devices, memory, store);
      TransportOptions options = connection.on(devices.runtime()).withInsecure(insecure);
      if (maxConnectionBytes != null && maxConnectionBytes.bytes() >= 0) {
        options = options.withMaxConnectionBytes(maxConnectionBytes.bytes());
      }
      serve(address, options, store);
      return 0;
    }
  }

  private void loadFiles(OpenDevices devices, Allocator memory, TensorStore store)
      throws CommandException {
    Map<String, String> origins = new HashMap<>();
    for (String file : files) {
      try {
        Input.read(
            file,
            terminal,
            input -> {
              TensorLoader loader = TensorLoader.open(input, input.baseName(), placement, devices);
              load(loader, devices.runtime().withHostAllocator(memory), store, file, origins);
              return store;
            });
      } catch (NoRoomException e) {
        throw ConnectionOptions.noRoom(file, e);
      }
    }
  }

  /** Returns a runtime that allocates GPU memory where {@code store} keeps it with no copy. */
  private static DeviceRuntime onGpuOf(TensorStore store, DeviceRuntime runtime) {
    return runtime
        .context(DeviceTag.CUDA)
        .map(store::deviceContext)
        .map(runtime::with)
        .orElse(runtime);
  }

  private static void load(
      TensorLoader loader,
      DeviceRuntime runtime,
      TensorStore store,
      String file,
      Map<String, String> origins)
      throws IOException {
    while (true) {
      try (TensorLoader.Group group = loader.next(ignored -> onGpuOf(store, runtime))) {
        if (group == null) {
          return;
        }
        String earlier = origins.put(group.key(), file);
        if (earlier != null) {
          throw CommandException.invalid(
              earlier + " and " + file + " both have a tensor named " + Text.quote(group.key()));
        }
        store.put(group.key(), group.parts());
      }
    }
  }

  private void serve(Address address, TransportOptions options, TensorStore store)
      throws IOException, InterruptedException {
    try (ServerLog log = new ServerLog(terminal, verbose);
        TensorServer server = TensorServer.listen(address, options.withObserver(log), store)) {
      Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(server, log)));
      terminal.println(LISTENING + server.address());
      terminal.out().flush();
      if (address instanceof Address.Tcp) {
        terminal.warn(
            insecure
                ? "tcp:// admits anyone who can reach it; tls:// with --tls-ca does not"
                : "tcp:// on loopback admits every local user; unix:PATH admits only you");
      }
      server.whenClosed().get();
    } catch (ExecutionException died) {
      Throwable cause = requireNonNull(died.getCause());
      throw CommandException.invalid(String.valueOf(cause.getMessage()), cause);
    }
  }

  /** Lets transfers finish, removes the socket's files, and writes the last of the log. */
  private static void stop(TensorServer server, ServerLog log) {
    try (log) {
      server.close();
    }
  }
}
