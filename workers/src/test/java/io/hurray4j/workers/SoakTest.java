package io.hurray4j.workers;

import static io.hurray4j.workers.Stage.INVALID;
import static io.hurray4j.workers.Stage.KILL;
import static io.hurray4j.workers.Stage.RAISE;
import static io.hurray4j.workers.Stage.await;
import static io.hurray4j.workers.Stage.call;
import static io.hurray4j.workers.Stage.doubled;
import static io.hurray4j.workers.Stage.failure;
import static io.hurray4j.workers.Stage.row;
import static io.hurray4j.workers.Stage.rows;
import static io.hurray4j.workers.Stage.signal;
import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.CallOutcome;
import io.hurray4j.transport.Counters;
import io.hurray4j.transport.NamedTensors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Each caller gets exactly its own rows or its own error, whatever the others and the workers do.
 * {@code -Dsoak.calls} and {@code -Dsoak.seed} choose the run.
 */
class SoakTest {
  private static final long CALLS = Long.getLong("soak.calls", 20_000);
  private static final long SEED = Long.getLong("soak.seed", 1);
  private static final int CALLERS = 64;
  private static final int[] WIDTHS = {2, 16, 16, 16, 16, 16, 16, 35, 4096};
  // A call to a stopped worker waits this long, and the worker is then replaced.
  private static final Duration TIMEOUT = Duration.ofSeconds(4);

  @RegisterExtension final Stage stage = new Stage();
  private final Map<String, LongAdder> outcomes = new ConcurrentHashMap<>();

  @Test
  void callersShapesCancellationsAndErrorsNeverMix() throws Exception {
    WorkerPool pool = stage.start(stage.builder().count(2).batch("double", 64));
    run(pool, 6_000, false);
    assertThat(outcomes.keySet())
        .contains("OK", "METHOD_FAILED", "INVALID_INPUT", "CANCELLED", "DEADLINE_EXCEEDED");
    assertThat(pool.restartCount()).isZero();
  }

  @Test
  @Timeout(value = 1, unit = TimeUnit.HOURS)
  void norDoTheyWhileWorkersAreKilledStoppedAndRestarted() throws Exception {
    doubled(row(stage.start(), 1), 1); // The JVM opens files of its own for a first pool.
    long descriptors = openDescriptors();
    WorkerPool pool =
        stage.start(
            stage
                .builder()
                .count(2)
                .batch("double", 64)
                .startTimeout(Duration.ofSeconds(30))
                .overrunTimeout(Duration.ofMillis(500)));
    long start = System.nanoTime();
    run(pool, CALLS, true);
    System.out.printf(
        "seed %d, %d s, %d restarts: %s%n",
        SEED,
        (System.nanoTime() - start) / 1_000_000_000,
        pool.restartCount(),
        new TreeMap<>(outcomes));
    assertThat(outcomes.get("OK").sum()).isGreaterThan(CALLS * 9 / 10);
    await(() -> pool.allocator().liveCount() == 0 && Counters.ofProcess().liveLeases() == 0);
    pool.close();
    assertThat(stage.noted("loads")).hasSizeGreaterThan(4);
    assertThat(stage.noted("loads").stream().skip(1)).allMatch(Stage::hasEnded);
    assertThat(Files.readAllLines(stage.folder.resolve("sockets")).stream().skip(1))
        .noneMatch(folder -> Files.exists(Path.of(folder)));
    await(() -> openDescriptors() <= descriptors);
  }

  private static long openDescriptors() throws IOException {
    try (Stream<Path> open = Files.list(Path.of("/proc/self/fd"))) {
      return open.count();
    }
  }

  private void run(WorkerPool pool, long calls, boolean faults) throws Exception {
    AtomicLong next = new AtomicLong();
    long faultEvery = Math.max(4_000, calls / 40);
    ExecutorService threads = Executors.newFixedThreadPool(CALLERS);
    try {
      List<Future<?>> callers = new ArrayList<>();
      for (int i = 0; i < CALLERS; i++) {
        callers.add(
            threads.submit(
                () -> {
                  for (long id = next.incrementAndGet(); id <= calls; id = next.incrementAndGet()) {
                    int fault = faults && id % faultEvery == 0 ? (int) (id / faultEvery % 4) : -1;
                    disturb(pool, fault);
                    check(pool, id, fault == 0, faults);
                  }
                  return null;
                }));
      }
      for (Future<?> caller : callers) {
        caller.get();
      }
    } finally {
      threads.shutdownNow();
    }
  }

  private void disturb(WorkerPool pool, int fault) throws Exception {
    if (fault == 1 || fault == 2) {
      List<Long> loads = stage.noted("loads");
      List<Long> children = ProcessHandle.current().children().map(ProcessHandle::pid).toList();
      for (long pid : loads.stream().skip(1).filter(children::contains).limit(1).toList()) {
        signal(fault == 1 ? "KILL" : "STOP", pid);
      }
    } else if (fault == 3) {
      try {
        pool.restart();
      } catch (IOException killedWhileLoading) {
        count("failed restarts");
      }
    }
  }

  /** Makes one call, all of which follows from the seed and its id, and checks what comes of it. */
  private void check(WorkerPool pool, long id, boolean kills, boolean faults) throws Exception {
    SplittableRandom random = new SplittableRandom(SEED << 32 | id);
    int rows = random.nextInt(1000) == 0 ? 70 : random.nextInt(4) == 0 ? random.nextInt(2, 5) : 1;
    int width = WIDTHS[random.nextInt(WIDTHS.length)];
    float[] values = new float[rows * width];
    for (int i = 0; i < values.length; i++) {
      values[i] = (id * 7 + i) % (1 << 23);
    }
    int chance = random.nextInt(faults ? 2000 : 100);
    int command = kills ? KILL : chance == 0 ? RAISE : chance == 1 ? INVALID : 0;
    if (command != 0) {
      values[random.nextInt(rows) * width] = command;
    }
    boolean cancels = !kills && random.nextInt(50) == 0;
    boolean hurries = !kills && random.nextInt(50) == 0;
    Duration timeout =
        hurries
            ? Duration.ofNanos(random.nextInt(2_000_000))
            : faults && !kills ? TIMEOUT : Duration.ofSeconds(30);
    CompletableFuture<NamedTensors> call;
    try (NamedTensors inputs =
        NamedTensors.of("x", Tensor.copyOf(pool.allocator(), values, Shape.of(rows, width)))) {
      call = pool.call("double", inputs, timeout);
    }
    if (cancels) {
      LockSupport.parkNanos(random.nextInt(2_000_000));
      call.cancel(false);
    }
    Throwable failure = call.handle((outputs, cause) -> cause).get(60, TimeUnit.SECONDS);
    CallOutcome outcome = CallOutcome.of(failure);
    boolean isItsOwn =
        switch (outcome) {
          case OK -> command == 0 && isDoubled(call.join(), values, Shape.of(rows, width));
          case METHOD_FAILED ->
              command == RAISE && failure.getMessage().contains(ends(values, width));
          case INVALID_INPUT -> command == INVALID;
          case CANCELLED -> cancels;
          case DEADLINE_EXCEEDED -> hurries || faults;
          case DISCONNECTED -> kills;
          default -> false;
        };
    if (!isItsOwn) {
      throw new AssertionError("call " + id + " of seed " + SEED + " ended " + outcome, failure);
    }
    count(outcome == CallOutcome.DEADLINE_EXCEEDED && !hurries ? "STALLED" : outcome.name());
  }

  private static boolean isDoubled(NamedTensors outputs, float[] values, Shape shape) {
    try (outputs) {
      float[] y = outputs.get("y").toFloatArray();
      for (int i = 0; i < y.length; i++) {
        y[i] /= 2;
      }
      return Arrays.equals(y, values) && outputs.get("y").descriptor().shape().equals(shape);
    }
  }

  /** Returns the last value of each row, as the worker's error lists them. */
  private static String ends(float[] values, int width) {
    return IntStream.rangeClosed(1, values.length / width)
        .mapToObj(row -> (long) values[row * width - 1] + ".0")
        .toList()
        .toString();
  }

  private void count(String outcome) {
    outcomes.computeIfAbsent(outcome, key -> new LongAdder()).increment();
  }
}
