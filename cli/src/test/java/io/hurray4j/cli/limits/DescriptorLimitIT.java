package io.hurray4j.cli.limits;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.runtime.Allocator;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransferPath;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Servers and producers under {@code ulimit -n}. */
@EnabledOnOs(OS.LINUX)
class DescriptorLimitIT {
  private static final int SIZE = 64 << 10;
  private static final int NOBODY = 65534;

  @AutoClose private final Scene scene = new Scene();

  @Test
  void storedTensorsLeaveDescriptorsForConnections() throws Exception {
    Child server = scene.serve("unix").descriptors(1024).listen();
    for (int first : List.of(0, 500)) {
      Jvm send = scene.command("send", scene.file(first, 500, SIZE, 0), "--to", scene.socket());
      send.descriptors(1024).start().exits(0);
    }
    for (int i = 0; i < 100; i++) {
      TensorClient client = scene.connect(server);
      assertThat(Values.checkAll(client, Values.keys("t", 10 * i, 10 * i + 10), SIZE, 0))
          .containsOnly(TransferPath.SHARED_MEMORY);
    }
    server.assertHealthy();
  }

  @Test
  void aServerWithFewDescriptorsKeepsManyFilesAndDedicatedSegments() throws Exception {
    Child server = scene.serve("unix", scene.file(0, 600, SIZE, 0)).descriptors(128).listen();
    TensorClient producer = scene.connect(server);
    Allocator dedicated = Allocator.shared("producer", 1 << 30);
    Values.putAll(producer, dedicated, Values.keys("t", 600, 1200), SIZE, 0);
    Values.checkAll(scene.connect(server), Values.keys("t", 0, 1200), SIZE, 0);
    server.assertHealthy();
  }

  @ParameterizedTest
  @CsvSource({"tcp, epoll", "tcp, nio", "tls, epoll", "unix, epoll", "unix, nio"})
  void aServerThatHadTooManyConnectionsServesAgain(String scheme, String transport)
      throws Exception {
    Child server = scene.serve(scheme).on(transport).descriptors(128).listen();
    TensorClient early = scene.connect(server);
    List<RawPeer> crowd = new ArrayList<>();
    int greeted = 0;
    for (int i = 0; i < 150; i++) {
      crowd.add(RawPeer.connect(scene, server.address()));
      try {
        crowd.getLast().greet();
        greeted++;
      } catch (IOException turnedAway) {
        assertThat(turnedAway).isNotInstanceOf(SocketTimeoutException.class);
      }
    }
    assertThat(greeted).isBetween(16, 128);
    Values.putAndCheck(early, "during", 1 << 20);
    for (RawPeer peer : crowd) {
      peer.close();
    }
    Values.check(scene.connectOnceThereIsRoom(server), "during", 1 << 20, 0);
    assertThat(server.output()).contains("file descriptors");
    server.assertHealthy();
  }

  @Test
  void clientsThatShareMemoryAreServedUpToTheLastDescriptor() throws Exception {
    Child server = scene.serve("unix").descriptors(128).listen();
    List<TensorClient> clients = new ArrayList<>();
    for (int i = 0; i < 100; i++) {
      try {
        clients.add(scene.connect(server));
      } catch (IOException full) {
        assertThat(full).hasMessageContaining("file descriptors");
      }
    }
    assertThat(clients).hasSizeBetween(16, 64);
    for (int i = 0; i < clients.size(); i++) {
      Values.putAndCheck(clients.get(i), "k" + i, SIZE);
    }
    server.assertHealthy();
  }

  @ParameterizedTest
  @ValueSource(strings = {"epoll", "nio"})
  void aServerWhoseApplicationTookEveryDescriptorServesAgain(String transport) throws Exception {
    Child server = scene.program(GreedyServer.class).on(transport).descriptors(128).listen();
    RawPeer waiting = RawPeer.connect(scene, server.address());
    server.awaitLine("WARNING: ");
    server.proceed();
    waiting.greet();
    Values.putAndCheck(scene.connect(server), "k", SIZE);
  }

  @Test
  void descriptorsInFlightToAPausedConsumerAreBackpressure() throws Exception {
    Child consumer = scene.serve("unix").user(NOBODY).listen();
    List<Child> producers = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      Jvm producer = scene.program(DedicatedProducer.class, scene.socket(), i + ":", 20, 600);
      producers.add(producer.descriptors(1024).user(NOBODY).start());
    }
    handOverDuringPause(consumer, producers);
  }

  @Test
  void aProducerThatWaitsUntilItMayWriteNeverRunsOutOfDescriptors() throws Exception {
    Child consumer = scene.serve("unix").descriptors(1024).user(NOBODY).listen();
    Jvm producer = scene.program(DedicatedProducer.class, scene.socket(), "", 1, 1800);
    handOverDuringPause(consumer, List.of(producer.descriptors(1024).user(NOBODY).start()));
  }

  private static void handOverDuringPause(Child consumer, List<Child> producers) throws Exception {
    for (Child producer : producers) {
      producer.awaitLine("connected");
    }
    consumer.signal("STOP");
    for (Child producer : producers) {
      producer.proceed();
    }
    for (Child producer : producers) {
      producer.awaitLine("waiting");
    }
    Thread.sleep(2000);
    consumer.signal("CONT");
    for (Child producer : producers) {
      assertThat(producer.exits(0)).endsWith("by [shared-memory]\n");
    }
    consumer.assertHealthy();
  }
}
