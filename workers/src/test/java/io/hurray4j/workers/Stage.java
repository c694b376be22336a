package io.hurray4j.workers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Counters;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Runs pools of {@code worker.py}, and steers it. It fails a test that leaves a process, a socket,
 * a lease or memory behind.
 */
final class Stage implements BeforeEachCallback, AfterEachCallback {
  static final int RAISE = -1;
  static final int INVALID = -2;
  static final int KILL = -3;
  static final int HOLD = -4;
  static final Logger LOG = Logger.getLogger("io.hurray4j.workers");
  private static final Path ROOT = Path.of(System.getProperty("project.root"));
  private static final String PYTHON = "/usr/bin/python3";
  private static Boolean hasNumpy;

  final Allocator host = Allocator.host("test", 1 << 30);
  final TransportOptions options = TransportOptions.on(DeviceRuntime.on(host));
  private final List<WorkerPool> pools = new ArrayList<>();
  Path folder;

  @Override
  public void beforeEach(ExtensionContext context) throws Exception {
    if (hasNumpy == null) {
      hasNumpy =
          new ProcessBuilder("sh", "-c", PYTHON + " -c 'import numpy'").start().waitFor() == 0;
    }
    assumeTrue(hasNumpy || System.getProperty("ci") != null, "found no " + PYTHON + " with NumPy");
    LOG.setUseParentHandlers(false);
    LOG.setLevel(Level.INFO);
    folder = Files.createTempDirectory("stage");
  }

  static WorkerPoolBuilder builder(Path folder) {
    return WorkerPool.builder(python("worker.py").command())
        .environment("PYTHONPATH", ROOT + "/python/src")
        .environment("STAGE", folder.toString())
        .batch("double", 8)
        .batch("echo", 8)
        .batch("short", 8);
  }

  static ProcessBuilder python(String script, String... arguments) {
    ProcessBuilder python =
        new ProcessBuilder(PYTHON, "-B", ROOT + "/workers/src/test/python/" + script);
    python.command().addAll(List.of(arguments));
    python.environment().put("PYTHONPATH", ROOT + "/python/src");
    return python.redirectErrorStream(true);
  }

  WorkerPoolBuilder builder() {
    return builder(folder).options(options);
  }

  WorkerPool start() throws IOException {
    return start(builder());
  }

  WorkerPool start(WorkerPoolBuilder builder) throws IOException {
    pools.add(builder.start());
    return pools.getLast();
  }

  void write(String name, String text) throws IOException {
    Files.move(
        Files.writeString(folder.resolve("next"), text),
        folder.resolve(name),
        StandardCopyOption.ATOMIC_MOVE);
  }

  /** Returns the process ids that workers have noted in a file. */
  List<Long> noted(String name) throws IOException {
    Path file = folder.resolve(name);
    return Files.exists(file)
        ? Files.readAllLines(file).stream().map(Long::valueOf).toList()
        : List.of();
  }

  /** Keeps one more worker busy until {@link #open} is called, so that calls have to wait. */
  CompletableFuture<NamedTensors> occupy(WorkerPool pool, String gate) throws Exception {
    int before = noted("at-" + gate).size();
    var call = pool.call("describe", NamedTensors.builder().metadata("gate", gate).build());
    await(() -> noted("at-" + gate).size() > before);
    return call;
  }

  void open(String gate) throws IOException {
    write(gate, "");
  }

  /** Makes calls while the only worker is busy, and then frees it. */
  <T> T queued(WorkerPool pool, Callable<T> calls) throws Exception {
    String gate = "gate-" + System.nanoTime();
    var unused = occupy(pool, gate);
    T made = calls.call();
    open(gate);
    return made;
  }

  static NamedTensors rows(Allocator allocator, int rows, int width, float value) {
    float[] values = new float[rows * width];
    Arrays.fill(values, value);
    return NamedTensors.of("x", Tensor.copyOf(allocator, values, Shape.of(rows, width)));
  }

  static CompletableFuture<NamedTensors> call(WorkerPool pool, String method, NamedTensors inputs) {
    try (inputs) {
      return pool.call(method, inputs);
    }
  }

  /** Has one row of 16 equal values doubled. */
  static CompletableFuture<NamedTensors> row(WorkerPool pool, float value) {
    return call(pool, "double", rows(pool.allocator(), 1, 16, value));
  }

  /** Checks that a call's value was doubled, and returns the size of its batch. */
  static long doubled(CompletableFuture<NamedTensors> call, float value) {
    try (NamedTensors outputs = call.join()) {
      assertThat(outputs.get("y").toFloatArray()).containsOnly(2 * value);
      return outputs.get("batch").toLongArray()[0];
    }
  }

  static Map<String, String> describe(WorkerPool pool) {
    return pool.call("describe", NamedTensors.of()).join().metadata();
  }

  static Throwable failure(CompletableFuture<NamedTensors> call) {
    Throwable thrown = catchThrowable(() -> call.join().close());
    assertThat(thrown).as("the call's failure").isNotNull();
    return thrown.getCause();
  }

  static void await(Callable<Boolean> condition) throws Exception {
    long end = System.nanoTime() + 60_000_000_000L;
    while (!condition.call()) {
      assertThat(end - System.nanoTime()).as("the time left to wait").isPositive();
      Thread.sleep(2);
    }
  }

  /** Returns whether a process has ended. One that nobody has reaped yet has. */
  static boolean hasEnded(long pid) {
    try {
      return Files.readString(Path.of("/proc/" + pid + "/stat")).matches("(?s).*\\) Z .*");
    } catch (IOException gone) {
      return true;
    }
  }

  static void signal(String name, long pid) throws Exception {
    new ProcessBuilder("sh", "-c", "kill -s " + name + " " + pid).start().waitFor();
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    if (folder == null) {
      return;
    }
    pools.forEach(WorkerPool::close);
    try (Stream<Path> files = Files.walk(folder)) {
      files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
    }
    if (context.getExecutionException().isEmpty()) {
      assertThat(ProcessHandle.current().children()).isEmpty();
      await(() -> pools.stream().allMatch(pool -> pool.allocator().reservedBytes() == 0));
      await(() -> Counters.ofProcess().liveLeases() == 0 && host.reservedBytes() == 0);
      host.close();
    }
  }
}
