package io.hurray4j.transport.internal.store;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;

/**
 * The clients that wait for a key, or for a newer version of a prefix. The store's lock guards it.
 * A waiter is forgotten when its future completes or is cancelled.
 */
final class Waiters {
  private record Waiter(long newerThan, CompletableFuture<Void> future) {}

  private final Object storeLock;
  private final Map<String, Set<Waiter>> byKey = new HashMap<>();
  private final Map<String, Set<Waiter>> byPrefix = new HashMap<>();

  Waiters(Object storeLock) {
    this.storeLock = storeLock;
  }

  CompletableFuture<Void> forKey(String key) {
    return add(byKey, key, 0);
  }

  CompletableFuture<Void> forPrefix(String prefix, long newerThan) {
    return add(byPrefix, prefix, newerThan);
  }

  private CompletableFuture<Void> add(Map<String, Set<Waiter>> table, String name, long newerThan) {
    Waiter waiter = new Waiter(newerThan, new CompletableFuture<>());
    table.computeIfAbsent(name, absent -> new HashSet<>()).add(waiter);
    var unused =
        waiter.future.whenComplete(
            (result, failure) -> {
              synchronized (storeLock) {
                table.computeIfPresent(
                    name, (same, all) -> all.remove(waiter) && all.isEmpty() ? null : all);
              }
            });
    return waiter.future;
  }

  /** Returns the futures that a change satisfies, for the caller to complete outside the lock. */
  List<CompletableFuture<Void>> satisfiedBy(
      long version, Collection<String> put, Collection<String> deleted) {
    List<Waiter> found = new ArrayList<>();
    put.forEach(key -> found.addAll(byKey.getOrDefault(key, Set.of())));
    if (!byPrefix.isEmpty()) {
      NavigableSet<String> changed = new TreeSet<>(put);
      changed.addAll(deleted);
      byPrefix.forEach(
          (prefix, waiters) -> {
            String first = changed.ceiling(prefix);
            if (first != null && first.startsWith(prefix)) {
              found.addAll(waiters);
            }
          });
    }
    return found.stream()
        .filter(waiter -> Long.compareUnsigned(version, waiter.newerThan) > 0)
        .map(Waiter::future)
        .toList();
  }

  List<CompletableFuture<Void>> all() {
    List<CompletableFuture<Void>> futures = new ArrayList<>();
    for (Map<String, Set<Waiter>> table : List.of(byKey, byPrefix)) {
      table.values().forEach(waiters -> waiters.forEach(waiter -> futures.add(waiter.future)));
    }
    return futures;
  }
}
