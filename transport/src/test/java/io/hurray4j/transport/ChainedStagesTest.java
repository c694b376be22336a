package io.hurray4j.transport;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Tensor;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A call lasts while something waits for it, and its outputs always reach who closes them. */
class ChainedStagesTest {
  @RegisterExtension final Fixture fixture = new Fixture();
  @TempDir Path directory;
  private final BlockingQueue<Call> held = new LinkedBlockingQueue<>();
  private TensorClient client;

  @BeforeEach
  void connect() throws Exception {
    TensorService service =
        TensorService.builder()
            .asyncMethod("held", held::add)
            .asyncMethod("quick", ChainedStagesTest::answer)
            .build();
    client =
        fixture.connect(
            fixture.closeLater(
                TensorServer.listen(Fixture.socketIn(directory), fixture.serverOptions, service)));
  }

  private static void answer(Call call) {
    call.respond(
        NamedTensors.of(
            "y", Tensor.allocate(call.allocator(), ElementType.UINT8, Shape.of(1 << 16))));
  }

  private static int sizeOf(NamedTensors outputs) {
    try (outputs) {
      return outputs.size();
    }
  }

  private Transfer<NamedTensors> call(String method) {
    return client.call(method, NamedTensors.of());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "apply",
        "async",
        "twice",
        "handle",
        "recover",
        "compose",
        "two timers",
        "branches"
      })
  void aTimeoutOnTheLastStageCancelsTheCall(String chain) throws Exception {
    CompletableFuture<?> last =
        switch (chain) {
          case "apply" -> call("held").thenApply(ChainedStagesTest::sizeOf);
          case "async" -> call("held").thenAcceptAsync(NamedTensors::close);
          case "twice" -> call("held").whenComplete((a, b) -> {}).thenAccept(NamedTensors::close);
          case "handle" -> call("held").handle((outputs, failure) -> outputs);
          case "recover" -> call("held").exceptionally(failure -> null);
          case "compose" ->
              call("quick").thenAccept(NamedTensors::close).thenCompose(done -> call("held"));
          case "two timers" -> call("held").orTimeout(5, MINUTES).thenAccept(NamedTensors::close);
          default -> {
            Transfer<NamedTensors> call = call("held");
            CompletableFuture<?> other = call.thenRun(() -> {});
            CompletableFuture<?> closing = call.thenAccept(NamedTensors::close);
            other.cancel(false);
            yield closing;
          }
        };
    Call call = held.take();
    try {
      assertThatThrownBy(last.orTimeout(1, MILLISECONDS)::join)
          .hasCauseInstanceOf(TimeoutException.class);
      call.whenCancelled().get(10, SECONDS);
    } finally {
      call.fail("over");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"stage", "allOf", "copy", "thread"})
  @SuppressWarnings("FutureReturnValueIgnored") // The stages are there only to wait.
  void aCallGoesOnWhileAnythingElseWaits(String waiter) throws Exception {
    Transfer<NamedTensors> call = call("held");
    switch (waiter) {
      case "stage" -> call.thenRun(() -> {});
      case "allOf" -> CompletableFuture.allOf(call, new CompletableFuture<>());
      case "copy" -> call.copy().thenRun(() -> {}).cancel(false);
      default -> {
        Thread.ofPlatform().start(call::join);
        Fixture.await(() -> call.getNumberOfDependents() > 0);
      }
    }
    call.thenAccept(NamedTensors::close).cancel(false);
    answer(held.take());
    assertThat(call.join().size()).isOne();
    Fixture.await(() -> client.counters().liveLeases() == 0);
  }

  @Test
  void aFunctionThatWaitsForItsExecutorStillGetsTheOutputsAfterATimeout() throws Exception {
    BlockingQueue<Runnable> executor = new LinkedBlockingQueue<>();
    CompletableFuture<?> last = call("quick").thenAcceptAsync(NamedTensors::close, executor::add);
    Runnable function = executor.take();
    assertThatThrownBy(last.orTimeout(1, MILLISECONDS)::join)
        .hasCauseInstanceOf(TimeoutException.class);
    function.run();
    Fixture.await(() -> client.counters().liveLeases() == 0);
  }

  @Test
  void timeoutsThatRaceTheAnswersLeakNothing() throws Exception {
    Random random = new Random(17);
    AtomicInteger unclosed = new AtomicInteger();
    for (int i = 0; i < 1500; i++) {
      Transfer<NamedTensors> call = call("quick");
      call.thenApply(outputs -> unclosed.addAndGet(-sizeOf(outputs)))
          .completeOnTimeout(0, random.nextInt(300), MICROSECONDS)
          .join();
      unclosed.addAndGet(call.handle((outputs, failure) -> failure == null ? 1 : 0).join());
    }
    Fixture.await(() -> unclosed.get() == 0 && client.counters().liveLeases() == 0);
  }
}
