package io.hurray4j.cli.limits;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.TensorClient;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code serve} with a small heap, and clients that ask too much of it. The others are served. */
@EnabledOnOs(OS.LINUX)
class CrowdedServerIT {
  private static final int CROWD = 150;
  private static final int LARGE = 16 << 20;

  @AutoClose private final Scene scene = new Scene();

  @ParameterizedTest
  @CsvSource({"unix, 96m, 8, 16, 20000", "tcp, 128m, 8, 0, 20000", "tcp, 32m, 4000, 16, 500"})
  void newKeysAreRefusedBeforeTheHeapIsFull(
      String scheme, String heap, int keyLength, int size, int least) throws Exception {
    Child server = scene.serve(scheme).heap(heap).listen();
    TensorClient client = scene.connect(server);
    String prefix = "k".repeat(keyLength);
    int stored = 0;
    Throwable refusal = null;
    while (refusal == null) {
      List<CompletableFuture<Receipt>> puts =
          IntStream.range(stored, stored + 200)
              .mapToObj(i -> Values.put(client, prefix + i, size, 0))
              .toList();
      try {
        for (CompletableFuture<Receipt> put : puts) {
          Values.get(put);
          stored++;
        }
      } catch (ExecutionException full) {
        refusal = full.getCause();
      }
    }
    assertThat(refusal).hasMessageContainingAll("NO_ROOM", "heap");
    assertThat(stored).isGreaterThanOrEqualTo(least);
    TensorClient other = scene.connect(server);
    Values.checkAll(other, Values.keys(prefix, stored - 500, stored), size, 0);
    Values.putAndCheck(other, prefix + 0, size);
    server.assertHealthy();
  }

  private List<RawPeer> crowd(Child server) throws Exception {
    List<RawPeer> crowd = new ArrayList<>();
    while (crowd.size() < CROWD) {
      crowd.add(RawPeer.connect(scene, server.address()).greet());
    }
    return crowd;
  }

  /** Has each of a crowd send {@code bytes} and read nothing, while another client works. */
  private void assertOthersAreServed(Child server, byte[] bytes) throws Exception {
    List<RawPeer> crowd = crowd(server);
    TensorClient client = scene.connect(server);
    List<Thread> senders = crowd.stream().map(peer -> peer.sendInBackground(bytes)).toList();
    // A sender that the server has stopped reading never ends.
    long deadline = System.nanoTime() + 2_000_000_000L;
    do {
      Values.putAndCheck(client, "small", 16);
    } while (senders.stream().anyMatch(Thread::isAlive) && System.nanoTime() < deadline);
    Values.putAndCheck(client, "large", LARGE);
    server.assertHealthy();
    for (RawPeer peer : crowd) {
      peer.close();
    }
    Values.putAndCheck(scene.connectOnceThereIsRoom(server), "after", LARGE);
    server.assertHealthy();
  }

  private static byte[] requests(String key, int count) {
    return RawPeer.join(
        IntStream.range(1, count + 1).mapToObj(i -> RawPeer.request(2 * i + 1, key)).toArray());
  }

  @ParameterizedTest
  @CsvSource({"tcp, epoll", "tls, epoll", "unix, nio"})
  void clientsThatDoNotReadALargeTensor(String scheme, String transport) throws Exception {
    Jvm serve = scene.serve(scheme, scene.file(0, 1, LARGE, 0)).on(transport);
    assertOthersAreServed(serve.heap("128m").listen(), requests("t0", 4));
  }

  @ParameterizedTest
  @ValueSource(strings = {"tcp", "tls"})
  void clientsThatDoNotReadManySmallTensors(String scheme) throws Exception {
    Jvm serve = scene.serve(scheme, scene.file(0, 1, 6000, 0));
    assertOthersAreServed(serve.heap("128m").listen(), requests("t0", 4000));
  }

  @Test
  void clientsThatDoNotReadTheirPongs() throws Exception {
    byte[] pings = RawPeer.repeat(RawPeer.frame(RawPeer.PING, 3), 100_000);
    assertOthersAreServed(scene.serve("unix").heap("128m").listen(), pings);
  }

  @Test
  void clientsThatStopNearTheEndOfALongMessage() throws Exception {
    int length = RawPeer.MESSAGE_BYTES - 64;
    byte[] start = RawPeer.join(RawPeer.PUT, 3, length, new byte[length - 1]);
    assertOthersAreServed(scene.serve("tcp").heap("128m").listen(), start);
  }

  @Test
  void clientsThatOpenManyPutsAndFinishNone() throws Exception {
    byte[] puts =
        RawPeer.join(
            IntStream.range(1, 1000)
                .mapToObj(i -> RawPeer.put(2 * i + 1, "k".repeat(500) + i, 64))
                .toArray());
    assertOthersAreServed(scene.serve("tcp").heap("128m").listen(), puts);
  }

  @ParameterizedTest
  @CsvSource({"1, 1, false", "8, 1, false", "1, 1, true", "1, 63, true"})
  void putsThatAreAnnouncedAsLargeAsTheServerAndNeverEndStarveNobody(
      int connections, int streams, boolean nearlyWhole) throws Exception {
    Child server = scene.serve("tcp", "--max-bytes=64MiB").listen();
    for (int i = 0; i < connections; i++) {
      RawPeer peer = RawPeer.connect(scene, server.address()).greet();
      announce(peer, streams, nearlyWhole);
      int answer = peer.ping();
      if (i == 0) {
        assertThat(answer).as("the first answer, which is no refusal").isEqualTo(RawPeer.PONG);
      }
    }
    TensorClient client = scene.connect(server);
    Values.putAndCheck(client, "small", 16);
    Values.putAndCheck(client, "large", LARGE);
  }

  private static void announce(RawPeer peer, int streams, boolean nearlyWhole) throws IOException {
    int size = (63 << 20) / streams;
    for (int i = 1; i <= streams; i++) {
      peer.send(RawPeer.put(2 * i + 1, "slow" + i, size));
      peer.fill(2 * i + 1, nearlyWhole ? size - 1 : 1);
    }
  }
}
