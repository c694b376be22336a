package io.hurray4j.fuzz.exchange;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.hurray4j.codec.Rule;
import io.hurray4j.fuzz.exchange.Specimens.Held;
import io.hurray4j.fuzz.recipe.Recipe;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.KeyPage;
import io.hurray4j.transport.NamedTensors;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** What one client asks of the store. Its keys have a prefix of their own. */
final class StoreVerbs {
  private static final int CHURNS = 5;
  // In the order of their UTF-8 bytes, which for the last two is not that of their chars.
  private static final List<String> NAMES = List.of("a", "ab", "\uff5e", "\ud83d\ude00");

  private final Client client;
  private final Server server;
  private final Stage stage;
  private final Recipe recipe;
  private final Transfers transfers;
  private final StoreHistory history;
  private final String prefix;
  private final List<String> keys;
  private final AtomicLong newestSeen = new AtomicLong();

  StoreVerbs(Client client, Server server, Stage stage, String prefix) {
    this.client = client;
    this.server = server;
    this.stage = stage;
    this.recipe = stage.recipe();
    this.transfers = stage.transfers();
    this.history = new StoreHistory(stage.oracle());
    this.prefix = prefix;
    this.keys = NAMES.stream().map(name -> prefix + name).toList();
  }

  /** Has the server's own application store a tensor. No transfer may be under way. */
  void preload() {
    String key = recipe.pick(keys);
    Specimen specimen = stage.specimens().draw(recipe);
    List<Tensor> parts =
        specimen.make(stage.homes().pick(recipe, server.store()::allocator, Homes.GPU::get));
    try {
      server.store().put(key, parts);
      history.write(completedFuture(key), state -> state.put(key, specimen));
    } catch (NoRoomException full) {
      stage.oracle().check(stage.oracle().isExcused(Rule.NO_ROOM), "the store has room", full);
    } finally {
      parts.forEach(Tensor::close);
    }
  }

  void put() {
    String key = recipe.pick(keys);
    Held tensor = client.pickTensor();
    history.write(
        transfers.add("put " + key, client.put(key, tensor), receipt -> receipt),
        state -> state.put(key, tensor.specimen()));
  }

  /** Replaces a large tensor, each time beside a small one that stays, so a small store repacks. */
  void churn() {
    Specimen.Storage pool = stage.homes().in(client.handler()::allocator);
    for (int i = 0; i < CHURNS; i++) {
      putAll(
          Map.of(
              keys.getFirst(), stage.specimens().vector(Specimen.LARGE_BYTES, pool),
              keys.get(1 + i % (keys.size() - 1)), stage.specimens().vector(5000, pool)),
          null);
    }
  }

  void putAll() {
    putAll(pickSome(), null);
  }

  void replaceAll() {
    putAll(pickSome(), pickPrefix());
  }

  private String pickPrefix() {
    return prefix + recipe.pick(List.of("", "", "a", "z"));
  }

  private Map<String, Held> pickSome() {
    Map<String, Held> picked = new HashMap<>();
    for (String key : keys) {
      if (recipe.oneIn(2)) {
        picked.put(key, client.pickTensor());
      }
    }
    return picked;
  }

  private void putAll(Map<String, Held> picked, @Nullable String replaced) {
    Map<String, Specimen> written = new HashMap<>();
    NamedTensors.Builder tensors = NamedTensors.builder();
    for (String key : keys.reversed()) {
      Held tensor = picked.get(key);
      if (tensor != null) {
        written.put(key, tensor.specimen());
        tensors.add(key, tensor.parts());
      }
    }
    try (NamedTensors all = tensors.build()) {
      history.write(
          replaced == null
              ? transfers.add("put all", client.handler().putAll(all), ignored -> true)
              : transfers.add(
                  "replace all", client.handler().replaceAll(replaced, all), ignored -> true),
          state -> {
            state.keySet().removeIf(key -> replaced != null && key.startsWith(replaced));
            state.putAll(written);
          });
    }
  }

  void fetch() {
    String key = recipe.pick(keys);
    CompletableFuture<List<Specimen>> found =
        transfers.add(
            "fetch " + key,
            client.fetch(key),
            reply -> {
              try (reply) {
                return stage.specimens().receive(reply.parts());
              }
            },
            Rule.UNKNOWN_TENSOR);
    history.read(
        "a fetch", found, (alike, state) -> alike.stream().anyMatch(s -> s.equals(state.get(key))));
    history.read(
        "a fetch that finds nothing",
        found.handle(
            (ignored, failure) -> failure != null && Oracle.ruleOf(failure) == Rule.UNKNOWN_TENSOR),
        (absent, state) -> !absent || !state.containsKey(key));
  }

  void fetchAll() {
    String start = pickPrefix();
    readAll(
        start,
        transfers.add(
            "fetch all", client.handler().fetchAll(start, client.device()), this::receive));
  }

  void fetchNewer() {
    long seen = newestSeen.get();
    readAll(
        prefix,
        transfers.add(
            "fetch newer",
            client.handler().fetchNewer(prefix, seen, Duration.ZERO, client.device()),
            tensors -> {
              long version = tensors.version();
              stage
                  .oracle()
                  .check(
                      version > seen || stage.oracle().isTampered(),
                      "a version is newer",
                      version,
                      seen);
              newestSeen.set(version);
              return receive(tensors);
            },
            Rule.DEADLINE_EXCEEDED));
  }

  private Map<String, List<Specimen>> receive(NamedTensors tensors) {
    try (tensors) {
      Map<String, List<Specimen>> found = new LinkedHashMap<>();
      tensors.names().forEach(key -> found.put(key, stage.specimens().receive(tensors.parts(key))));
      return found;
    }
  }

  private void readAll(String start, CompletableFuture<Map<String, List<Specimen>>> answer) {
    history.read(
        "a fetch of all",
        answer,
        (found, state) ->
            List.copyOf(found.keySet()).equals(keysIn(state, start))
                && found.entrySet().stream()
                    .allMatch(entry -> entry.getValue().contains(state.get(entry.getKey()))));
  }

  private List<String> keysIn(Map<String, Specimen> state, String start) {
    return keys.stream().filter(key -> key.startsWith(start) && state.containsKey(key)).toList();
  }

  void list() {
    int after = recipe.below(keys.size() + 2) - 2;
    var page =
        after < 0 ? client.handler().list(prefix) : client.handler().list(prefix, keys.get(after));
    history.read(
        "a listing",
        transfers.add("list", page, found -> found),
        (found, state) -> {
          List<String> due =
              keysIn(state, prefix).stream().filter(key -> keys.indexOf(key) > after).toList();
          List<String> listed = found.entries().stream().map(KeyPage.Entry::key).toList();
          return found.hasMore() == listed.size() < due.size()
              && listed.equals(due.stream().limit(listed.size()).toList())
              && found.entries().stream().allMatch(entry -> hasSize(state, entry));
        });
  }

  private static boolean hasSize(Map<String, Specimen> state, KeyPage.Entry entry) {
    Specimen stored = state.get(entry.key());
    return stored != null && stored.byteSize() == entry.byteSize();
  }

  void delete() {
    String key = recipe.pick(keys);
    var deleted = transfers.add("delete " + key, client.handler().delete(key), was -> was);
    history.read("a delete", deleted, (was, state) -> was == state.containsKey(key));
    history.write(deleted, state -> state.remove(key));
  }

  void await() {
    String key = recipe.pick(keys);
    boolean isShort = recipe.oneIn(4);
    var present =
        transfers.add(
            "wait for " + key,
            client.handler().whenPresent(key, Duration.ofMillis(isShort ? 1 : 3_600_000)),
            () ->
                !isShort
                    && server.application().storeIsOpen()
                    && !server.store().keys().contains(key),
            ignored -> true,
            isShort ? Rule.DEADLINE_EXCEEDED : Rule.TRANSFER_CANCELLED);
    history.read(
        "a wait that times out",
        present.handle(
            (ignored, failure) ->
                failure != null && Oracle.ruleOf(failure) == Rule.DEADLINE_EXCEEDED),
        (late, state) -> !late || !state.containsKey(key));
  }

  /** Checks every answer, and what the store holds in the end. No transfer may be under way. */
  void check() {
    if (server.application().storeIsOpen() && !stage.oracle().isExcused(Rule.TENSOR_REFUSED)) {
      readAll(prefix, completedFuture(receive(server.store().getAll(prefix))));
    }
    history.check();
  }
}
