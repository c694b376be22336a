package io.hurray4j.workers;

import static io.hurray4j.workers.Stage.await;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.transport.NamedTensors;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** However a thread waits for a call, and whoever wakes it, it gets what a plain future gives. */
class CallFutureTest {
  enum Wait {
    JOIN,
    GET,
    TIMED_GET;

    NamedTensors on(CallFuture future) throws Exception {
      return switch (this) {
        case JOIN -> future.join();
        case GET -> future.get();
        case TIMED_GET -> future.get(1, DAYS);
      };
    }
  }

  private record Caller<T>(Thread thread, FutureTask<T> task) {
    T result() throws Exception {
      return task.get(60, SECONDS);
    }
  }

  private final CallFuture future = new CallFuture(() -> false);
  private final NamedTensors outputs = NamedTensors.of();

  /** Starts a thread, and waits until it has blocked or ended. */
  private static <T> Caller<T> blocked(Callable<T> waiting) throws Exception {
    FutureTask<T> task = new FutureTask<>(waiting);
    Thread thread = Thread.ofPlatform().daemon().start(task);
    await(() -> LockSupport.getBlocker(thread) != null || task.isDone());
    return new Caller<>(thread, task);
  }

  @ParameterizedTest
  @EnumSource
  void everyThreadThatWaitsForOneFutureIsWokenWithNoRelay(Wait wait) throws Exception {
    var first = blocked(() -> wait.on(future));
    var second = blocked(() -> wait.on(future));
    future.complete(outputs);
    assertThat(first.result()).isSameAs(outputs);
    assertThat(second.result()).isSameAs(outputs);
  }

  @ParameterizedTest
  @EnumSource
  void aFailureReachesAThreadInARelay(Wait wait) throws Exception {
    var caller = blocked(() -> wait.on(future));
    WakeupRelay relay = new WakeupRelay();
    IOException failure = new IOException();
    future.wakeBy(relay);
    future.completeExceptionally(failure);
    relay.start(1);
    assertThatThrownBy(caller::result).cause().cause().isSameAs(failure);
  }

  @ParameterizedTest
  @EnumSource
  void aBlockedThreadKeepsAnAbandonedStageFromCancellingTheCall(Wait wait) throws Exception {
    var caller = blocked(() -> wait.on(future));
    future.thenApply(NamedTensors::size).cancel(false);
    assertThat(future).isNotDone();
    future.complete(outputs);
    assertThat(caller.result()).isSameAs(outputs);
  }

  @Test
  void aThreadThatHasTimedOutNoLongerKeepsTheCall() {
    for (int i = 0; i < 2; i++) {
      assertThatThrownBy(() -> future.get(1, MILLISECONDS)).isInstanceOf(TimeoutException.class);
    }
    future.thenApply(NamedTensors::size).cancel(false);
    assertThat(future).isCancelled();
  }

  @Test
  void joinOutlastsAnInterruptAndKeepsIt() throws Exception {
    var caller = blocked(() -> List.of(future.join(), Thread.interrupted()));
    caller.thread.interrupt();
    future.complete(outputs);
    assertThat(caller.result()).containsExactly(outputs, true);
  }

  // Otherwise the caller would give up a result that only it can close.
  @ParameterizedTest
  @EnumSource(names = {"GET", "TIMED_GET"})
  void aResultThatIsThereOutranksAnInterruptBeforeTheThreadsTurn(Wait wait) throws Exception {
    var caller = blocked(() -> List.of(wait.on(future), Thread.interrupted()));
    future.wakeBy(new WakeupRelay());
    future.complete(outputs);
    caller.thread.interrupt();
    assertThat(caller.result()).containsExactly(outputs, true);
  }

  @Test
  void oneWakeUpReachesEveryThreadWhicheverOthersHaveLeft() throws Exception {
    for (int seed = 0; seed < 20; seed++) {
      Random random = new Random(seed);
      WakeupRelay relay = new WakeupRelay();
      List<Callable<?>> checks = new ArrayList<>();
      for (int i = 0; i < 12; i++) {
        checks.add(addCaller(relay, random, "seed " + seed));
      }
      relay.start(1);
      for (Callable<?> check : checks) {
        check.call();
      }
    }
  }

  /** Adds a thread that gets its result, is cancelled or is interrupted, and returns its check. */
  private static Callable<?> addCaller(WakeupRelay relay, Random random, String seed)
      throws Exception {
    CallFuture call = new CallFuture(() -> false);
    NamedTensors own = NamedTensors.of();
    Wait wait = Wait.values()[random.nextInt(3)];
    var caller = blocked(() -> wait.on(call));
    int fate = random.nextInt(4);
    if (fate == 0) {
      call.cancel(false);
    }
    call.wakeBy(relay);
    if (fate == 1 && wait != Wait.JOIN) {
      caller.thread.interrupt();
      assertThatThrownBy(caller::result).as(seed).hasCauseInstanceOf(InterruptedException.class);
      return () -> call.complete(own);
    }
    return call.complete(own)
        ? () -> assertThat(caller.result()).as(seed).isSameAs(own)
        : () ->
            assertThatThrownBy(caller::result)
                .as(seed)
                .hasCauseInstanceOf(CancellationException.class);
  }
}
