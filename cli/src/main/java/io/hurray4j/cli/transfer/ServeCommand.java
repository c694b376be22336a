package io.hurray4j.cli.transfer;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.files.Input;
import io.hurray4j.cli.options.ConnectionOptions;
import io.hurray4j.cli.options.OpenDevices;
import io.hurray4j.cli.options.PlacementOptions;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.TensorService;
import io.hurray4j.transport.TensorStore;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "serve",
    description =
        "Serves the files' tensors by name, and what is put, from memory, until it is stopped.",
    sortOptions = false,
    footer = "%nExample: hurray4j serve --listen unix:tensors.sock model.safetensors")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class ServeCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Parameters(
      paramLabel = "FILE",
      description =
          "A Hurray stream or file, .npy, .safetensors, or a checkpoint's index or folder.")
  List<String> files = new ArrayList<>();

  @Mixin ListenOptions listen;
  @Mixin PlacementOptions placement;

  public ServeCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    Address address = listen.address();
    long limit = listen.connection.limitBytes();
    try (OpenDevices devices = new OpenDevices(Allocator.host("server", limit));
        TensorStore store = TensorStore.create(limit)) {
      // A driver costs memory, on the host and on its GPU, so only those that are asked for load.
      placement.open(devices, "tensors");
      // Local clients map the store's segments. Over a network, files share the memory of puts.
      Allocator memory =
          address instanceof Address.Unix ? store.allocator() : devices.runtime().hostAllocator();
      loadFiles(devices, memory, store);
      TensorService service = TensorService.builder().store(store).build();
      try (ServerLog log = new ServerLog(terminal, listen.verbose)) {
        listen.serve(terminal, log, listen.on(devices.runtime()), service, () -> {});
      }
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
              try (TensorLoader loader =
                  TensorLoader.open(input, input.baseName(), placement, devices, terminal)) {
                load(loader, devices.runtime().withHostAllocator(memory), store, file, origins);
              }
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
    loader.forEach(
        byteSize -> onGpuOf(store, runtime),
        group -> {
          String earlier = origins.put(group.key(), file);
          if (earlier != null) {
            throw CommandException.invalid(
                earlier + " and " + file + " both have a tensor named " + Text.quote(group.key()));
          }
          store.put(group.key(), group.parts());
        });
  }
}
