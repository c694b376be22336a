package io.hurray4j.transport.internal.verb;

import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Streams by a number, with no object made for an entry or a lookup. */
final class StreamTable {
  private final IntObjectMap<Stream> streams = new IntObjectHashMap<>();
  private final int seed = ThreadLocalRandom.current().nextInt();

  @Nullable Stream get(int number) {
    return streams.get(key(number));
  }

  void put(int number, Stream stream) {
    streams.put(key(number), stream);
  }

  void remove(int number) {
    streams.remove(key(number));
  }

  int size() {
    return streams.size();
  }

  /** Returns a copy, in the order in which the streams were made. */
  List<Stream> inOrder() {
    return streams.values().stream().sorted((a, b) -> a.serial - b.serial).toList();
  }

  // The map probes linearly, and would be slow on numbers that count up or that a peer has chosen.
  // Each step here is one to one.
  private int key(int number) {
    int mixed = (number ^ seed) * 0x9E3779B9;
    mixed = (mixed ^ mixed >>> 16) * 0x9E3779B9;
    return mixed ^ mixed >>> 16;
  }
}
