package io.hurray4j.cli.gpucheck;

import static io.hurray4j.cli.gpucheck.Bench.require;
import static io.hurray4j.codec.DeviceTag.CUDA;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TensorServer;
import io.hurray4j.transport.TensorStore;
import io.hurray4j.transport.TransferPath;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The steps with Python. The package's own {@code _checks.gpu} is first a client of a store here,
 * and then a server that we call.
 */
final class PythonSteps {
  private static final String SERVING = "serving on ";

  private final Bench bench;
  private final Settings settings;
  private final Python interpreter;
  private final long size;
  private boolean isOnGpu;

  PythonSteps(Bench bench, Settings settings) {
    this.bench = bench;
    this.settings = settings;
    this.interpreter = new Python(settings.python());
    this.size = settings.bytes(Targets.COPY_BYTES);
  }

  /** Returns a client of the Python process, or null if there can be none, having said why. */
  private @Nullable TensorClient start(String part, String needed) throws IOException {
    if (!interpreter.hasOrSkips(needed)) {
      return null;
    }
    Address store = settings.socket("store");
    Address own = settings.socket("python");
    TensorServer.listen(store, bench.options, TensorStore.create(4 * size));
    long mostBytes = settings.bytes(Long.MAX_VALUE);
    Peer python =
        new Peer(
            new ProcessBuilder(
                interpreter.command("gpu", part, store, own, mostBytes, settings.timingMillis())));
    String line = python.nextLine();
    for (; !line.startsWith(SERVING); line = python.nextLine()) {
      System.out.println(line);
    }
    isOnGpu = line.equals(SERVING + "cuda");
    return TensorClient.connect(own, bench.options);
  }

  void withDriverAlone() throws IOException {
    TensorClient client = start("driver", "numpy");
    for (int value = 1; client != null && value <= 3; value++) {
      callAndCheck(client, "echo", value, value);
    }
  }

  /** With a PyTorch that has no CUDA, it all runs on the CPU, and the step counts as skipped. */
  void withTorch() throws IOException {
    TensorClient client = start("torch", "torch");
    if (client == null) {
      return;
    }
    for (int value = 1; isOnGpu && value <= 3; value++) {
      callAndCheck(client, "increment", value, value + 1);
      callAndCheck(client, "increment_late", value, value + 1);
    }
    Tensor input =
        isOnGpu
            ? Bench.filled(client.deviceContext(CUDA), size, 0)
            : Tensor.allocate(client.allocator(), ElementType.UINT8, Shape.of(size));
    try (NamedTensors inputs = NamedTensors.of("x", input)) {
      Runnable call = () -> client.call("increment", inputs).join().close();
      double slowest = 0;
      for (int run = 0; run < 3; run++) {
        slowest = Math.max(slowest, Bench.median(settings.timingMillis(), call));
      }
      System.out.println(Report.figure(Targets.CALL, slowest));
    }
    timeImages(client);
  }

  /** Runs the cases of one library. All need PyTorch, which makes and reads their tensors. */
  void withHabitsOf(String library) throws IOException {
    if (interpreter.hasOrSkips(library, "torch")) {
      interpreter.run("gpu_habits", library, settings.folder());
    }
  }

  /** Each call has another sum, so that a stale upload shows. */
  private void timeImages(TensorClient client) {
    int count = settings.quick() ? 4 : 32;
    float[] images = new float[count * 3 * 224 * 224];
    Runnable call =
        () -> {
          images[0] = (images[0] + 1) % 1000;
          images[images.length - 1] = images[0];
          Tensor x = Tensor.copyOf(client.allocator(), images, Shape.of(count, 3, 224, 224));
          try (NamedTensors inputs = NamedTensors.of("x", x);
              NamedTensors outputs = client.call("total", inputs).join()) {
            require(outputs.get("x").toFloatArray()[0] == 2 * images[0], "an upload was stale");
          }
        };
    System.out.println(Report.figure(Targets.IMAGES, Bench.median(settings.timingMillis(), call)));
  }

  private void callAndCheck(TensorClient client, String method, long sent, long wanted) {
    try (NamedTensors inputs =
            NamedTensors.of("x", Bench.filled(client.deviceContext(CUDA), size, sent));
        NamedTensors outputs = client.call(method, inputs).join()) {
      require(
          outputs.path("x").equals(Optional.of(TransferPath.CUDA_IPC)),
          "the answer of " + method + " was staged");
      Bench.requireFilled(outputs.get("x"), wanted);
    }
  }
}
