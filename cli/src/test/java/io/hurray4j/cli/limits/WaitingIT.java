package io.hurray4j.cli.limits;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** What takes a minute under the default timeouts. All of it starts first, and waits together. */
@EnabledOnOs(OS.LINUX)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class WaitingIT {
  private static final Duration LONGER_THAN_A_STALL = Duration.ofSeconds(62);

  private interface Script {
    void play(RawPeer client) throws IOException;
  }

  @AutoClose private final Scene scene = new Scene();
  private List<Child> abandoned;
  private Child patient;
  private Child server;
  private Child producer;

  @BeforeAll
  void startEverything() throws Exception {
    Path small = Files.write(scene.path("small"), new byte[16]);
    Path large = Files.write(scene.path("large"), new byte[32 << 20]);
    Path out = scene.path("out");
    String deaf = mockServer(ignored -> {});
    String mute =
        mockServer(
            client -> {
              while (true) {
                client.read();
              }
            });
    String stuck = mockServer(client -> client.send(new byte[] {RawPeer.PONG, 0, 0}));
    patient = scene.command("send", small, "--raw", "--to", mockServer(this::beSlow)).start();
    abandoned =
        List.of(
            scene.command("send", small, "--raw", "--to", mute).start(),
            scene.command("send", large, "--raw", "--to", deaf).start(),
            scene.command("fetch", "k", "--out", out, "--from", mute).start(),
            scene.command("fetch", "k", "--out", out, "--from", stuck).start());
    server = scene.serve("unix").listen();
    producer = scene.program(IdleProducer.class, scene.socket()).start();
  }

  /** Listens on loopback, answers each hello, and then follows {@code script}. */
  private String mockServer(Script script) throws IOException {
    ServerSocketChannel listener = scene.closeLater(ServerSocketChannel.open());
    listener.bind(new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0));
    Thread.startVirtualThread(() -> acceptAndPlay(listener, script));
    return "tcp://127.0.0.1:" + listener.socket().getLocalPort();
  }

  private void acceptAndPlay(ServerSocketChannel listener, Script script) {
    try {
      RawPeer client = scene.closeLater(RawPeer.of(listener.accept()));
      Thread.startVirtualThread(() -> acceptAndPlay(listener, script));
      client.send(RawPeer.hello(RawPeer.SERVER_HELLO, client.read().stream()));
      script.play(client);
    } catch (IOException closed) {
      // The client has given up, or the tests are over.
    }
  }

  private void beSlow(RawPeer client) throws IOException {
    int put = client.read().stream();
    Thread.startVirtualThread(
        () -> {
          try {
            Thread.sleep(LONGER_THAN_A_STALL);
            client.send(RawPeer.frame(RawPeer.PUT_ACK, put));
          } catch (IOException | InterruptedException gone) {
            // The test then fails on the client's exit code.
          }
        });
    while (true) {
      RawPeer.Header message = client.read();
      if (message.type() == RawPeer.PING) {
        client.send(RawPeer.frame(RawPeer.PONG, message.stream()));
      }
    }
  }

  @Test
  void sendAndFetchGiveUpOnAServerThatSaysHelloAndNoMore() throws Exception {
    for (Child command : abandoned) {
      assertThat(command.exits(1)).contains("CONNECTION_STALLED");
    }
    assertThat(scene.path("out")).doesNotExist();
  }

  @Test
  void sendWaitsForASlowServerThatAnswersPings() throws Exception {
    assertThat(patient.exits(0)).contains("16 bytes");
  }

  @Test
  void anIdleConnectionGivesItsPoolBackAtBothEnds() throws Exception {
    assertThat(Long.parseLong(producer.awaitLine("sent with "))).isGreaterThan(128 << 20);
    for (Child end : List.of(producer, server)) {
      long pid = end.process().pid();
      var unused = Scene.eventually(() -> IdleProducer.residentSharedBytes(pid) < 16 << 20);
      assertThat(IdleProducer.residentSharedBytes(pid)).isLessThan(16 << 20);
    }
    producer.proceed();
    producer.exits(0);
  }

  @Test
  void whatAFetchBringsAfterItsCallerGaveUpIsReleasedAndLoggedOnce() throws Exception {
    assertThat(scene.program(ImpatientFetcher.class, scene.path("f")).start().exits(0))
        .containsOnlyOnce("WARNING")
        .endsWith("released\n");
  }
}
