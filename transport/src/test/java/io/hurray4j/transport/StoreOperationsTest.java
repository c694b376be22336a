package io.hurray4j.transport;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Listing, deleting, waiting and groups, and the memory that a store takes for them. */
@EnabledOnOs(OS.LINUX)
class StoreOperationsTest {
  private static final int MIB = 1 << 20;

  @RegisterExtension final Fixture fixture = new Fixture();
  @TempDir Path directory;
  private TensorStore store;
  private TensorServer server;

  private TensorClient connectToStoreOf(long maxBytes) throws IOException {
    store = fixture.closeLater(TensorStore.create(maxBytes));
    server =
        fixture.closeLater(
            TensorServer.listen(Fixture.socketIn(directory), fixture.serverOptions, store));
    return fixture.connect(server);
  }

  /** Returns tensors named w0, w1 and so on, every byte of which is {@code version}. */
  private static NamedTensors checkpoint(Allocator allocator, int count, int bytes, int version) {
    byte[] values = new byte[bytes];
    Arrays.fill(values, (byte) version);
    NamedTensors.Builder tensors = NamedTensors.builder();
    for (int i = 0; i < count; i++) {
      tensors.add("w" + i, Tensor.copyOf(allocator, values, Shape.of(bytes)));
    }
    return tensors.build();
  }

  private static Transfer<Void> putAll(TensorClient client, int count, int bytes, int version) {
    try (NamedTensors tensors = checkpoint(client.allocator(), count, bytes, version)) {
      return client.putAll(tensors);
    }
  }

  private static Set<Byte> versionsIn(NamedTensors tensors) {
    Set<Byte> versions = new HashSet<>();
    for (String name : tensors.names()) {
      byte[] values = tensors.get(name).toByteArray();
      versions.addAll(List.of(values[0], values[values.length - 1]));
    }
    return versions;
  }

  @Test
  void keysAreListedInPagesInTheOrderOfTheirUtf8() throws IOException {
    TensorClient client = connectToStoreOf(MIB);
    Tensor tensor = fixture.tensor(fixture.serverMemory, new byte[3]);
    List<String> keys = new ArrayList<>();
    IntStream.range(1000, 3500).forEach(i -> keys.add("p/" + i));
    keys.addAll(List.of("p/\uFFFD", "p/\uD83D\uDE00"));
    keys.reversed().forEach(key -> store.put(key, tensor));
    List.of("p", "o/1", "q").forEach(key -> store.put(key, tensor));

    KeyPage page = client.list("p/").join();
    List<KeyPage.Entry> entries = new ArrayList<>(page.entries());
    assertThat(entries).hasSize(1000);
    while (page.hasMore()) {
      page = client.list("p/", entries.getLast().key()).join();
      entries.addAll(page.entries());
    }
    assertThat(entries).extracting(KeyPage.Entry::key).isEqualTo(keys);
    assertThat(entries.getFirst()).isEqualTo(new KeyPage.Entry("p/1000", tensor.descriptor(), 3));
    assertThat(List.of(page.usedBytes(), page.limitBytes())).containsExactly(2505L * 3, (long) MIB);
    assertThat(client.list("none").join().entries()).isEmpty();
  }

  @Test
  void aWaitEndsWhenItsKeyComesAndHoldsNothingUp() throws IOException {
    TensorClient client = connectToStoreOf(MIB);
    Transfer<Void> waiting = client.whenPresent("w0", Duration.ofMinutes(1));
    assertThatThrownBy(client.whenPresent("w0", Duration.ofMillis(1))::join)
        .hasCauseInstanceOf(TimeoutException.class);
    assertThat(client.delete("w0").join()).isFalse();
    assertThat(waiting).isNotDone();

    putAll(client, 1, 4, 1).join();
    waiting.join();
    client.whenPresent("w0", Duration.ZERO).join();
    assertThat(client.delete("w0").join()).isTrue();
    assertThat(store.keys()).isEmpty();

    Transfer<Void> endless = client.whenPresent("w0", Duration.ofDays(1));
    client.ping().join();
    server.close();
    assertThat(Fixture.refusal(endless).rule()).contains(Rule.CONNECTION_CLOSING);
  }

  @Test
  void oneConnectionsOperationsKeepTheirOrderBehindALongCopy() throws IOException {
    TensorClient client = connectToStoreOf(256 * MIB);
    var unused = putAll(client, 4, 8 * MIB, 1);
    var unusedDelete = client.delete("w3");
    var unusedPut = client.put("w0", fixture.tensor(client.allocator(), new byte[] {2}));
    NamedTensors all = fixture.closeLater(client.fetchAll("w").join());

    assertThat(all.names()).containsExactly("w0", "w1", "w2");
    assertThat(all.get("w0").toIntArray()).containsExactly(2);
  }

  @Test
  void aGroupThatDoesNotFitChangesNothing() throws IOException {
    TensorClient client = connectToStoreOf(10 * MIB);
    putAll(client, 4, MIB, 1).join();

    assertThat(Fixture.refusal(putAll(client, 11, MIB, 2)).rule()).contains(Rule.NO_ROOM);
    NamedTensors all = fixture.closeLater(client.fetchAll("").join());
    assertThat(all.size()).isEqualTo(4);
    assertThat(versionsIn(all)).containsExactly((byte) 1);
  }

  @Test
  void readersSeeOneWholeVersionWhileItIsReplaced() throws Exception {
    TensorClient writer = connectToStoreOf(256 * MIB);
    TensorClient reader = fixture.connect(server);
    putAll(writer, 50, 20_000, 0).join();
    CompletableFuture<Void> writing =
        CompletableFuture.runAsync(
            () -> IntStream.rangeClosed(1, 60).forEach(v -> putAll(writer, 50, 20_000, v).join()));
    Set<Byte> seen = new HashSet<>();
    while (!seen.contains((byte) 60) && !writing.isCompletedExceptionally()) {
      try (NamedTensors all = reader.fetchAll("w").join()) {
        assertThat(all.size()).isEqualTo(50);
        assertThat(versionsIn(all)).hasSize(1);
        assertThat(all.names()).allSatisfy(name -> assertThat(all.copyReason(name)).isEmpty());
        seen.addAll(versionsIn(all));
      }
    }
    writing.join();
  }

  @Test
  void aVersionThatAReaderHoldsStaysWholeAndCharged() throws IOException {
    TensorClient client = connectToStoreOf(32 * MIB);
    putAll(client, 16, MIB, 1).join();
    NamedTensors first = fixture.closeLater(client.fetchAll("").join());
    putAll(client, 16, MIB, 2).join();

    assertThat(Fixture.refusal(putAll(client, 16, MIB, 3)))
        .hasMessageContaining("holds " + 16 * MIB + " bytes of old versions");
    assertThat(versionsIn(first)).containsExactly((byte) 1);
    first.close();
    client.ping().join();
    putAll(client, 16, MIB, 3).join();
    assertThat(store.allocator().reservedBytes()).isEqualTo(16 * MIB);
  }

  @Test
  void aFullStoreTakesReplacementsForEverAndKeepsEveryValue() throws IOException {
    TensorClient client = connectToStoreOf(16 * MIB);
    Random random = new Random(3);
    Map<String, byte[]> model = new HashMap<>();
    for (int i = 0; i < 800; i++) {
      String key = "k" + random.nextInt(100);
      byte[] values = new byte[1 + random.nextInt(random.nextInt(8) == 0 ? 5000 : 380_000)];
      random.nextBytes(values);
      long after = store.byteSize() - model.getOrDefault(key, new byte[0]).length + values.length;
      try (Tensor tensor = Tensor.copyOf(client.allocator(), values, Shape.of(values.length))) {
        if (after > store.maxBytes()) {
          assertThat(Fixture.refusal(client.put(key, tensor)).rule()).contains(Rule.NO_ROOM);
        } else {
          client.put(key, tensor).join();
          model.put(key, values);
        }
      }
      assertThat(store.allocator().reservedBytes()).isLessThan(24 * MIB);
    }
    model.forEach(
        (key, values) -> assertThat(Arrays.equals(Fixture.fetched(client, key), values)).isTrue());
  }

  @Test
  void aLaterClientFindsNothingOfADeletedNeighbour() throws IOException {
    TensorClient client = connectToStoreOf(MIB);
    putAll(client, 2, 4096, 9).join();
    client.delete("w1").join();

    try (ReceivedTensor kept = fixture.connect(server).fetch("w0").join();
        View view = kept.tensor().bytes(0).read()) {
      @SuppressWarnings("restricted") // The neighbour's page is in the same mapping.
      MemorySegment both = view.segment().reinterpret(2 * 4096);
      assertThat(both.asSlice(0, 4096).toArray(JAVA_BYTE)).containsOnly(9);
      assertThat(both.asSlice(4096).toArray(JAVA_BYTE)).containsOnly(0);
    }
  }

  @Test
  void theApplicationsOwnGroupsAreSharedAndServedWithNoCopy() throws IOException {
    TensorClient client = connectToStoreOf(64 * MIB);
    store.putAll(fixture.closeLater(checkpoint(store.allocator(), 3, MIB, 5)));

    assertThat(store.allocator().reservedBytes()).isEqualTo(3 * MIB);
    assertThat(fixture.closeLater(store.getAll("w")).names()).containsExactly("w0", "w1", "w2");
    assertThat(fixture.closeLater(client.fetchAll("").join()).path("w2"))
        .contains(TransferPath.SHARED_MEMORY);
  }
}
