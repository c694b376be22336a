package io.hurray4j.workers;

import static io.hurray4j.workers.Stage.HOLD;
import static io.hurray4j.workers.Stage.await;
import static io.hurray4j.workers.Stage.call;
import static io.hurray4j.workers.Stage.describe;
import static io.hurray4j.workers.Stage.doubled;
import static io.hurray4j.workers.Stage.failure;
import static io.hurray4j.workers.Stage.hasEnded;
import static io.hurray4j.workers.Stage.row;
import static io.hurray4j.workers.Stage.rows;
import static io.hurray4j.workers.Stage.signal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.childjvm.ChildJvm;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.CallOutcome;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.StreamHandler;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SupervisionTest {
  @RegisterExtension final Stage stage = new Stage();

  private static Path socketFolder(Map<String, String> facts) {
    return Path.of(facts.get("HURRAY4J_LISTEN").substring("unix:".length())).getParent();
  }

  @Test
  void eachWorkerHasItsEnvironmentAPrivateSocketAndThePoolsMemory() throws Exception {
    WorkerPool pool =
        stage.start(stage.builder().count(2).environment("CUDA_VISIBLE_DEVICES", i -> "gpu" + i));
    assertThat(pool.readyWorkers()).isEqualTo(2);
    List<CompletableFuture<NamedTensors>> calls = new ArrayList<>();
    try (NamedTensors inputs =
        NamedTensors.builder()
            .add("x", Tensor.allocate(pool.allocator(), ElementType.UINT8, Shape.of(1 << 20)))
            .metadata("gate", "both")
            .build()) {
      calls.add(pool.call("describe", inputs));
      calls.add(pool.call("describe", inputs));
    }
    stage.open("both");
    List<Map<String, String>> workers = calls.stream().map(call -> call.join().metadata()).toList();
    assertThat(workers)
        .map(facts -> facts.get("CUDA_VISIBLE_DEVICES"))
        .containsOnly("gpu0", "gpu1");
    for (Map<String, String> facts : workers) {
      int threads = Math.max(1, Runtime.getRuntime().availableProcessors() / 2);
      assertThat(facts)
          .containsEntry("OMP_NUM_THREADS", "" + threads)
          .containsEntry("copied", "False");
      assertThat(Files.getPosixFilePermissions(socketFolder(facts)))
          .isEqualTo(PosixFilePermissions.fromString("rwx------"));
    }
    pool.close();
    assertThat(workers).map(SupervisionTest::socketFolder).noneMatch(Files::exists);
  }

  @Test
  void outputIsDrainedToTheLogAsTextAndTheUsersThreadsAreKept() throws Exception {
    List<String> lines = new CopyOnWriteArrayList<>();
    Handler handler =
        new StreamHandler() {
          @Override
          public void publish(LogRecord record) {
            lines.add(record.getMessage());
          }
        };
    Stage.LOG.addHandler(handler);
    try {
      WorkerPool pool = stage.start(stage.builder().environment("OMP_NUM_THREADS", "7"));
      assertThat(describe(pool)).containsEntry("OMP_NUM_THREADS", "7");
      pool.call("shout", NamedTensors.of()).join().close();
      await(() -> lines.stream().filter(line -> line.endsWith("\\u001b[2Jdone")).count() == 2);
      assertThat(lines).allMatch(line -> line.length() < 3000 && line.startsWith("worker 0"));
    } finally {
      Stage.LOG.removeHandler(handler);
    }
  }

  @Test
  void startFailsWithTheExitCodeAndTheTraceback() throws Exception {
    assertThatThrownBy(WorkerPool.builder("no-such-program")::start)
        .isInstanceOf(IOException.class)
        .hasMessageContainingAll("code 127", "no-such-program");
    assertThatThrownBy(stage.builder().directory(Path.of("/no/such"))::start)
        .hasMessageContaining("/no/such");
    stage.write("model", "broken");
    assertThatThrownBy(stage.builder().count(2)::start)
        .hasMessageContainingAll("code 1", "Traceback", "FileNotFoundError: no weights");
  }

  @Test
  void startUpHasADeadlineWhateverTheWorkerPrints() {
    WorkerPoolBuilder liar =
        WorkerPool.builder("sh", "-c", "echo listening; sleep 600")
            .startTimeout(Duration.ofMillis(200));
    assertThatThrownBy(liar::start).hasMessageContainingAll("200 ms", "HURRAY4J_LISTEN");
  }

  @Test
  void aCallThatMayHaveRunFailsAndOneThatWaitedGoesToTheNextWorker() throws Exception {
    WorkerPool pool = stage.start();
    var running = stage.occupy(pool, "never");
    var waiting = call(pool, "unbatched", rows(pool.allocator(), 1, 1, 4));
    signal("KILL", stage.noted("loads").getFirst());
    assertThat(failure(running))
        .hasMessageContaining("may have run")
        .extracting(CallOutcome::of)
        .isEqualTo(CallOutcome.DISCONNECTED);
    doubled(waiting, 4);
    assertThat(stage.noted("at-never")).hasSize(1);
    assertThat(pool.restartCount()).isOne();

    for (String name : List.of("KILL", "TERM")) {
      long idle = stage.noted("loads").getLast();
      long restarts = pool.restartCount();
      signal(name, idle);
      // A call that is sent before the pool has seen the end may have run, for all it can tell.
      await(() -> pool.readyWorkers() == 0 || pool.restartCount() > restarts);
      doubled(call(pool, "unbatched", rows(pool.allocator(), 1, 1, 5)), 5);
    }
  }

  @Test
  void aRepeatableCallSurvivesItsWorker() throws Exception {
    WorkerPool pool = stage.start(stage.builder().repeatable("describe"));
    var running = stage.occupy(pool, "later");
    signal("KILL", stage.noted("loads").getFirst());
    await(() -> stage.noted("at-later").size() == 2);
    stage.open("later");
    assertThat(running.join().metadata()).containsEntry("pid", "" + stage.noted("loads").get(1));
  }

  @Test
  void aWorkerThatHangsOrIsStoppedIsReplaced() throws Exception {
    WorkerPool pool = stage.start(stage.builder().overrunTimeout(Duration.ofMillis(100)));
    for (int value : new int[] {HOLD, 1}) {
      long pid = stage.noted("loads").getLast();
      if (value != HOLD) {
        signal("STOP", pid);
      }
      try (NamedTensors inputs = rows(pool.allocator(), 1, 1, value)) {
        assertThat(failure(pool.call("double", inputs, Duration.ofMillis(300))))
            .isInstanceOf(TimeoutException.class);
      }
      doubled(row(pool, 2), 2);
      assertThat(hasEnded(pid)).isTrue();
    }
  }

  @Test
  void aSilentWorkerIsKeptUntilItsCallsDeadline() throws Exception {
    TransportOptions impatient = stage.options.withStallTimeout(Duration.ofMillis(500));
    WorkerPool pool = stage.start(stage.builder().options(impatient));
    long pid = stage.noted("loads").getFirst();
    signal("STOP", pid);
    var call = call(pool, "unbatched", rows(pool.allocator(), 1, 1, 3));
    assertThatThrownBy(() -> call.get(1500, TimeUnit.MILLISECONDS))
        .isInstanceOf(TimeoutException.class);
    signal("CONT", pid);
    doubled(call, 3);
  }

  @Test
  void callsFailAtOnceWhileNoWorkerWillStartAndThePoolRecovers() throws Exception {
    WorkerPool pool = stage.start();
    stage.write("model", "broken");
    signal("KILL", stage.noted("loads").getFirst());
    await(() -> pool.readyWorkers() == 0);
    assertThat(CallOutcome.of(failure(row(pool, 1)))).isEqualTo(CallOutcome.NO_WORKER);
    assertThat(row(pool, 1)).isCompletedExceptionally();
    stage.write("model", "1");
    await(() -> pool.readyWorkers() == 1);
    doubled(row(pool, 1), 1);
  }

  @Test
  void aRollingRestartDropsNoCallAndABrokenModelReplacesNoWorker() throws Exception {
    WorkerPool pool = stage.start(stage.builder().count(2));
    stage.write("model", "broken");
    assertThatThrownBy(pool::restart).hasMessageContaining("no weights");
    doubled(row(pool, 1), 1);

    stage.write("model", "3");
    var held = stage.occupy(pool, "held");
    try (ExecutorService thread = Executors.newSingleThreadExecutor()) {
      Future<?> restart =
          thread.submit(
              () -> {
                pool.restart();
                return null;
              });
      while (!restart.isDone()) {
        try (NamedTensors outputs =
            call(pool, "unbatched", rows(pool.allocator(), 1, 1, 1)).join()) {
          assertThat(outputs.get("y").toFloatArray()[0]).isIn(2f, 6f);
        }
        assertThat(pool.readyWorkers()).isEqualTo(2);
        if (pool.restartCount() > 0) {
          stage.open("held");
        }
      }
      restart.get();
    }
    held.join();
    doubled(row(pool, 1), 3);
    assertThat(stage.noted("loads").subList(0, 2)).allMatch(Stage::hasEnded);
  }

  @Test
  void closingDrainsAndThenRefuses() throws Exception {
    WorkerPool pool = stage.start();
    var running = stage.occupy(pool, "last");
    var waiting = row(pool, 1);
    Thread closer = Thread.ofPlatform().start(pool::close);
    await(() -> closer.getState() == Thread.State.TIMED_WAITING);
    assertThat(failure(pool.call("describe", NamedTensors.of()))).hasMessageContaining("closed");
    stage.open("last");
    closer.join();
    running.join();
    doubled(waiting, 1);
    assertThat(pool.readyWorkers()).isZero();
    assertThatThrownBy(pool::restart).hasMessageContaining("closed");
  }

  @Test
  void closingEndsCallsThatOutlastItsTimeout() throws Exception {
    WorkerPool pool =
        stage.start(stage.builder().options(stage.options.withCloseTimeout(Duration.ofMillis(50))));
    var running = stage.occupy(pool, "never");
    var waiting = row(pool, 1);
    pool.close();
    assertThat(failure(running)).hasMessageContaining("closed");
    assertThat(failure(waiting)).hasMessageContaining("closed");
  }

  /** A JVM with a pool. */
  static final class Owner {
    public static void main(String[] folder) throws IOException {
      Stage.builder(Path.of(folder[0])).start().close();
    }
  }

  @Test
  void nothingOutlivesAJvmThatIsKilledWhileTheModelLoads() throws Exception {
    stage.write("model", "slow");
    Process owner =
        new ChildJvm()
            .shortLived()
            .flags("-Dproject.root=" + System.getProperty("project.root"))
            .builder(Owner.class.getName(), stage.folder)
            .start();
    await(() -> !stage.noted("at-loaded").isEmpty());
    List<Long> family = owner.descendants().map(ProcessHandle::pid).toList();
    assertThat(family).containsAll(stage.noted("loads")).containsAll(stage.noted("child"));
    Path sockets = Path.of(Files.readString(stage.folder.resolve("sockets")).strip());
    assertThat(sockets).isDirectory();
    owner.destroyForcibly().waitFor();
    await(() -> family.stream().allMatch(Stage::hasEnded));
    assertThat(sockets).doesNotExist();
  }
}
