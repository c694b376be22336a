package io.hurray4j.transport.internal.store;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.Limits;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.internal.connection.ProcessBudget;
import io.hurray4j.transport.internal.receive.Origin;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * A store's keys, in the order of their UTF-8 bytes, and the limits on what they name. The store's
 * lock guards it.
 */
final class KeyTable {
  private final NavigableMap<String, StoredTensor> tensors = new TreeMap<>(KeyTable::compare);
  private final long maxBytes;
  private final Limits limits;
  private Charge used = Charge.NONE;
  private long lastSequence;
  private long lastDeletion;

  KeyTable(long maxBytes, Limits limits) {
    this.maxBytes = maxBytes;
    this.limits = limits;
  }

  // Code points sort as UTF-8 does. Chars do not: surrogates come before U+E000.
  private static int compare(String left, String right) {
    int shared = sharedChars(left, right);
    return shared < Math.min(left.length(), right.length())
        ? Integer.compare(left.codePointAt(shared), right.codePointAt(shared))
        : Integer.compare(left.length(), right.length());
  }

  private static int sharedChars(String left, String right) {
    int most = Math.min(left.length(), right.length());
    int shared = 0;
    while (shared < most && left.charAt(shared) == right.charAt(shared)) {
      shared++;
    }
    return shared;
  }

  long usedBytes() {
    return used.bytes();
  }

  long maxBytes() {
    return maxBytes;
  }

  @Nullable StoredTensor get(String key) {
    return tensors.get(key);
  }

  /**
   * Returns the tensors whose keys have {@code prefix}, and follow {@code after} if it is given.
   */
  Stream<StoredTensor> withPrefix(String prefix, @Nullable String after) {
    Map<String, StoredTensor> tail =
        after != null && compare(after, prefix) >= 0
            ? tensors.tailMap(after, false)
            : tensors.tailMap(prefix, true);
    // A submap's own stream would count its entries first.
    return StreamSupport.stream(
            Spliterators.spliteratorUnknownSize(tail.values().iterator(), Spliterator.ORDERED),
            false)
        .takeWhile(stored -> stored.key.startsWith(prefix));
  }

  /** Returns the version of the latest change under {@code prefix}, as spec/calls.md defines it. */
  long versionOf(String prefix) {
    return withPrefix(prefix, null)
        .mapToLong(stored -> stored.history.latestUnder(prefix))
        .max()
        .orElse(lastDeletion);
  }

  /** Returns the keys that {@code update} deletes. */
  List<String> deletedBy(Update update) {
    String prefix = update.replacedPrefix();
    return prefix == null
        ? List.of()
        : withPrefix(prefix, null)
            .map(stored -> stored.key)
            .filter(key -> !update.tensors().containsKey(key))
            .toList();
  }

  List<String> keysInPutOrder() {
    return tensors.values().stream()
        .sorted(Comparator.comparingLong(stored -> stored.sequence))
        .map(stored -> stored.key)
        .toList();
  }

  /** Throws {@link NoRoomException} unless all of {@code update} would fit in place of its keys. */
  void requireRoom(Update update) {
    Origin origin = update.origin();
    AtomicLong account = origin == null ? null : origin.storedBytes();
    Charge wanted = Charge.NONE;
    Charge freed = Charge.NONE;
    long freedOwnBytes = 0;
    List<String> affected = new ArrayList<>(deletedBy(update));
    for (Map.Entry<String, List<Tensor>> entry : update.tensors().entrySet()) {
      wanted = wanted.plus(Charge.of(entry.getKey(), entry.getValue()));
      affected.add(entry.getKey());
    }
    for (String key : affected) {
      StoredTensor earlier = tensors.get(key);
      if (earlier != null) {
        freed = freed.plus(earlier.charge);
        freedOwnBytes += Objects.equals(earlier.account, account) ? earlier.charge.bytes() : 0;
      }
    }
    Charge kept = used.plus(freed.negated());
    require("the store", "bytes", wanted.bytes(), kept.bytes(), maxBytes);
    require(
        "the store",
        "bytes of keys and descriptors",
        wanted.metadataBytes(),
        kept.metadataBytes(),
        limits.maxMetadataBytes());
    require("the store", "keys", wanted.keys() - freed.keys(), used.keys(), limits.maxTensors());
    require(
        "the store",
        "bytes of the JVM's heap",
        wanted.heapBytes() - freed.heapBytes(),
        ProcessBudget.STORES.used(),
        ProcessBudget.STORES.limit());
    if (origin != null) {
      long held = origin.storedBytes().get() - freedOwnBytes;
      require("'connection'", "bytes", wanted.bytes(), held, origin.maxStoredBytes());
    }
  }

  private static void require(String whose, String unit, long wanted, long used, long limit) {
    long free = Math.max(0, limit - used);
    if (wanted > free) {
      throw new NoRoomException(
          whose
              + " has no room: "
              + wanted
              + " "
              + unit
              + " wanted, "
              + free
              + " free of "
              + limit);
    }
  }

  /** Makes {@code fresh} the value of its key, and returns the earlier one if there was one. */
  @Nullable StoredTensor put(StoredTensor fresh, long version) {
    fresh.history = ChangeHistory.NONE.plus(fresh.key.length(), version);
    StoredTensor earlier = tensors.put(fresh.key, fresh);
    fresh.sequence = earlier != null ? earlier.sequence : ++lastSequence;
    setCurrent(fresh, true);
    if (earlier != null) {
      setCurrent(earlier, false);
    }
    return earlier;
  }

  /** Removes a key that is there, and returns its value. */
  StoredTensor remove(String key, long version) {
    StoredTensor earlier = requireNonNull(tensors.remove(key));
    setCurrent(earlier, false);
    lastDeletion = version;
    noteDeletion(tensors.lowerEntry(key), key, version);
    noteDeletion(tensors.higherEntry(key), key, version);
    return earlier;
  }

  private static void noteDeletion(
      Map.@Nullable Entry<String, StoredTensor> neighbour, String deleted, long version) {
    if (neighbour != null) {
      StoredTensor stored = neighbour.getValue();
      stored.history = stored.history.plus(sharedChars(stored.key, deleted), version);
    }
  }

  List<StoredTensor> removeAll() {
    List<StoredTensor> all = List.copyOf(tensors.values());
    tensors.clear();
    all.forEach(stored -> setCurrent(stored, false));
    return all;
  }

  private void setCurrent(StoredTensor stored, boolean current) {
    Charge change = current ? stored.charge : stored.charge.negated();
    stored.isCurrent = current;
    used = used.plus(change);
    ProcessBudget.STORES.add(change.heapBytes());
    if (stored.account != null) {
      stored.account.addAndGet(change.bytes());
    }
  }
}
