package io.hurray4j.transport.internal.store;

import static java.util.Objects.requireNonNullElse;

import io.hurray4j.codec.Limits;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.internal.connection.Composites;
import io.hurray4j.transport.internal.connection.Workers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The state behind a {@code TensorStore}: keys, their memory, and who waits for them. Usable from
 * any thread. An update is copied outside the lock, and then replaces all its keys under it.
 */
public final class Store {
  private static final long QUICK_COPY_BYTES = 256 << 10;

  private final KeyTable keys;
  private final StoreMemory memory;
  private final StoreDevices devices;
  private final Repacker repacker;
  private final Map<String, Set<CompletableFuture<Void>>> waiters = new HashMap<>();
  private boolean closed;

  public Store(long maxBytes, Limits limits) {
    this.keys = new KeyTable(maxBytes, limits);
    this.memory = new StoreMemory(maxBytes);
    this.devices = new StoreDevices(memory.allocator());
    this.repacker = new Repacker(this, memory);
  }

  public Allocator allocator() {
    return memory.allocator();
  }

  public DeviceContext deviceContext(DeviceContext parent) {
    return devices.context(parent);
  }

  public long maxBytes() {
    return keys.maxBytes();
  }

  public synchronized long usedBytes() {
    return keys.usedBytes();
  }

  public synchronized List<String> keys() {
    return keys.keysInPutOrder();
  }

  /** Stores whole tensors for the application, all or none. The caller still closes them. */
  public void put(Map<String, List<Tensor>> tensors) {
    try (Update update = new Update(tensors, null)) {
      apply(update);
    }
  }

  /** Returns whether {@link #apply} would be short enough for an event loop. */
  boolean isQuick(Update update) {
    if (StoreMemory.bytesToCopy(update) > QUICK_COPY_BYTES || StoreDevices.concerns(update)) {
      return false;
    }
    synchronized (this) {
      return shortfall(update) <= 0;
    }
  }

  /** Replaces all the keys of {@code update}, or throws {@link NoRoomException} and none. */
  void apply(Update update) {
    if (StoreDevices.concerns(update)) {
      requireRoom(update);
      devices.settle(update);
    }
    CopyBatch copies = new CopyBatch();
    List<StoredTensor> placed = tryPlace(update, copies);
    if (placed == null) {
      repacker.repackUntil(() -> shortfall(update) <= 0);
      placed = tryPlace(update, copies);
    }
    if (placed == null) {
      throw heldByOtherVersions(update);
    }
    List<StoredTensor> unused = placed;
    try {
      copies.run();
      unused = commit(update, placed);
    } finally {
      drop(unused);
    }
    update.tensors().keySet().forEach(key -> takeWaiters(key).forEach(w -> w.complete(null)));
  }

  private synchronized @Nullable List<StoredTensor> tryPlace(Update update, CopyBatch copies) {
    requireRoom(update);
    return shortfall(update) > 0 ? null : memory.place(update, copies);
  }

  /**
   * Returns how much host memory is missing for {@code update}. A single tensor may pass the limit
   * for a moment by the size of the one that it replaces; a whole checkpoint may not.
   */
  private long shortfall(Update update) {
    Set<String> names = update.tensors().keySet();
    StoredTensor earlier = names.size() == 1 ? keys.get(names.iterator().next()) : null;
    long credit = earlier == null ? 0 : earlier.charge.bytes();
    long wanted = memory.wantedBytes(update);
    return wanted == 0 ? 0 : wanted - credit - memory.freeBytes();
  }

  private synchronized NoRoomException heldByOtherVersions(Update update) {
    return new NoRoomException(
        "the store has no room: "
            + memory.wantedBytes(update)
            + " bytes wanted, "
            + Math.max(0, memory.freeBytes())
            + " free of "
            + maxBytes()
            + "; earlier versions count until they are replaced and no reader holds them");
  }

  /** Returns the tensors that have been replaced. */
  private synchronized List<StoredTensor> commit(Update update, List<StoredTensor> placed) {
    requireRoom(update);
    List<StoredTensor> replaced = new ArrayList<>();
    for (StoredTensor fresh : placed) {
      StoredTensor earlier = keys.put(fresh);
      if (earlier != null) {
        replaced.add(earlier);
      }
    }
    return replaced;
  }

  private void drop(List<StoredTensor> tensors) {
    if (tensors.isEmpty()) {
      return;
    }
    List<List<Tensor>> parts;
    synchronized (this) {
      parts = tensors.stream().map(memory::remove).toList();
    }
    parts.forEach(Workers::close);
    synchronized (this) {
      repacker.tidySoon();
    }
  }

  /** Returns whether {@code key} was there. */
  public boolean remove(String key) {
    StoredTensor earlier;
    synchronized (this) {
      earlier = keys.remove(key);
    }
    return dropIfFound(earlier);
  }

  /**
   * Removes a key for a client, who must not be told that it was absent if the store has closed.
   */
  boolean removeForClient(String key) {
    StoredTensor earlier;
    synchronized (this) {
      requireOpen();
      earlier = keys.remove(key);
    }
    return dropIfFound(earlier);
  }

  private boolean dropIfFound(@Nullable StoredTensor earlier) {
    drop(earlier == null ? List.of() : List.of(earlier));
    return earlier != null;
  }

  /** Returns a share of the parts under {@code key}, or an empty list. */
  public synchronized List<Tensor> get(String key) {
    requireOpen();
    StoredTensor stored = keys.get(key);
    return stored == null ? List.of() : Composites.share(stored.parts);
  }

  /**
   * Shows {@code reader} the tensors with a prefix, which stay open and current during the call.
   */
  public synchronized void readAll(String prefix, Consumer<Map<String, List<Tensor>>> reader) {
    requireOpen();
    Map<String, List<Tensor>> found = new LinkedHashMap<>();
    keys.withPrefix(prefix, null).forEachOrdered(stored -> found.put(stored.key, stored.parts));
    reader.accept(found);
  }

  /** Returns what {@code reader} makes of the keys, which do not change during the call. */
  synchronized <T> T read(Function<KeyTable, T> reader) {
    requireOpen();
    return reader.apply(keys);
  }

  /** Returns a future that completes once {@code key} is there. Cancelling it ends the wait. */
  @SuppressWarnings("UndefinedEquals") // A future is equal only to itself.
  synchronized CompletableFuture<Void> whenPresent(String key) {
    requireOpen();
    if (keys.get(key) != null) {
      return CompletableFuture.completedFuture(null);
    }
    CompletableFuture<Void> waiter = new CompletableFuture<>();
    waiters.computeIfAbsent(key, ignored -> new HashSet<>()).add(waiter);
    var unused = waiter.whenComplete((ignored, ignoredToo) -> forget(key, waiter));
    return waiter;
  }

  @SuppressWarnings("UndefinedEquals") // A future is equal only to itself.
  private synchronized void forget(String key, CompletableFuture<Void> waiter) {
    waiters.computeIfPresent(
        key, (ignored, all) -> all.remove(waiter) && all.isEmpty() ? null : all);
  }

  private synchronized Set<CompletableFuture<Void>> takeWaiters(String key) {
    return requireNonNullElse(waiters.remove(key), Set.of());
  }

  private synchronized void requireRoom(Update update) {
    requireOpen();
    keys.requireRoom(update);
  }

  private void requireOpen() {
    if (closed) {
      throw closedException();
    }
  }

  private static IllegalStateException closedException() {
    return new IllegalStateException("the store is closed");
  }

  public void close() {
    List<StoredTensor> all;
    List<CompletableFuture<Void>> waiting;
    synchronized (this) {
      closed = true;
      all = keys.removeAll();
      waiting = waiters.values().stream().flatMap(Set::stream).toList();
      memory.shutDown();
    }
    drop(all);
    devices.close();
    waiting.forEach(waiter -> waiter.completeExceptionally(closedException()));
  }
}
