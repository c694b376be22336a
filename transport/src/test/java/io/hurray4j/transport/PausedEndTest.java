package io.hurray4j.transport;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.codec.Rule;
import io.netty.channel.EventLoopGroup;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An end whose event loop stands still, as under SIGSTOP or while a method holds Python's GIL. */
class PausedEndTest {
  private static final Duration STALL_TIMEOUT = Duration.ofMillis(800);

  @RegisterExtension final Fixture fixture = new Fixture();
  private final EventLoopGroup serverLoop = loop();
  private final EventLoopGroup clientLoop = loop();
  private final BlockingQueue<Call> held = new LinkedBlockingQueue<>();
  private TensorClient client;

  private EventLoopGroup loop() {
    EventLoopGroup loop = Fixture.loops(false, 1);
    fixture.closeLater(() -> loop.shutdownGracefully(0, 5, SECONDS).sync());
    return loop;
  }

  @BeforeEach
  void connect() throws Exception {
    TensorService service =
        TensorService.builder()
            .asyncMethod("quick", call -> call.respond(NamedTensors.of()))
            .asyncMethod("held", held::add)
            .build();
    TensorServer server =
        fixture.closeLater(
            TensorServer.listen(
                Fixture.LOOPBACK, fixture.serverOptions.withEventLoops(serverLoop), service));
    client =
        fixture.connect(
            server,
            fixture.clientOptions.withEventLoops(clientLoop).withStallTimeout(STALL_TIMEOUT));
  }

  /** Blocks a loop until the result is completed. */
  private CompletableFuture<Void> pause(EventLoopGroup loop) {
    CompletableFuture<Void> paused = new CompletableFuture<>();
    CompletableFuture<Void> resume = new CompletableFuture<>();
    fixture.closeLater(() -> resume.complete(null));
    loop.execute(
        () -> {
          paused.complete(null);
          resume.join();
        });
    paused.join();
    return resume;
  }

  // The large input fills the socket, so the server is seen to stop reading too.
  @ParameterizedTest
  @ValueSource(ints = {1, 32 << 20})
  void aCallsOwnTimeoutGovernsWhileOthersGiveUp(int inputBytes) throws Exception {
    CompletableFuture<Void> resume = pause(serverLoop);
    NamedTensors inputs =
        NamedTensors.of("x", fixture.tensor(fixture.clientMemory, new byte[inputBytes]));
    Transfer<NamedTensors> patient = client.call("quick", inputs, Duration.ofMinutes(10));
    for (int i = 0; i < 2; i++) {
      CompletableFuture<?> untimed =
          i == 0 ? client.call("quick", NamedTensors.of()) : client.ping();
      assertThat(Fixture.refusal(untimed).rule()).contains(Rule.CONNECTION_STALLED);
    }
    assertThat(patient).isNotDone();
    resume.complete(null);
    patient.get(20, SECONDS).close();
    client.ping().get(20, SECONDS);
  }

  @Test
  void aSilentServerIsGivenUpOnceNoCallHasTimeLeft() throws Exception {
    var unused = pause(serverLoop);
    Transfer<?> call = client.call("quick", NamedTensors.of(), STALL_TIMEOUT.plusMillis(300));
    client.whenClosed().get(20, SECONDS);
    assertThat(CallOutcome.of(call.exceptionNow())).isEqualTo(CallOutcome.DEADLINE_EXCEEDED);
  }

  @Test
  void aClientThatWasPausedDoesNotBlameItsServer() throws Exception {
    Transfer<NamedTensors> call = client.call("held", NamedTensors.of());
    Call running = held.take();
    CompletableFuture<Void> resume = pause(clientLoop);
    Thread.sleep(STALL_TIMEOUT.multipliedBy(2));
    resume.complete(null);
    client.ping().get(20, SECONDS);
    running.respond(NamedTensors.of());
    call.get(20, SECONDS).close();
  }
}
