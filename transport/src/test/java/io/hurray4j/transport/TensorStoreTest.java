package io.hurray4j.transport;

import static io.hurray4j.transport.Fixture.fetched;
import static io.hurray4j.transport.Fixture.random;
import static io.hurray4j.transport.Fixture.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class TensorStoreTest {
  @RegisterExtension final Fixture fixture = new Fixture();
  @TempDir Path directory;

  private TensorClient connectTo(TensorStore store) throws IOException {
    fixture.closeLater(store);
    return fixture.connect(
        fixture.closeLater(TensorServer.listen(Fixture.LOOPBACK, fixture.serverOptions, store)));
  }

  @Test
  void aFullStoreRefusesAndKeepsTheEarlierValue() throws IOException {
    TensorStore store = TensorStore.create(100);
    TensorClient client = connectTo(store);
    client.put("a", fixture.tensor(client.allocator(), random(60))).join();
    client.put("b", fixture.tensor(client.allocator(), random(30))).join();

    TransferException full =
        refusal(client.put("a", fixture.tensor(client.allocator(), random(71))));
    assertThat(full.errorCode()).isEqualTo(0xF0);
    assertThat(full).hasMessage("NO_ROOM: the store has no room: 71 bytes wanted, 70 free of 100");
    assertThat(fetched(client, "a")).isEqualTo(random(60));

    client.put("a", fixture.tensor(client.allocator(), random(70))).join();
    assertThat(fetched(client, "a")).isEqualTo(random(70));
    assertThat(fetched(client, "b")).isEqualTo(random(30));
    assertThat(store.remove("a")).isTrue();
    assertThat(store.keys()).containsExactly("b");
    assertThat(store.byteSize()).isEqualTo(30);
  }

  @Test
  void emptyTensorsCannotFillTheHeap() throws IOException {
    Limits limits = Limits.defaults().withMaxTensors(2).withMaxMetadataBytes(200);
    TensorClient client = connectTo(TensorStore.create(100, limits));
    Tensor empty = fixture.tensor(client.allocator(), random(0));
    assertThat(refusal(client.put("k".repeat(200), empty)))
        .hasMessageContaining("keys and descriptors");
    for (String key : List.of("a", "b", "a")) {
      client.put(key, empty).join();
    }
    assertThat(refusal(client.put("c", empty))).hasMessageContaining("1 keys wanted, 0 free of 2");
  }

  @Test
  void transfersOfOneKeyKeepTheirOrderWhileOthersOvertake() throws IOException {
    TensorClient client = connectTo(fixture.store);
    Tensor large = fixture.tensor(client.allocator(), new byte[32 << 20]);
    Tensor small = fixture.tensor(client.allocator(), random(3));
    var unused = client.put("k", large);
    unused = client.put("k", small);
    assertThat(fetched(client, "k")).isEqualTo(random(3));
  }

  @Test
  void onlyAWholeCompositeIsTaken() {
    List<Tensor> sound = fixture.partition(fixture.serverMemory, 1);
    Map.of(
            Rule.COMPOSITE_TORN, sound.subList(0, 2),
            Rule.MEMBER_COUNT_INVALID, sound.subList(1, 3),
            Rule.PARTITION_OVERLAP, fixture.partition(fixture.serverMemory, 0))
        .forEach(
            (rule, parts) -> {
              assertThatThrownBy(() -> fixture.store.put("k", parts))
                  .hasMessageStartingWith(rule.name());
              assertThatThrownBy(() -> OutgoingTensor.of("k", parts, AccessPolicy.ALLOW_COPY))
                  .hasMessageStartingWith(rule.name());
            });
    assertThat(fixture.store.keys()).isEmpty();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void whatWasPutFromAnySegmentIsFetchedThroughSharedMemory() throws Exception {
    TensorServer server = fixture.serve(Fixture.socketIn(directory), fixture.serverOptions);
    Allocator dedicated = fixture.closeLater(Allocator.shared("fan-out", 4 << 20));
    try (TensorClient producer = fixture.connect(server)) {
      producer.put("dedicated", fixture.tensor(dedicated, random(1 << 20))).join();
      producer.put("pooled", fixture.tensor(producer.allocator(), random(9))).join();
    }
    TensorClient consumer = fixture.connect(server);
    Fetch zeroCopy = Fetch.of("dedicated").withPolicy(AccessPolicy.ZERO_COPY);
    ReceivedTensor passedOn = fixture.closeLater(consumer.fetch(zeroCopy).join());
    assertThat(passedOn.path()).isEqualTo(TransferPath.SHARED_MEMORY);
    assertThat(consumer.counters().socketBytes()).isLessThan(1000);

    consumer.fetch(Fetch.of("pooled").withPolicy(AccessPolicy.ZERO_COPY)).join().close();
    assertThat(fetched(consumer, "pooled")).isEqualTo(random(9));
    server.close();
    fixture.store.close();
    assertThatIllegalStateException().isThrownBy(() -> fixture.store.get("k"));
    assertThat(Arrays.equals(Fixture.contents(passedOn.tensor().bytes(0)), random(1 << 20)))
        .isTrue();
  }

  @Test
  void aLazyTensorIsLoadedOffTheEventLoopAndItsFailureIsAnError() throws IOException {
    CompletableFuture<String> loader = new CompletableFuture<>();
    Bytes lazy =
        fixture.serverMemory.lazy(
            4,
            "/a/private/path",
            target -> {
              if (loader.complete(Thread.currentThread().getName())) {
                throw new IOException("the disk is gone");
              }
              target.fill((byte) 7);
            });
    fixture.store.put("k", fixture.closeLater(Tensor.wrap(ElementType.UINT8, Shape.of(4), lazy)));
    TensorClient client = connectTo(fixture.store);
    assertThat(refusal(client.fetch("k"))).hasMessage("TENSOR_REFUSED: a buffer could not be read");
    assertThat(loader.join()).startsWith("hurray4j-worker");
    assertThat(fetched(client, "k")).containsOnly(7);
  }
}
