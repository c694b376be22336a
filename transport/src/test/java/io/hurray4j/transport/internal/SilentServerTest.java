package io.hurray4j.transport.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.codec.Rule;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.Fixture;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.Transfer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A client that awaits an answer tells a dead server from a slow one by pinging. */
class SilentServerTest {
  private static final Duration STALL_TIMEOUT = Duration.ofMillis(800);

  @RegisterExtension final Fixture fixture = new Fixture();
  private RawPeer server;
  private TensorClient client;

  @BeforeEach
  void connect() throws Exception {
    ServerSocketChannel listener =
        fixture.closeLater(
            ServerSocketChannel.open()
                .bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0)));
    Address address = new Address.Tcp("127.0.0.1", listener.socket().getLocalPort());
    FutureTask<TensorClient> connecting =
        new FutureTask<>(
            () ->
                TensorClient.connect(
                    address, fixture.clientOptions.withStallTimeout(STALL_TIMEOUT)));
    Thread.ofPlatform().start(connecting);
    server = fixture.closeLater(new RawPeer(listener.accept()));
    server.expect(1, 1);
    server.send(Frames.frame(2, 1, 1, 1 << 20, 0L, "0000 0000"));
    client = fixture.closeLater(connecting.get());
  }

  @ParameterizedTest
  @ValueSource(strings = {"fetch", "put", "ping"})
  void aServerThatSaysNothingIsGivenUp(String verb) {
    CompletableFuture<?> asked =
        switch (verb) {
          case "fetch" -> client.fetch("k");
          case "put" -> client.put("k", fixture.tensor(fixture.clientMemory, new byte[1]));
          default -> client.ping();
        };
    assertThat(Fixture.refusal(asked.orTimeout(20, TimeUnit.SECONDS)))
        .hasMessageStartingWith(
            "CONNECTION_STALLED: the server answered nothing for 800 ms, not even a ping")
        .hasMessageContaining("holds Python's GIL");
  }

  @Test
  void newRequestsDoNotKeepASilentServersConnectionAlive() throws Exception {
    Transfer<ReceivedTensor> first = client.fetch("k");
    for (int i = 0; i < 400 && !first.isDone(); i++) {
      var unused = client.fetch("k" + i);
      Thread.sleep(50);
    }
    assertThat(first).isDone();
    assertThat(Fixture.refusal(first).rule()).contains(Rule.CONNECTION_STALLED);
  }

  @Test
  @Timeout(20)
  void aSlowServerThatAnswersPingsIsWaitedFor() throws Exception {
    Transfer<ReceivedTensor> fetch = client.fetch("k");
    server.expect(3, 2);
    for (int i = 0; i < 6; i++) { // A ping comes after each quarter of the timeout.
      server.expect(0x0A, 1);
      server.send(Frames.frame(0x0B, 1));
    }
    server.send(Frames.reply(2, 1), Frames.data(2, 0, "07"), Frames.end(2));
    assertThat(Fixture.contents(fixture.closeLater(fetch.join()).tensor().bytes(0)))
        .containsExactly(7);
  }
}
