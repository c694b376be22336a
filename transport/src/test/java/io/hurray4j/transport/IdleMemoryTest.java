package io.hurray4j.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Tensor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A server has 1 GiB, and each answer takes 224 MiB of untouched pages. */
@EnabledOnOs(OS.LINUX)
class IdleMemoryTest {
  private static final long ANSWER_BYTES = 224 << 20;

  @RegisterExtension final Fixture fixture = new Fixture();
  private final CompletableFuture<NamedTensors> gate = new CompletableFuture<>();
  private TensorServer server;

  @BeforeEach
  void listen(@TempDir Path directory) throws IOException {
    TensorService service =
        TensorService.builder()
            .method("make", call -> NamedTensors.of("y", zeros(call.allocator(), ANSWER_BYTES)))
            .method("gate", call -> gate.join())
            .build();
    server =
        fixture.closeLater(
            TensorServer.listen(Fixture.socketIn(directory), fixture.serverOptions, service));
  }

  private static Tensor zeros(Allocator allocator, long byteSize) {
    return Tensor.allocate(allocator, ElementType.UINT8, Shape.of(byteSize));
  }

  private TensorClient clientWithAnIdleAnswer() throws Exception {
    TensorClient client = fixture.connect(server);
    client.call("make", NamedTensors.of()).join().close();
    Fixture.await(() -> fixture.serverMemory.liveCount() == 0);
    return client;
  }

  @Test
  void clientsThatTakeTurnsAllFindRoom() throws Exception {
    for (int i = 0; i < 10; i++) {
      clientWithAnIdleAnswer();
    }
  }

  @Test
  void theApplicationGetsTheRoomOfIdlePoolsAndIdleMappings() throws Exception {
    clientWithAnIdleAnswer();
    fixture.serverMemory.allocate(900 << 20).close();
    fixture.clientMemory.allocate(900 << 20).close();
  }

  @Test
  void whatAStalledPeerStillMapsCountsUntilItReadsAgain() throws Exception {
    TensorClient client = clientWithAnIdleAnswer();
    CompletableFuture<Void> stalled = new CompletableFuture<>();
    CompletableFuture<Void> resumed = new CompletableFuture<>();
    var unused =
        client
            .call("gate", NamedTensors.of())
            .thenRun(
                () -> {
                  stalled.complete(null);
                  resumed.join();
                });
    gate.complete(NamedTensors.of());
    stalled.join();
    try {
      fixture.serverMemory.allocate(900 << 20).close();
      Fixture.await(() -> fixture.serverMemory.reservedBytes() == ANSWER_BYTES);
    } finally {
      resumed.complete(null);
    }
    Fixture.await(() -> fixture.serverMemory.reservedBytes() == 0);
  }

  @Test
  void aSegmentThatThePeerHadNoRoomForIsNotReusedForASmallerTensor(@TempDir Path directory)
      throws Exception {
    TensorClient client =
        fixture.connect(
            fixture.listen(
                Fixture.socketIn(directory),
                fixture.serverOptions.withMaxConnectionBytes(3 << 20)));
    try (Tensor large = zeros(client.allocator(), 4 << 20)) {
      assertThat(Fixture.refusal(client.put("large", large)).rule()).contains(Rule.NO_ROOM);
    }
    Fixture.await(() -> fixture.clientMemory.liveCount() == 0);
    try (Tensor smaller = zeros(client.allocator(), 2 << 20)) {
      assertThat(client.put("smaller", smaller).join().path())
          .isEqualTo(TransferPath.SHARED_MEMORY);
    }
  }
}
