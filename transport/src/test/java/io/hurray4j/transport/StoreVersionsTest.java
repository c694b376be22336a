package io.hurray4j.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Tensor;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Versions, replacing a prefix, and who holds old versions. */
@EnabledOnOs(OS.LINUX)
class StoreVersionsTest {
  private static final int MIB = 1 << 20;
  private static final Duration LONG = Duration.ofMinutes(1);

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

  private NamedTensors tensors(Allocator allocator, int bytes, String... keys) {
    NamedTensors.Builder tensors = NamedTensors.builder();
    for (String key : keys) {
      tensors.add(key, Tensor.copyOf(allocator, new byte[bytes], Shape.of(bytes)));
    }
    return fixture.closeLater(tensors.build());
  }

  private NamedTensors small(String... keys) {
    return tensors(fixture.serverMemory, 4, keys);
  }

  private long versionOf(String prefix) {
    try (NamedTensors found = store.getAll(prefix)) {
      return found.version();
    }
  }

  @Test
  void replacingAPrefixDeletesItsOtherKeysAndCountsThem() throws IOException {
    TensorClient client = connectToStoreOf(MIB);
    client.putAll(small("m.a", "m.b", "m", "n")).join();

    assertThat(client.replaceAll("m.", small("m.b", "m.c", "o")).join()).isEqualTo(1);
    assertThat(store.keys()).containsExactlyInAnyOrder("m", "m.b", "m.c", "n", "o");
    assertThat(client.replaceAll("m", NamedTensors.of()).join()).isEqualTo(3);
    assertThat(store.keys()).containsExactlyInAnyOrder("n", "o");
    assertThat(store.byteSize()).isEqualTo(8);
  }

  @Test
  void deletedKeysMakeRoomAndARefusedReplacementDeletesNothing() throws IOException {
    TensorClient client = connectToStoreOf(1000);
    client.putAll(tensors(client.allocator(), 900, "m.a")).join();
    long before = versionOf("m.");

    Transfer<Long> tooLarge = client.replaceAll("m.", tensors(client.allocator(), 1001, "m.b"));

    assertThat(Fixture.refusal(tooLarge).rule()).contains(Rule.NO_ROOM);
    assertThat(store.keys()).containsExactly("m.a");
    assertThat(versionOf("m.")).isEqualTo(before);
    assertThat(client.replaceAll("m.", tensors(client.allocator(), 1000, "m.b")).join()).isOne();
  }

  @Test
  void aVersionGrowsJustWhenAKeyUnderItsPrefixChanges() {
    store = fixture.closeLater(TensorStore.create(MIB));
    List<String> names = new ArrayList<>(List.of(""));
    for (int i = 0; names.size() < 31; i++) {
      names.addAll(List.of(names.get(i) + "a", names.get(i) + "b"));
    }
    Map<String, Long> versions = new HashMap<>();
    names.forEach(prefix -> versions.put(prefix, 0L));
    Random random = new Random(7);
    for (int step = 0; step < 1500; step++) {
      String key = names.get(random.nextInt(names.size()));
      Set<String> changed = new HashSet<>(store.keys());
      int action = random.nextInt(8);
      if (action < 3) {
        store.remove(key);
      } else if (action == 3) {
        store.replaceAll(names.get(random.nextInt(names.size())), small(key));
      } else {
        store.putAll(small(key));
      }
      store.keys().forEach(changed::remove);
      changed.addAll(action < 3 ? Set.of() : Set.of(key));

      for (String prefix : names) {
        long now = versionOf(prefix);
        long before = versions.put(prefix, now);
        if (changed.stream().anyMatch(each -> each.startsWith(prefix))) {
          assertThat(now).as("step %d, '%s'", step, prefix).isGreaterThan(before);
        } else if (store.keys().stream().anyMatch(each -> each.startsWith(prefix))) {
          assertThat(now).as("step %d, '%s'", step, prefix).isEqualTo(before);
        } else {
          assertThat(now).as("step %d, '%s'", step, prefix).isGreaterThanOrEqualTo(before);
        }
      }
    }
  }

  @Test
  void noDeletionIsHiddenWhenAKeyHasSeenMoreThanItRemembers() {
    store = fixture.closeLater(TensorStore.create(MIB));
    String kept = "a".repeat(30);
    store.putAll(small(kept));
    Map<String, Long> versions = new HashMap<>();
    for (int length = 29; length > 0; length--) {
      String prefix = kept.substring(0, length);
      store.putAll(small(prefix + "b"));
      versions.put(prefix, versionOf(prefix));
      store.remove(prefix + "b");
    }

    versions.forEach((prefix, before) -> assertThat(versionOf(prefix)).isGreaterThan(before));
  }

  @Test
  void aFetchWaitsForANewerVersionAndHoldsNothingUp() throws IOException {
    TensorClient client = connectToStoreOf(MIB);
    Transfer<NamedTensors> waiting = client.fetchNewer("m.", 0, LONG);
    client.putAll(small("m.a", "m.b")).join();
    long first = fixture.closeLater(waiting.join()).version();
    assertThat(fixture.closeLater(client.fetchAll("m.").join()).version()).isEqualTo(first);
    assertThat(fixture.closeLater(client.fetchNewer("m.", first - 1, Duration.ZERO).join()).size())
        .isEqualTo(2);

    waiting = client.fetchNewer("m.", first, LONG);
    client.putAll(small("other")).join();
    assertThatThrownBy(client.fetchNewer("m.", first, Duration.ZERO)::join)
        .hasCauseInstanceOf(TimeoutException.class)
        .hasMessageContaining("no newer version of 'm.'");
    assertThat(waiting).isNotDone();
    client.delete("m.a").join();

    NamedTensors second = fixture.closeLater(waiting.join());
    assertThat(second.names()).containsExactly("m.b");
    assertThat(second.version()).isGreaterThan(first);

    Transfer<NamedTensors> endless = client.fetchNewer("m.", Long.MAX_VALUE, Duration.ofDays(1));
    client.putAll(small("m.c")).join();
    server.close();
    assertThat(Fixture.refusal(endless).rule()).contains(Rule.CONNECTION_CLOSING);
  }

  @Test
  void theRefusalAndTheListNameWhoHoldsAnOldVersion() throws IOException {
    TensorClient trainer = connectToStoreOf(56 * MIB);
    TensorClient worker = fixture.connect(server);
    NamedTensors.Builder builder = NamedTensors.builder();
    for (int i = 0; i < 32; i++) {
      int bytes = i == 1 ? 16 : MIB;
      builder.add("w" + i, Tensor.copyOf(trainer.allocator(), new byte[bytes], Shape.of(bytes)));
    }
    NamedTensors model = fixture.closeLater(builder.build());
    trainer.putAll(model).join();
    ReceivedTensor held = fixture.closeLater(worker.fetch("w1").join());
    assertThat(trainer.holders().join()).isEmpty();

    trainer.putAll(model).join();

    Holder holder = trainer.holders().join().getFirst();
    assertThat(store.holders()).containsExactly(holder);
    assertThat(holder.processId()).hasValue(ProcessHandle.current().pid());
    assertThat(holder.heldBytes()).isEqualTo(16);
    assertThat(holder.pinnedBytes()).isGreaterThan(6L * MIB);
    assertThat(Fixture.refusal(trainer.putAll(model)))
        .hasMessageContaining("NO_ROOM")
        .hasMessageContaining(holder.toString());

    held.close();
    worker.ping().join();
    worker.ping().join(); // The release may travel with the first.
    assertThat(trainer.holders().join()).isEmpty();
    trainer.putAll(model).join();
  }
}
