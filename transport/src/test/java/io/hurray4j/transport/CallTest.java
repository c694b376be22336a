package io.hurray4j.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Tensor;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.BlockingOperationException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Calls over a Unix socket and TCP, with both ends in this process. */
@ParameterizedClass
@ValueSource(booleans = {true, false})
class CallTest {
  @RegisterExtension final Fixture fixture = new Fixture();
  @Parameter boolean unix;
  @TempDir Path directory;

  private final BlockingQueue<Call> held = new LinkedBlockingQueue<>();
  private final TensorService.Builder service =
      TensorService.builder().method("echo", Call::inputs).asyncMethod("hold", held::add);
  private TensorServer server;

  private TensorClient connect() throws IOException {
    Address address = unix ? Fixture.socketIn(directory) : Fixture.LOOPBACK;
    server =
        fixture.closeLater(TensorServer.listen(address, fixture.serverOptions, service.build()));
    return fixture.connect(server);
  }

  private NamedTensors named(Allocator allocator, String name, int... values) {
    return fixture.closeLater(
        NamedTensors.of(name, Tensor.copyOf(allocator, values, Shape.of(values.length))));
  }

  private NamedTensors outputsOf(Transfer<NamedTensors> call) {
    return fixture.closeLater(call.join());
  }

  @Test
  void namesMetadataAndCompositesCrossInOrderEachByItsOwnPath() throws IOException {
    TensorClient client = connect();
    NamedTensors inputs =
        NamedTensors.builder()
            .add("z", fixture.tensor(client.allocator(), Fixture.random(5000)))
            .add("\uD83D\uDE00", fixture.tensor(fixture.clientMemory, Fixture.random(3 << 20)))
            .add("", fixture.partition(client.allocator(), 1))
            .add("empty", fixture.tensor(client.allocator(), new byte[0]))
            .metadata("trace", "a\nb")
            .metadata("a", "")
            .build();
    Transfer<NamedTensors> call = client.call("echo", inputs);
    inputs.close();
    NamedTensors outputs = outputsOf(call);

    assertThat(outputs.names()).containsExactly("z", "\uD83D\uDE00", "", "empty");
    assertThat(outputs.metadata()).containsExactly(Map.entry("trace", "a\nb"), Map.entry("a", ""));
    assertThat(Fixture.contents(outputs.get("z").bytes(0))).isEqualTo(Fixture.random(5000));
    assertThat(
            Arrays.equals(
                Fixture.contents(outputs.get("\uD83D\uDE00").bytes(0)), Fixture.random(3 << 20)))
        .isTrue();
    assertThat(Fixture.contents(outputs.parts("").getLast().bytes(0))).containsExactly(1, 1, 2, 3);
    assertThat(call.receipts().get("z").path().copies()).isEqualTo(!unix);
    assertThat(call.receipts().get("\uD83D\uDE00").copyReason()).isPresent();
    assertThat(outputsOf(client.call("echo", NamedTensors.of())).size()).isZero();
  }

  @Test
  void sixteenThreadsOnOneClientEachGetTheirOwnAnswers() throws Exception {
    TensorClient client = connect();
    List<Callable<Void>> callers = new ArrayList<>();
    for (int thread = 0; thread < 16; thread++) {
      int own = thread;
      callers.add(
          () -> {
            for (int i = 0; i < 100; i++) {
              int[] values = {own, i};
              try (NamedTensors inputs =
                      NamedTensors.of("x", Tensor.copyOf(client.allocator(), values, Shape.of(2)));
                  NamedTensors outputs = client.call("echo", inputs).join()) {
                assertThat(outputs.get("x").toIntArray()).isEqualTo(values);
              }
            }
            return null;
          });
    }
    try (ExecutorService threads = Executors.newFixedThreadPool(callers.size())) {
      for (Future<Void> caller : threads.invokeAll(callers)) {
        caller.get();
      }
    }
  }

  @Test
  void answersComeInAnyOrderAndACallKnowsItsPeerAndItsDelivery() throws Exception {
    TensorClient client = connect();
    Transfer<NamedTensors> first = client.call("hold", NamedTensors.of(), Duration.ofMinutes(1));
    Call earlier = held.take();
    Transfer<NamedTensors> second = client.call("hold", NamedTensors.of());
    Call later = held.take();
    later.respond(named(later.allocator(), "y", 2));

    assertThat(outputsOf(second).get("y").toIntArray()).containsExactly(2);
    assertThat(later.whenDelivered().join()).isTrue();
    assertThat(first).isNotDone();
    assertThat(later.timeLeft()).isEmpty();
    assertThat(earlier.timeLeft().orElseThrow()).isBetween(Duration.ZERO, Duration.ofMinutes(1));
    assertThat(earlier.peer().user())
        .isEqualTo(Optional.of(System.getProperty("user.name")).filter(ignored -> unix));
    earlier.fail("not today");
    assertThat(Fixture.refusal(first)).hasMessage("METHOD_FAILED: not today");
  }

  @Test
  void aFailureNamesItsCauseAndCostsOnlyItsOwnCall() throws IOException {
    service
        .method("missing", call -> NamedTensors.of("y", call.inputs().get("pixels")))
        .method("null", ignored -> null)
        .method(
            "closed",
            call -> {
              call.inputs().close();
              return call.inputs();
            });
    TensorClient client = connect();
    NamedTensors inputs = named(client.allocator(), "x", 1);

    assertThat(Fixture.refusal(client.call("missing", inputs)))
        .hasMessage("METHOD_FAILED: no tensor is named 'pixels' in NamedTensors['x']");
    assertThat(Fixture.refusal(client.call("null", inputs))).hasMessageEndingWith("returned null");
    assertThat(Fixture.refusal(client.call("closed", inputs))).hasMessageEndingWith("are closed");
    assertThat(Fixture.refusal(client.call("ehco", inputs)))
        .hasMessageStartingWith("UNKNOWN_METHOD")
        .hasMessageContainingAll("ehco", "echo", "hold");
    assertThat(Fixture.refusal(client.call("echo", named(client.allocator(), "n".repeat(1025), 1))))
        .hasMessageEndingWith("has 1025 bytes; the limit is 1024");
    assertThat(Fixture.refusal(client.list("")).rule()).contains(Rule.OPERATION_UNSUPPORTED);
    assertThat(Fixture.refusal(client.put("k", inputs.get("x")))).hasMessageEndingWith("no puts");
    assertThat(outputsOf(client.call("echo", inputs)).get("x").toIntArray()).containsExactly(1);
  }

  @Test
  void tooManyTensorsAreRefusedAndADuplicateNameClosesThemAll() throws IOException {
    TensorClient client = connect();
    Tensor tensor = fixture.tensor(client.allocator(), new byte[1]);
    NamedTensors.Builder many = NamedTensors.builder();
    IntStream.range(0, 4097).forEach(i -> many.add("t" + i, tensor.share()));
    assertThat(Fixture.refusal(client.call("echo", fixture.closeLater(many.build()))))
        .hasMessage("LIMIT_EXCEEDED: there are 4097 tensors; the limit is 4096");

    Tensor second = tensor.share();
    assertThatThrownBy(() -> NamedTensors.of("x", tensor, "x", second))
        .hasMessageEndingWith("comes twice");
    assertThatIllegalStateException().isThrownBy(tensor::share);
    assertThatIllegalStateException().isThrownBy(second::share);
  }

  @Test
  void aMethodWhoseCallerHasGoneStillAllocatesAndAnswers() throws Exception {
    TensorClient client = connect();
    var unused = client.call("hold", named(client.allocator(), "x", 1));
    Call call = held.take();
    Allocator outputs = call.allocator();
    server.abort();
    call.whenCancelled().join();

    NamedTensors late = named(outputs, "y", 7);
    assertThat(late.get("y").toIntArray()).containsExactly(7);
    call.respond(late);
    assertThat(call.whenDelivered().join()).isFalse();
  }

  @Test
  void aLaterAnswerIsIgnoredThoughItHoldsTheClosedInputs() throws Exception {
    TensorClient client = connect();
    Transfer<NamedTensors> transfer = client.call("hold", named(client.allocator(), "x", 1));
    Call call = held.take();
    call.fail("the first answer");
    call.respond(call.inputs());
    assertThat(Fixture.refusal(transfer)).hasMessageContaining("the first answer");
  }

  @Test
  void cancellingTimingOutAndLeavingAllReachTheMethod() throws Exception {
    TensorClient client = connect();
    NamedTensors inputs = named(client.allocator(), "x", 1);
    List<Consumer<Transfer<?>>> ways =
        List.of(
            call -> call.cancel(false),
            call -> {
              var unused = call.orTimeout(1, TimeUnit.MILLISECONDS);
            },
            ignored -> client.abort());
    for (Consumer<Transfer<?>> giveUp : ways) {
      Transfer<NamedTensors> transfer = client.call("hold", inputs);
      Call call = held.take();
      giveUp.accept(transfer);
      call.whenCancelled().join();
      assertThat(call.isCancelled()).isTrue();
      assertThat(call.inputs().get("x").toIntArray()).containsExactly(1);
      call.respond(call.inputs());
      assertThat(call.whenDelivered().join()).isFalse();
    }
  }

  @Test
  void aDeadlineFailsTheCallAtBothEnds() throws Exception {
    Transfer<NamedTensors> transfer =
        connect().call("hold", NamedTensors.of(), Duration.ofSeconds(1));
    Call call = held.take();
    assertThatThrownBy(transfer::join).hasCauseInstanceOf(TimeoutException.class);
    call.whenCancelled().join();
  }

  @Test
  void blockingMethodsAreBoundedAndACancelledOneGivesUpItsPlace() throws Exception {
    Semaphore started = new Semaphore(0);
    Semaphore gate = new Semaphore(0);
    service
        .maxRunningCalls(1)
        .maxWaitingCalls(1)
        .method(
            "block",
            call -> {
              started.release();
              gate.acquire();
              return call.inputs();
            });
    TensorClient client = connect();
    NamedTensors inputs = named(client.allocator(), "x", 1);
    Transfer<NamedTensors> running = client.call("block", inputs);
    started.acquire();
    Transfer<NamedTensors> waiting = client.call("block", inputs);

    assertThat(Fixture.refusal(client.call("block", inputs)))
        .hasMessage("LIMIT_EXCEEDED: 1 calls are running and 1 wait, which is the limit");
    waiting.cancel(false);
    Transfer<NamedTensors> next = client.call("block", inputs);
    client.ping().join();
    gate.release(2);
    assertThat(List.of(outputsOf(running).size(), outputsOf(next).size())).containsOnly(1);
    assertThat(started.availablePermits()).as("the cancelled one never ran").isEqualTo(1);
  }

  @Test
  void aClosingServerAnswersTheCallsThatItHasBegun() throws Exception {
    TensorClient client = connect();
    Transfer<NamedTensors> transfer = client.call("hold", named(client.allocator(), "x", 1));
    Call call = held.take();
    Thread closing = Thread.ofPlatform().start(server::close);
    Fixture.await(
        () -> Fixture.refusal(client.list("")).rule().orElseThrow() == Rule.CONNECTION_CLOSING);
    call.respond(named(call.allocator(), "y", 2));

    assertThat(outputsOf(transfer).get("y").toIntArray()).containsExactly(2);
    closing.join();
  }

  @Test
  void clientsAndServersShareTheApplicationsEventLoops() throws Exception {
    EventLoopGroup loops = new OwnPipeline(fixture).loops;
    service.asyncMethod("where", call -> call.fail(Thread.currentThread().getName()));
    Address address = unix ? Fixture.socketIn(directory) : Fixture.LOOPBACK;
    TransportOptions options = fixture.serverOptions.withEventLoops(loops);
    try (TensorServer sharing = TensorServer.listen(address, options, service.build());
        TensorClient client = TensorClient.connect(sharing.address(), options)) {
      assertThat(Fixture.refusal(client.call("where", NamedTensors.of())))
          .hasMessageContaining("own-loop");
      Transfer<NamedTensors> call = client.call("echo", named(client.allocator(), "x", 1));
      outputsOf(call);
      assertThat(call.receipts().get("x").path().copies()).isEqualTo(!unix);
      assertThat(
              loops.submit(() -> TensorClient.connect(sharing.address(), options)).await().cause())
          .isInstanceOf(BlockingOperationException.class);
    }
    assertThat(loops.isShuttingDown()).isFalse();
  }

  @Test
  void aPipelineOfTheApplicationsOwnServesAndMakesCalls() throws Exception {
    OwnPipeline own = new OwnPipeline(fixture);
    TensorService built = service.build();
    Address address =
        own.listen(
            pipeline ->
                pipeline.addLast(
                    HurrayHandler.server(fixture.serverOptions, built),
                    OwnPipeline.taking(ignored -> {})));
    HurrayHandler handler = HurrayHandler.client(fixture.clientOptions);
    own.connect(address, handler);
    NamedTensors inputs = named(fixture.clientMemory, "x", 7);

    assertThat(outputsOf(handler.call("echo", inputs)).get("x").toIntArray()).containsExactly(7);
    assertThat(handler.put(OutgoingTensor.of("k", inputs.get("x"))).join()).isNotNull();
  }
}
