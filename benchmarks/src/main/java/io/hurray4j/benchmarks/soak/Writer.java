package io.hurray4j.benchmarks.soak;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransferException;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.ObjLongConsumer;

/**
 * A client of a store that is too small. It remembers what was acknowledged under the keys with its
 * prefix, and throws if the store serves anything else. For one thread at a time.
 */
final class Writer {
  private static final int BATCH = 100;
  private static final int CHURNED_KEYS = 64;
  private static final int LARGEST_LOG2 = 22;

  /** What a tensor's bytes follow from. */
  private record Value(int size, long seed) {
    byte[] bytes() {
      byte[] bytes = new byte[size];
      new SplittableRandom(seed).nextBytes(bytes);
      return bytes;
    }
  }

  private final String prefix;
  private final Address address;
  private final TransportOptions options;
  private final Allocator dedicated;
  private final SplittableRandom random;
  private final ObjLongConsumer<String> figures;
  private final Map<String, Value> acknowledged = new LinkedHashMap<>();
  private TensorClient client;

  Writer(
      String prefix,
      Address address,
      TransportOptions options,
      Allocator dedicated,
      long seed,
      ObjLongConsumer<String> figures)
      throws IOException {
    this.prefix = prefix;
    this.address = address;
    this.options = options;
    this.dedicated = dedicated;
    this.random = new SplittableRandom(seed);
    this.figures = figures;
    this.client = TensorClient.connect(address, options);
  }

  String firstKey() {
    return acknowledged.keySet().iterator().next();
  }

  void putOne() throws ExecutionException, InterruptedException {
    Map<String, Value> one = Map.of(prefix, new Value(256 << 10, 0));
    var unused = settle(one, send(one, client.allocator()));
  }

  /** Puts tiny tensors under new keys, until one is refused. */
  void fillWithKeys() throws ExecutionException, InterruptedException {
    boolean fits = true;
    for (int first = 0; fits; first += BATCH) {
      Map<Map<String, Value>, CompletableFuture<?>> puts = new LinkedHashMap<>();
      for (int i = first; i < first + BATCH; i++) {
        Map<String, Value> one =
            Map.of(prefix + "tiny" + i, new Value(random.nextInt(1, 64), random.nextLong()));
        puts.put(one, send(one, client.allocator()));
      }
      for (Map.Entry<Map<String, Value>, CompletableFuture<?>> put : puts.entrySet()) {
        fits &= settle(put.getKey(), put.getValue());
      }
    }
  }

  /** Puts tensors and groups of up to 4 MiB each, and fetches and deletes some, at random. */
  void churn(int steps, boolean mayReconnect)
      throws IOException, ExecutionException, InterruptedException {
    for (int step = 0; step < steps; step++) {
      int choice = random.nextInt(100);
      String key = churnedKey();
      if (choice < 70) {
        Map<String, Value> values = new LinkedHashMap<>();
        for (int count = choice < 10 ? 4 : 1; count > 0; count--) {
          values.put(churnedKey(), anyValue());
        }
        var unused = settle(values, send(values, anyAllocator()));
      } else if (choice < 93) {
        check(acknowledged.containsKey(key) ? List.of(key) : List.of());
      } else if (choice < 98) {
        delete(List.of(key));
      } else if (mayReconnect) {
        abortPartWay();
      }
    }
  }

  private String churnedKey() {
    return prefix + "large" + random.nextInt(CHURNED_KEYS);
  }

  // Half are large, so that the store fills soon.
  private Value anyValue() {
    double log2 = random.nextDouble(random.nextBoolean() ? 0 : LARGEST_LOG2 - 3, LARGEST_LOG2);
    return new Value((int) Math.pow(2, log2), random.nextLong());
  }

  private Allocator anyAllocator() {
    int choice = random.nextInt(4);
    return choice == 0 ? dedicated : choice == 1 ? Allocator.global() : client.allocator();
  }

  // Nobody can know whether this put was stored, so it has a key that is never checked.
  private void abortPartWay() throws IOException, InterruptedException {
    var unused = send(Map.of(prefix + "abandoned", anyValue()), anyAllocator());
    client.abort();
    for (int tries = 1; ; tries++) {
      try {
        client = TensorClient.connect(address, options);
        figures.accept("aborted_connections", 1);
        return;
      } catch (IOException full) { // The server may still be closing a crowd's connections.
        if (tries == 100) {
          throw full;
        }
        Thread.sleep(100);
      }
    }
  }

  private CompletableFuture<?> send(Map<String, Value> values, Allocator allocator) {
    Map<String, Tensor> tensors = new LinkedHashMap<>();
    values.forEach(
        (key, value) ->
            tensors.put(key, Tensor.copyOf(allocator, value.bytes(), Shape.of(value.size))));
    try (NamedTensors group = NamedTensors.of(tensors)) {
      String first = group.names().iterator().next();
      return group.size() == 1 ? client.put(first, group.get(first)) : client.putAll(group);
    }
  }

  /** Waits for a put, and returns whether it was stored. It may fail only for lack of room. */
  private boolean settle(Map<String, Value> values, CompletableFuture<?> put)
      throws ExecutionException, InterruptedException {
    try {
      var unused = await(put);
    } catch (ExecutionException failure) {
      if (!(failure.getCause() instanceof TransferException refusal)
          || refusal.rule().orElse(null) != Rule.NO_ROOM) {
        throw failure;
      }
      boolean ofHeap = String.valueOf(refusal.getMessage()).contains("heap");
      figures.accept(ofHeap ? "refused_keys" : "refused_bytes", 1);
      return false;
    }
    acknowledged.putAll(values);
    figures.accept("acknowledged", values.size());
    return true;
  }

  void checkAll() throws ExecutionException, InterruptedException {
    check(List.copyOf(acknowledged.keySet()));
  }

  private void check(List<String> keys) throws ExecutionException, InterruptedException {
    inBatches(keys, key -> client.fetch(key).thenAccept(fetched -> compare(key, fetched)));
    figures.accept("fetched_back", keys.size());
  }

  private void compare(String key, ReceivedTensor fetched) {
    try (fetched) {
      Value wanted = requireNonNull(acknowledged.get(key));
      if (!Arrays.equals(fetched.tensor().toByteArray(), wanted.bytes())) {
        throw new IllegalStateException(key + " does not hold what was acknowledged");
      }
    }
  }

  /** Deletes about this share of its keys. */
  void delete(double share) throws ExecutionException, InterruptedException {
    delete(acknowledged.keySet().stream().filter(ignored -> random.nextDouble() < share).toList());
  }

  private void delete(List<String> keys) throws ExecutionException, InterruptedException {
    inBatches(
        keys,
        key ->
            client
                .delete(key)
                .thenAccept(
                    found -> {
                      if (found != acknowledged.containsKey(key)) {
                        throw new IllegalStateException(key + (found ? " appeared" : " was lost"));
                      }
                    }));
    keys.forEach(acknowledged::remove);
  }

  void finish() throws ExecutionException, InterruptedException {
    delete(1);
    client.close();
  }

  private static void inBatches(List<String> keys, Function<String, CompletableFuture<?>> start)
      throws ExecutionException, InterruptedException {
    for (int first = 0; first < keys.size(); first += BATCH) {
      List<CompletableFuture<?>> started = new ArrayList<>();
      for (String key : keys.subList(first, Math.min(keys.size(), first + BATCH))) {
        started.add(start.apply(key));
      }
      var unused = await(CompletableFuture.allOf(started.toArray(CompletableFuture<?>[]::new)));
    }
  }

  private static <T> T await(CompletableFuture<T> answer)
      throws ExecutionException, InterruptedException {
    return answer.orTimeout(Soak.PATIENCE.toSeconds(), TimeUnit.SECONDS).get();
  }
}
