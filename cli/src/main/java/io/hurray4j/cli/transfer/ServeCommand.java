package io.hurray4j.cli.transfer;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.files.Input;
import io.hurray4j.cli.options.ConnectionOptions;
import io.hurray4j.cli.options.Converters;
import io.hurray4j.cli.options.OpenDevices;
import io.hurray4j.cli.options.PlacementOptions;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.Allocator;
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
    footer = "%nExample: hurray4j serve --listen unix:/tmp/tensors model.safetensors")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class ServeCommand implements Callable<Integer> {
  static final String LISTENING = "listening on ";

  private final Terminal terminal;

  @Parameters(paramLabel = "FILE", description = "A Hurray stream or file, .npy or .safetensors.")
  List<String> files = new ArrayList<>();

  @Option(
      names = "--listen",
      required = true,
      paramLabel = "ADDR",
      description = "unix:PATH, tcp://HOST:PORT or tls://HOST:PORT. Port 0 takes any free one.")
  String listen;

  @Option(names = "--insecure", description = "Allow tcp:// on an address other than loopback.")
  boolean insecure;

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
    try (OpenDevices devices = new OpenDevices(Allocator.host("files", limit));
        TensorStore store = TensorStore.create(limit)) {
      // A driver costs memory, on the host and on its GPU, so only those that are asked for load.
      placement.open(devices, "tensors");
      SharedMemoryChoice segments = new SharedMemoryChoice(address instanceof Address.Unix, limit);
      Map<String, String> origins = new HashMap<>();
      for (String file : files) {
        try {
          Input.read(file, terminal, input -> load(input, file, devices, segments, store, origins));
        } catch (NoRoomException e) {
          throw ConnectionOptions.noRoom(file, e);
        }
      }
      TransportOptions options =
          connection
              .on(
                  devices
                      .runtime()
                      .withHostAllocator(Allocator.host("server", limit - store.byteSize())))
              .withInsecure(insecure);
      if (maxConnectionBytes != null && maxConnectionBytes.bytes() >= 0) {
        options = options.withMaxConnectionBytes(maxConnectionBytes.bytes());
      }
      return serve(address, options, store);
    }
  }

  private TensorStore load(
      Input input,
      String file,
      OpenDevices devices,
      SharedMemoryChoice segments,
      TensorStore store,
      Map<String, String> origins)
      throws IOException {
    TensorLoader loader = TensorLoader.open(input, input.baseName(), placement, devices);
    while (true) {
      try (TensorLoader.Group group =
          loader.next(size -> segments.choose(devices.runtime(), size))) {
        if (group == null) {
          return store;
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

  private int serve(Address address, TransportOptions options, TensorStore store)
      throws IOException, InterruptedException {
    try (TensorServer server = TensorServer.listen(address, options, store)) {
      Runtime.getRuntime()
          .addShutdownHook(new Thread(server::close)); // It removes the socket's files.
      terminal.println(LISTENING + server.address());
      terminal.out().flush();
      Thread.currentThread().join();
      return 0;
    }
  }
}
