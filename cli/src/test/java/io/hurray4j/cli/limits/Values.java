package io.hurray4j.cli.limits;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransferPath;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** Puts and checks tensors whose bytes follow from their key and a version. Programs use it too. */
final class Values {
  private Values() {}

  static byte[] of(String key, int size, int version) {
    byte[] bytes = new byte[size];
    new SplittableRandom(((long) version << 32) + key.hashCode()).nextBytes(bytes);
    return bytes;
  }

  static Tensor tensor(Allocator allocator, String key, int size, int version) {
    MemorySegment bytes = MemorySegment.ofArray(of(key, size, version));
    return Tensor.wrap(ElementType.UINT8, Shape.of(size), allocator.copyOf(bytes));
  }

  static CompletableFuture<Receipt> put(TensorClient client, String key, int size, int version) {
    try (Tensor tensor = tensor(client.allocator(), key, size, version)) {
      return client.put(key, tensor);
    }
  }

  /** Fetches a tensor, checks every byte, and returns how it came. */
  static TransferPath check(TensorClient client, String key, int size, int version)
      throws Exception {
    return compare(get(client.fetch(key)), size, version);
  }

  /** Checks many tensors, 32 at a time, and returns the ways in which they came. */
  static Set<TransferPath> checkAll(TensorClient client, List<String> keys, int size, int version)
      throws Exception {
    Set<TransferPath> paths = EnumSet.noneOf(TransferPath.class);
    for (List<String> batch : batches(keys, 32)) {
      for (CompletableFuture<ReceivedTensor> fetch : batch.stream().map(client::fetch).toList()) {
        paths.add(compare(get(fetch), size, version));
      }
    }
    return paths;
  }

  /** Puts many tensors, 32 or about 2 MiB at a time. */
  static void putAll(TensorClient client, Allocator from, List<String> keys, int size, int version)
      throws Exception {
    int window = Math.clamp((2 << 20) / size, 1, 32);
    for (List<String> batch : batches(keys, window)) {
      List<CompletableFuture<Receipt>> puts = new ArrayList<>();
      for (String key : batch) {
        try (Tensor tensor = tensor(from, key, size, version)) {
          puts.add(client.put(key, tensor));
        }
      }
      get(CompletableFuture.allOf(puts.toArray(CompletableFuture<?>[]::new)));
    }
  }

  private static List<List<String>> batches(List<String> keys, int size) {
    return IntStream.iterate(0, from -> from < keys.size(), from -> from + size)
        .mapToObj(from -> keys.subList(from, Math.min(from + size, keys.size())))
        .toList();
  }

  static List<String> keys(String prefix, int from, int to) {
    return IntStream.range(from, to).mapToObj(i -> prefix + i).toList();
  }

  private static TransferPath compare(ReceivedTensor received, int size, int version) {
    String key = received.key();
    try (received;
        View view = received.tensor().bytes(0).read()) {
      if (!Arrays.equals(view.segment().toArray(JAVA_BYTE), of(key, size, version))) {
        throw new AssertionError(key + " does not hold version " + version);
      }
      return received.path();
    }
  }

  static void putAndCheck(TensorClient client, String key, int size) throws Exception {
    get(put(client, key, size, 0));
    check(client, key, size, 0);
  }

  static <T> T get(CompletableFuture<T> future) throws Exception {
    return future.get(40, TimeUnit.SECONDS);
  }
}
