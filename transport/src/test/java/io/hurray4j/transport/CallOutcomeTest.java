package io.hurray4j.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A caller and the observers at both ends can tell how a call ended, and where its time went. */
class CallOutcomeTest {
  private static final NamedTensors NONE = NamedTensors.of();
  private static final CallTiming BATCHED =
      new CallTiming(Duration.ofMillis(3), Duration.ofMillis(7), 64);

  @RegisterExtension final Fixture fixture = new Fixture();
  private final BlockingQueue<CallEvent> made = new LinkedBlockingQueue<>();
  private final BlockingQueue<CallEvent> served = new LinkedBlockingQueue<>();
  private final BlockingQueue<Call> running = new LinkedBlockingQueue<>();
  private final Semaphore finish = new Semaphore(0);
  private final ThreadLocal<String> trace = new ThreadLocal<>();
  private TensorServer server;

  @BeforeEach
  void listen() throws IOException {
    server =
        listen(
            TensorService.builder()
                .method(
                    "trace", call -> NamedTensors.builder().metadata("seen", trace.get()).build())
                .method("invalid", call -> fail(new InvalidInputException("x has\nno rows")))
                .method(
                    "broken", call -> fail(new IOException("INVALID_INPUT: " + "é".repeat(9000))))
                .method(
                    "slow",
                    call -> {
                      running.add(call);
                      finish.acquire();
                      return NamedTensors.of();
                    })
                .asyncMethod(
                    "orphan",
                    call -> call.relayFailure(TransferException.of(Rule.NO_WORKER, "none")))
                .asyncMethod(
                    "batched",
                    call -> {
                      call.reportTiming(BATCHED);
                      call.respond(NamedTensors.of());
                    })
                .maxRunningCalls(1)
                .maxWaitingCalls(1)
                .callObserver(this::observeService));
  }

  @AfterEach
  void letMethodsFinish() {
    finish.release(10);
  }

  private CallObserver.Listener observeService(String method, Map<String, String> metadata) {
    return new CallObserver.Listener() {
      @Override
      public CallObserver.Scope enterMethod() {
        trace.set(metadata.get("traceparent"));
        return trace::remove;
      }

      @Override
      public void onEnd(CallEvent call) {
        served.add(call);
      }
    };
  }

  @Test
  void callThatCanHaveNoThreadIsBusyAndGivesItsPlaceBack() throws IOException {
    // A new thread asks its parent's inheritable values, so this one makes starting it fail.
    ThreadLocal<Boolean> hasNoThreads =
        new InheritableThreadLocal<>() {
          @Override
          protected Boolean childValue(Boolean none) {
            if (none) {
              throw new OutOfMemoryError("unable to create native thread");
            }
            return false;
          }
        };
    TensorService.Builder service =
        TensorService.builder()
            .method("echo", Call::inputs)
            .otherMethods(
                call -> {
                  hasNoThreads.set(call.method().equals("starve"));
                  call.respond(NONE);
                })
            .maxRunningCalls(1)
            .maxWaitingCalls(0);
    TensorClient client = fixture.connect(listen(service));
    client.call("starve", NONE).join().close();
    Throwable refused = client.call("echo", NONE).handle((outputs, failure) -> failure).join();
    client.call("feed", NONE).join().close();

    assertThat(CallOutcome.of(refused)).isEqualTo(CallOutcome.BUSY);
    client.call("echo", NONE).join().close();
  }

  private static NamedTensors fail(Exception failure) throws Exception {
    throw failure;
  }

  private TensorServer listen(TensorService.Builder service) throws IOException {
    return fixture.closeLater(
        TensorServer.listen(Fixture.LOOPBACK, fixture.serverOptions, service.build()));
  }

  private TensorClient connect(boolean throughProxy) throws IOException {
    TensorServer target = server;
    if (throughProxy) {
      TensorClient backend = fixture.connect(server);
      TensorService.AsyncMethod relay =
          call ->
              backend
                  .call(call.method(), call.inputs())
                  .thenAccept(call::respond)
                  .exceptionally(
                      failure -> {
                        call.relayFailure(failure);
                        return null;
                      });
      target = listen(TensorService.builder().otherMethods(relay));
    }
    return fixture.connect(
        target,
        fixture
            .clientOptions
            .withLimits(Limits.defaults().withMaxMessageBytes(Limits.MIN_MESSAGE_BYTES))
            .withCallObserver(
                (method, metadata) -> {
                  metadata.put("traceparent", "00-ab-cd-01");
                  return made::add;
                }));
  }

  private void assertEnds(CompletableFuture<?> call, CallOutcome outcome) {
    assertThat(CallOutcome.of(catchThrowable(call::join))).isEqualTo(outcome);
    assertThat(made.remove().outcome()).isEqualTo(outcome);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void eachFailureHasItsOwnOutcome(boolean throughProxy) throws Exception {
    TensorClient client = connect(throughProxy);
    Transfer<?> invalid = client.call("invalid", NONE);
    assertEnds(invalid, CallOutcome.INVALID_INPUT);
    assertThat(Fixture.refusal(invalid).text()).isEqualTo("INVALID_INPUT: x has\nno rows");
    assertThat(Fixture.refusal(invalid).errorCode()).isEqualTo(0xFA);
    assertThat(served.remove().outcome()).isEqualTo(CallOutcome.INVALID_INPUT);

    Transfer<?> broken = client.call("broken", NONE);
    assertEnds(broken, CallOutcome.METHOD_FAILED);
    assertThat(Fixture.refusal(broken).exceptionType()).contains("java.io.IOException");
    assertThat(served.remove().failure().orElseThrow())
        .hasCauseExactlyInstanceOf(IOException.class);

    assertEnds(client.call("orphan", NONE), CallOutcome.NO_WORKER);
    assertEnds(client.call("absent", NONE), CallOutcome.REFUSED);

    Transfer<?> first = client.call("slow", NONE);
    Transfer<?> second = client.call("slow", NONE);
    Transfer<?> third = client.call("slow", NONE);
    assertEnds(third, CallOutcome.BUSY);
    assertThat(Fixture.refusal(third).rule()).contains(Rule.LIMIT_EXCEEDED);
    first.cancel(false);
    assertEnds(first, CallOutcome.CANCELLED);
    client.abort();
    assertEnds(second, CallOutcome.DISCONNECTED);
    assertThat(second.neverSent()).isFalse();
    Transfer<?> late = client.call("slow", NONE);
    assertEnds(late, CallOutcome.DISCONNECTED);
    assertThat(late.neverSent()).isTrue();
  }

  @Test
  void bothEndsSeeADeadlineAndACallThatNeverRanHasNoTiming() throws Exception {
    TensorClient client = connect(false);
    var unused = client.call("slow", NONE);
    running.take();
    assertEnds(client.call("slow", NONE, Duration.ofMillis(500)), CallOutcome.DEADLINE_EXCEEDED);
    CallEvent atService = served.take();
    assertThat(atService.outcome()).isEqualTo(CallOutcome.DEADLINE_EXCEEDED);
    assertThat(atService.timing()).isEmpty();
  }

  @Test
  void bothEndsSeeTheTimeInTheQueueAndInTheMethod() throws Exception {
    TensorClient client = connect(false);
    Transfer<?> first = client.call("slow", NONE);
    Transfer<?> second = client.call("slow", NONE);
    running.take();
    client.ping().join();
    Duration pause = Duration.ofMillis(30);
    Thread.sleep(pause);
    finish.release(2);
    CompletableFuture.allOf(first, second).join();
    for (BlockingQueue<CallEvent> end : List.of(made, served)) {
      CallEvent ran = end.remove();
      CallTiming timing = ran.timing().orElseThrow();
      assertThat(ran.method()).isEqualTo("slow");
      assertThat(ran.outcome()).isEqualTo(CallOutcome.OK);
      assertThat(timing.methodTime()).isGreaterThan(pause);
      assertThat(timing.batchSize()).isOne();
      assertThat(end.remove().timing().orElseThrow().queueTime()).isGreaterThan(pause);
    }
    client.call("batched", NONE).join();
    assertThat(made.remove().timing()).contains(BATCHED);
    assertThat(served.remove().timing()).contains(BATCHED);
  }

  @Test
  void aTraceReachesTheMethodsThread() throws Exception {
    assertThat(connect(false).call("trace", NONE).join().metadata())
        .containsEntry("seen", "00-ab-cd-01");
  }

  @Test
  void anObserverThatThrowsDoesNotFailTheCall() throws Exception {
    CallObserver broken =
        (method, metadata) -> {
          throw new IllegalStateException("on purpose");
        };
    TensorClient client = fixture.connect(server, fixture.clientOptions.withCallObserver(broken));
    assertThat(client.call("batched", NONE).join().size()).isZero();
  }
}
