package io.hurray4j.cli.gpucheck;

import static io.hurray4j.cli.gpucheck.Bench.require;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.workers.WorkerPool;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** The steps that time a whole job: serving a model to many callers, and loading a checkpoint. */
final class ModelSteps {
  private static final String MAIN = "io.hurray4j.cli.Main";
  private static final long CHECKPOINT_BYTES = 4L << 30;

  private final Bench bench;
  private final Settings settings;
  private final Python python;

  ModelSteps(Bench bench, Settings settings) {
    this.bench = bench;
    this.settings = settings;
    this.python = new Python(settings.python());
  }

  void timePool() throws IOException, InterruptedException, ExecutionException {
    if (!python.hasOrSkips("torch")) {
      return;
    }
    int rows = settings.quick() ? 4 : 64;
    int side = settings.quick() ? 32 : 224;
    List<String> worker = python.command("gpu_model", rows, side, settings.timingMillis());
    try (WorkerPool pool = WorkerPool.builder(worker).count(1).batch("classify", rows).start();
        NamedTensors alone = pool.call("time_alone", NamedTensors.of()).join()) {
      if (!alone.get("is_on_gpu").toBooleanArray()[0]) {
        System.out.println(Report.SKIPPED + "this PyTorch has no CUDA, so the step ran on the CPU");
      }
      System.out.println(Report.figure(Targets.ALONE, alone.get("micros").toDoubleArray()[0]));
      float[] image = new float[3 * side * side];
      Runnable call =
          () -> {
            Tensor x = Tensor.copyOf(pool.allocator(), image, Shape.of(1, 3, side, side));
            try (NamedTensors inputs = NamedTensors.of("x", x);
                NamedTensors outputs = pool.call("classify", inputs).join()) {
              require(outputs.get("logits").toFloatArray().length == 1000, "not one row came back");
            }
          };
      System.out.println(Report.figure(Targets.POOLED, microsPerCall(2 * rows, call)));
    }
  }

  /** Counts the calls that end in the later half of the run. */
  private double microsPerCall(int callers, Runnable call)
      throws InterruptedException, ExecutionException {
    long nanos = 2 * settings.timingMillis() * 1_000_000;
    long start = System.nanoTime() + nanos;
    Callable<Long> caller =
        () -> {
          long counted = 0;
          for (long elapsed = -1; elapsed < nanos; ) {
            call.run();
            elapsed = System.nanoTime() - start;
            counted += elapsed >= 0 ? 1 : 0;
          }
          return counted;
        };
    long calls = 0;
    try (ExecutorService threads = Executors.newCachedThreadPool()) {
      for (Future<Long> counted : threads.invokeAll(Collections.nCopies(callers, caller))) {
        calls += counted.get();
      }
    }
    return (System.nanoTime() - start) / 1e3 / calls;
  }

  /**
   * Start-up is left out by subtracting the time that {@code serve} takes for a tiny checkpoint.
   */
  void timeLoading() throws IOException {
    if (!python.hasOrSkips("torch", "safetensors")) {
      return;
    }
    Path large = settings.folder().resolve("large.safetensors");
    Path small = settings.folder().resolve("small.safetensors");
    python.run("gpu_loading", large, small, settings.bytes(CHECKPOINT_BYTES));
    long nanos = leastNanosToServe(large) - leastNanosToServe(small);
    System.out.println(
        nanos > 0
            ? Report.figure(Targets.LOADING, nanos / 1e3)
            : Report.SKIPPED + "start-up varies by more than loading takes");
  }

  private long leastNanosToServe(Path checkpoint) throws IOException {
    long least = Long.MAX_VALUE;
    Address address = settings.socket("store");
    Object[] arguments = {"serve", "--device", "cuda", "--listen", address, checkpoint};
    for (int run = settings.quick() ? 1 : 3; run > 0; run--) {
      long start = System.nanoTime();
      Peer server = new Peer(Peer.jvm().builder(MAIN, arguments));
      String line = server.nextLine();
      least = Math.min(least, System.nanoTime() - start);
      require(line.startsWith("listening"), "serve said " + line);
      try (TensorClient client = TensorClient.connect(address, bench.options);
          NamedTensors tensors = client.fetchAll("", DeviceTag.CUDA).join()) {
        tensors.names().forEach(key -> Bench.requireFilled(tensors.get(key), Long.parseLong(key)));
      }
      server.kill();
    }
    return least;
  }
}
