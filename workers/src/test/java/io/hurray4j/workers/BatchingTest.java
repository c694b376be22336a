package io.hurray4j.workers;

import static io.hurray4j.workers.Stage.HOLD;
import static io.hurray4j.workers.Stage.INVALID;
import static io.hurray4j.workers.Stage.KILL;
import static io.hurray4j.workers.Stage.RAISE;
import static io.hurray4j.workers.Stage.await;
import static io.hurray4j.workers.Stage.call;
import static io.hurray4j.workers.Stage.doubled;
import static io.hurray4j.workers.Stage.failure;
import static io.hurray4j.workers.Stage.row;
import static io.hurray4j.workers.Stage.rows;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import io.hurray4j.transport.CallEvent;
import io.hurray4j.transport.CallOutcome;
import io.hurray4j.transport.Counters;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TransferException;
import io.netty.util.concurrent.BlockingOperationException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.Assertions;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class BatchingTest {
  @RegisterExtension final Stage stage = new Stage();

  private static List<CompletableFuture<NamedTensors>> rowsOf(WorkerPool pool, int... values) {
    return IntStream.of(values).mapToObj(value -> row(pool, value)).toList();
  }

  @Test
  void aFreeWorkerTakesWhatIsWaitingInBatchesOfAtMostTheLimit() throws Exception {
    WorkerPool pool = stage.start();
    assertThat(doubled(row(pool, 1), 1)).isOne();
    var calls = stage.queued(pool, () -> rowsOf(pool, IntStream.range(0, 11).toArray()));
    for (int i = 0; i < 11; i++) {
      assertThat(doubled(calls.get(i), i)).isEqualTo(i < 8 ? 8 : 3);
    }
  }

  @Test
  void theWorkerRunsTheNextBatchWhileTheCallersOfTheLastAreAnswered() throws Exception {
    WorkerPool pool = stage.start();
    CompletableFuture<Void> answered = new CompletableFuture<>();
    var calls =
        stage.queued(
            pool,
            () -> {
              var made = rowsOf(pool, 1, 1, 1, 1, 1, 1, 1, 1, HOLD);
              var unused = made.getFirst().thenRun(answered::join);
              return made;
            });
    try {
      await(() -> !stage.noted("at-batch").isEmpty());
    } finally {
      answered.complete(null);
      stage.open("batch");
    }
    calls.subList(0, 8).forEach(call -> doubled(call, 1));
    doubled(calls.getLast(), HOLD);
  }

  @Test
  void aCallbackThatWaitsForAnotherCallIsRefusedAndThatCallGoesOn() throws Exception {
    WorkerPool pool = stage.start();
    var first = stage.occupy(pool, "first");
    var second = row(pool, 2);
    List<ThrowingCallable> waits =
        List.of(
            second::join,
            second::get,
            () -> second.get(1, TimeUnit.HOURS),
            () -> second.thenApply(outputs -> outputs).join());
    var thrown =
        first.thenApply(
            outputs -> {
              outputs.close();
              return waits.stream().map(Assertions::catchThrowable).toList();
            });
    stage.open("first");
    await(thrown::isDone);
    assertThat(thrown.join()).hasOnlyElementsOfType(BlockingOperationException.class);
    doubled(second, 2);
  }

  @Test
  void aDelayWaitsForAFullBatchAndHoldsUpNoOther() throws Exception {
    WorkerPool pool = stage.start(stage.builder().maxDelay(Duration.ofHours(1)));
    var odd = call(pool, "double", rows(pool.allocator(), 1, 3, 5));
    for (var call : rowsOf(pool, 1, 1, 1, 1, 1, 1, 1, 1)) {
      assertThat(doubled(call, 1)).isEqualTo(8);
    }
    assertThat(odd).isNotDone();
    pool.close();
    assertThat(doubled(odd, 5)).isOne();
  }

  @Test
  void aDelayCountsFromTheOldestCall() throws Exception {
    WorkerPool pool =
        stage.start(stage.builder().batch("double", 1 << 20).maxDelay(Duration.ofMillis(50)));
    List<CompletableFuture<NamedTensors>> calls = new ArrayList<>(rowsOf(pool, 1));
    await(() -> calls.add(row(pool, 1)) && calls.getFirst().isDone());
    calls.forEach(call -> doubled(call, 1));
  }

  @Test
  void callsThatDifferGoInDifferentBatchesInTheOrderOfTheirFirstCalls() throws Exception {
    WorkerPool pool = stage.start();
    Allocator memory = pool.allocator();
    List<Integer> order = new CopyOnWriteArrayList<>();
    List<CompletableFuture<Long>> sizes = new ArrayList<>();
    stage.queued(
        pool,
        () -> {
          for (int i = 0; i < 8; i++) {
            int kind = i % 4;
            Tensor tensor =
                kind == 1
                    ? Tensor.copyOf(memory, new int[2], Shape.of(1, 2))
                    : Tensor.allocate(memory, ElementType.FLOAT32, Shape.of(1, kind == 2 ? 3 : 2));
            sizes.add(
                call(pool, "echo", NamedTensors.of(kind == 3 ? "b" : "a", tensor))
                    .thenApply(
                        outputs -> {
                          try (outputs) {
                            order.add(kind);
                            return outputs.get("batch").toLongArray()[0];
                          }
                        }));
          }
          return null;
        });
    assertThat(sizes.stream().map(CompletableFuture::join)).containsOnly(2L);
    assertThat(order).containsExactly(0, 0, 1, 1, 2, 2, 3, 3);
  }

  @Test
  void textOfAnyLengthsBytesAndBooleansAreJoinedAndCutAgain() throws Exception {
    WorkerPool pool = stage.start();
    Allocator memory = pool.allocator();
    String[][] texts = {{"", "\0"}, {"日本語".repeat(999)}, {"😀", "a", "b"}};
    boolean[][] masks = {
      {true, false, true, true, true, false},
      {false, true, true},
      {true, true, true, false, false, false, true, false, true}
    };
    var calls =
        stage.queued(
            pool,
            () ->
                IntStream.range(0, 3)
                    .mapToObj(
                        i ->
                            call(
                                pool,
                                "echo",
                                NamedTensors.of(
                                    "text", Tensor.ofStrings(memory, texts[i]),
                                    "blob", Tensor.ofByteArrays(memory, blobs(texts[i].length)),
                                    "mask",
                                        Tensor.copyOf(
                                            memory, masks[i], Shape.of(texts[i].length, 3)))))
                    .toList());
    for (int i = 0; i < 3; i++) {
      try (NamedTensors outputs = calls.get(i).join()) {
        assertThat(outputs.get("text").toStrings()).isEqualTo(texts[i]);
        assertThat(outputs.get("blob").toByteArrays()).isDeepEqualTo(blobs(texts[i].length));
        assertThat(outputs.get("mask").toBooleanArray()).isEqualTo(masks[i]);
        assertThat(outputs.get("batch").toLongArray()).containsOnly(6);
      }
    }
  }

  private static byte[][] blobs(int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> new byte[] {-1, (byte) count, (byte) i})
        .toArray(byte[][]::new);
  }

  @Test
  void aCallThatIsTooLargeOrNotRowMajorGoesAlone() throws Exception {
    WorkerPool pool = stage.start();
    TensorDescriptor columns =
        TensorDescriptor.builder(ElementType.FLOAT32, Shape.of(2, 2))
            .layout(Layout.COLUMN_MAJOR)
            .build();
    var calls =
        stage.queued(
            pool,
            () ->
                List.of(
                    call(pool, "double", rows(pool.allocator(), 1, 2, 1)),
                    call(pool, "double", rows(pool.allocator(), 9, 2, 2)),
                    call(
                        pool,
                        "double",
                        NamedTensors.of(
                            "x",
                            Tensor.wrap(columns, List.of(Bytes.copyOf(new float[] {1, 3, 2, 4}))))),
                    call(pool, "double", rows(pool.allocator(), 1, 2, 3))));
    assertThat(doubled(calls.get(0), 1)).isEqualTo(2);
    assertThat(doubled(calls.get(1), 2)).isEqualTo(9);
    try (NamedTensors outputs = calls.get(2).join()) {
      assertThat(outputs.get("y").toFloatArray()).containsExactly(2, 4, 6, 8);
    }
    assertThat(doubled(calls.get(3), 3)).isEqualTo(2);
  }

  @Test
  void inputsWithNoRowsInCommonAreRefusedByName() throws Exception {
    WorkerPool pool = stage.start();
    Allocator memory = pool.allocator();
    byte[] lie = Arrays.copyOf("HRRYUTF8\7".getBytes(UTF_8), 24);
    Map.of(
            "'b' has 3 rows, and 'a' has 2",
            NamedTensors.of(
                "a",
                Tensor.ofStrings(memory, "", ""),
                "b",
                Tensor.copyOf(memory, new int[3], Shape.of(3))),
            "'k' has no first dimension",
            NamedTensors.of("k", Tensor.copyOf(memory, new int[1], Shape.of())),
            "'t': POINTERS_INVALID",
            NamedTensors.of(
                "t",
                Tensor.copyOf(memory, ElementType.UINT8, lie, Shape.of(1, 1, 1, 1, 1, 1, 1, 24))),
            "needs an input",
            NamedTensors.of())
        .forEach(
            (message, inputs) ->
                assertThat(failure(call(pool, "echo", inputs)))
                    .hasMessageContaining(message)
                    .extracting(CallOutcome::of)
                    .isEqualTo(CallOutcome.INVALID_INPUT));
  }

  @Test
  void anOutputWithOtherRowsFailsTheCalls() throws Exception {
    WorkerPool pool = stage.start();
    var calls =
        stage.queued(
            pool,
            () ->
                Stream.of(1, 2)
                    .map(count -> call(pool, "short", rows(pool.allocator(), count, 4, 1)))
                    .toList());
    for (var call : calls) {
      assertThat(failure(call)).hasMessageContaining("'y' of 'short' has 2 rows; the batch has 3");
    }
  }

  @Test
  void onlyTheCallsThatRaiseFailEachWithItsOwnError() throws Exception {
    WorkerPool pool = stage.start();
    var calls = stage.queued(pool, () -> rowsOf(pool, 0, 1, RAISE, 3, 4, INVALID, 6));
    IntStream.of(0, 1, 3, 4, 6).forEach(i -> doubled(calls.get(i), i));
    assertThat(failure(calls.get(2)))
        .hasMessageContaining("cannot double [-1.0]")
        .isInstanceOfSatisfying(
            TransferException.class, e -> assertThat(e.exceptionType()).contains("ValueError"));
    assertThat(CallOutcome.of(failure(calls.get(5)))).isEqualTo(CallOutcome.INVALID_INPUT);
    assertThat(pool.restartCount()).isZero();
  }

  @Test
  void onlyTheCallThatKillsItsWorkerFails() throws Exception {
    WorkerPool pool = stage.start();
    var calls = stage.queued(pool, () -> rowsOf(pool, 0, 1, KILL, 3, 4));
    IntStream.of(0, 1, 3, 4).forEach(i -> doubled(calls.get(i), i));
    assertThat(failure(calls.get(2))).hasMessageContaining("2 workers ended");
    assertThat(stage.noted("kills")).hasSize(3);
  }

  @Test
  void callersWhoLeaveBeforeOrDuringTheBatchLeaveTheOthersTheirRows() throws Exception {
    WorkerPool pool = stage.start();
    int wide = 8192; // Such rows are gathered while they wait, and must then move up.
    var busy = stage.occupy(pool, "busy");
    var calls =
        IntStream.of(1, 2, HOLD, 4, 5)
            .mapToObj(value -> call(pool, "double", rows(pool.allocator(), 1, wide, value)))
            .toList();
    assertThat(pool.allocator().liveCount()).as("the inputs and their batch").isEqualTo(6);
    calls.get(1).cancel(false);
    try (NamedTensors inputs = rows(pool.allocator(), 1, wide, 6)) {
      assertThat(failure(pool.call("double", inputs, Duration.ofMillis(20))))
          .isInstanceOf(TimeoutException.class);
    }
    await(() -> pool.waitingCalls() == 4);
    stage.open("busy");
    await(() -> busy.isDone() && !stage.noted("at-batch").isEmpty());
    calls.get(0).cancel(false);
    assertThat(
            failure(calls.get(3).thenApply(outputs -> outputs).orTimeout(1, TimeUnit.MILLISECONDS)))
        .isInstanceOf(TimeoutException.class);
    await(calls.get(3)::isDone);
    stage.open("batch");
    assertThat(doubled(calls.get(2), HOLD)).isEqualTo(4);
    assertThat(doubled(calls.get(4), 5)).isEqualTo(4);
    await(() -> pool.allocator().liveCount() == 0 && Counters.ofProcess().liveLeases() == 0);
  }

  @Test
  void rowsAreCutWithNoCopyAndOneCallersWriteOrHoldChangesNoOthers() throws Exception {
    WorkerPool pool = stage.start();
    int wide = 16384;
    var calls =
        stage.queued(
            pool,
            () ->
                IntStream.range(0, 3)
                    .mapToObj(i -> call(pool, "double", rows(pool.allocator(), 1, wide, i)))
                    .toList());
    try (NamedTensors kept = calls.get(0).join()) {
      Bytes second = calls.get(1).join().get("y").bytes(0);
      try (View mine = kept.get("y").bytes(0).read();
          View next = second.read()) {
        assertThat(next.segment().address() - mine.segment().address()).isEqualTo(4L * wide);
      }
      try (View view = second.write()) {
        view.segment().fill((byte) 7);
      }
      calls.get(1).join().close();
      doubled(calls.get(2), 2);
      for (int i = 0; i < 20; i++) {
        doubled(call(pool, "double", rows(pool.allocator(), 3, wide, 9)), 9);
      }
      assertThat(kept.get("y").toFloatArray()).containsOnly(0);
      assertThat(stage.host.reservedBytes()).isGreaterThanOrEqualTo(3 * 4L * wide);
    }
  }

  @Test
  void callsBatchOnlyWithEqualMetadataAndTracesAreLinked() throws Exception {
    WorkerPool pool = stage.start();
    String first = "00-" + "a".repeat(32) + "-" + "1".repeat(16) + "-00";
    String second = "00-" + "b".repeat(32) + "-" + "2".repeat(16) + "-01";
    List<Map<String, String>> given =
        List.of(
            Map.of("tenant", "a", "traceparent", first, "tracestate", "v=1"),
            Map.of("tenant", "b", "traceparent", first),
            Map.of("tenant", "a", "traceparent", second),
            Map.of());
    List<Map<String, String>> seen = new ArrayList<>();
    for (var call :
        stage.queued(pool, () -> given.stream().map(each -> echo(pool, each)).toList())) {
      try (NamedTensors outputs = call.join()) {
        seen.add(outputs.metadata());
      }
    }
    String batch = seen.get(0).get("saw.traceparent");
    assertThat(batch).matches("00-\\p{XDigit}{32}-\\p{XDigit}{16}-01").isNotEqualTo(second);
    assertThat(seen.get(0))
        .isEqualTo(seen.get(2))
        .containsEntry("saw.tenant", "a")
        .containsEntry("saw.tracelinks", first + " " + second)
        .containsEntry("tracelinks", batch);
    assertThat(seen.get(1)).isEqualTo(Map.of("saw.tenant", "b", "saw.traceparent", first));
    assertThat(seen.get(3)).isEmpty();
  }

  private static CompletableFuture<NamedTensors> echo(
      WorkerPool pool, Map<String, String> metadata) {
    NamedTensors.Builder inputs =
        NamedTensors.builder().add("t", Tensor.ofStrings(pool.allocator(), "a"));
    metadata.forEach(inputs::metadata);
    return call(pool, "echo", inputs.build());
  }

  @Test
  void theObserverSeesEachCallAndPastTheLimitsCallsAreTooBusy() throws Exception {
    List<CallEvent> events = new CopyOnWriteArrayList<>();
    WorkerPool pool =
        stage.start(
            stage
                .builder()
                .maxWaitingCalls(2)
                .maxWaitingBytes(1000)
                .callObserver((method, metadata) -> events::add));
    doubled(call(pool, "double", rows(pool.allocator(), 1, 1000, 1)), 1);
    var calls =
        stage.queued(
            pool,
            () -> {
              var large = call(pool, "double", rows(pool.allocator(), 1, 1000, 1));
              var small = rowsOf(pool, 0, 1, 2);
              assertThat(failure(large)).hasMessageContaining("the limit is 1000");
              assertThat(failure(small.get(2))).hasMessageContaining("2 calls are waiting");
              assertThat(pool.waitingCalls()).isEqualTo(2);
              return small;
            });
    doubled(calls.get(0), 0);
    doubled(calls.get(1), 1);
    assertThat(
            events.stream()
                .map(
                    e ->
                        e.method()
                            + " "
                            + e.outcome()
                            + " "
                            + e.timing().map(t -> t.batchSize()).orElse(0)))
        .containsExactly(
            "double OK 1",
            "double BUSY 0",
            "double BUSY 0",
            "describe OK 1",
            "double OK 2",
            "double OK 2");
    assertThat(events.getLast().timing().orElseThrow().queueTime()).isPositive();
    assertThat(events.getLast().timing().orElseThrow().methodTime()).isPositive();
  }
}
