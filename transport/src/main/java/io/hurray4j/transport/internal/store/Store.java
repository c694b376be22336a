package io.hurray4j.transport.internal.store;

import io.hurray4j.codec.Limits;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Holder;
import io.hurray4j.transport.internal.connection.Composites;
import io.hurray4j.transport.internal.connection.Workers;
import io.hurray4j.transport.internal.receive.Origin;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The state behind a {@code TensorStore}: keys, their memory, and who waits for them. Usable from
 * any thread. An update is copied outside the lock, and then replaces all its keys under it.
 */
public final class Store {
  private static final long QUICK_COPY_BYTES = 256 << 10;
  private static final int HOLDERS_IN_MESSAGES = 8;

  /** Reads one version of a prefix. Its tensors stay open and current during the call. */
  public interface PrefixReader {
    void read(Map<String, List<Tensor>> tensors, long version);
  }

  /** What a change leaves to do outside the lock. */
  private record Change(
      List<StoredTensor> unused, int deletedKeys, List<CompletableFuture<Void>> woken) {}

  private final KeyTable keys;
  private final StoreMemory memory;
  private final StoreDevices devices;
  private final Repacker repacker;
  private final Readers readers;
  private final Waiters waiters = new Waiters(this);
  private boolean closed;

  public Store(long maxBytes, Limits limits) {
    this.keys = new KeyTable(maxBytes, limits);
    this.memory = new StoreMemory(maxBytes);
    this.devices = new StoreDevices(memory.allocator());
    this.repacker = new Repacker(this, memory);
    this.readers = new Readers(keys, memory);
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

  /**
   * Stores whole tensors for the application, all or none. The caller still closes them.
   *
   * @param replacedPrefix the prefix whose other keys are deleted, or null
   * @return how many keys were deleted
   */
  public int put(Map<String, List<Tensor>> tensors, @Nullable String replacedPrefix) {
    try (Update update = new Update(tensors, replacedPrefix, null)) {
      return apply(update);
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

  /**
   * Replaces all the keys of {@code update}, or throws {@link NoRoomException} and none. Returns
   * how many other keys it deleted.
   */
  int apply(Update update) {
    if (StoreDevices.concerns(update)) {
      requireRoom(update);
      try {
        devices.settle(update);
      } catch (NoRoomException full) {
        throw namingHolders(String.valueOf(full.getMessage()));
      }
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
    Change change = new Change(placed, 0, List.of());
    try {
      copies.run();
      synchronized (this) {
        requireRoom(update);
        change = commit(placed, keys.deletedBy(update));
      }
    } finally {
      finish(change);
    }
    return change.deletedKeys;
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
    return namingHolders(
        "the store has no room: "
            + memory.wantedBytes(update)
            + " bytes wanted, "
            + Math.max(0, memory.freeBytes())
            + " free of "
            + maxBytes()
            + "; earlier versions count until they are replaced and no reader holds them");
  }

  private synchronized NoRoomException namingHolders(String why) {
    List<Holder> holders = readers.holders();
    StringJoiner text = new StringJoiner("; ").add(why);
    holders.stream().limit(HOLDERS_IN_MESSAGES).forEach(holder -> text.add(holder.toString()));
    if (holders.size() > HOLDERS_IN_MESSAGES) {
      text.add((holders.size() - HOLDERS_IN_MESSAGES) + " more clients keep less");
    }
    return new NoRoomException(text.toString());
  }

  /** Returns the clients that hold tensors which have been replaced or deleted. */
  public synchronized List<Holder> holders() {
    requireOpen();
    return readers.holders().stream().filter(holder -> holder.heldBytes() > 0).toList();
  }

  /** Notes a connection that is about to be lent tensors. */
  synchronized void addReader(Origin connection) {
    readers.add(connection);
  }

  /** Puts and deletes keys under one new version. The caller holds the lock. */
  private Change commit(List<StoredTensor> placed, List<String> deleted) {
    long version = VersionClock.next();
    List<StoredTensor> unused = new ArrayList<>();
    List<String> put = new ArrayList<>(placed.size());
    deleted.forEach(key -> unused.add(keys.remove(key, version)));
    for (StoredTensor fresh : placed) {
      put.add(fresh.key);
      StoredTensor earlier = keys.put(fresh, version);
      if (earlier != null) {
        unused.add(earlier);
      }
    }
    return new Change(unused, deleted.size(), waiters.satisfiedBy(version, put, deleted));
  }

  private void finish(Change change) {
    drop(change.unused);
    change.woken.forEach(waiter -> waiter.complete(null));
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
    Change change;
    synchronized (this) {
      if (keys.get(key) == null) {
        return false;
      }
      change = commit(List.of(), List.of(key));
    }
    finish(change);
    return true;
  }

  /**
   * Removes a key for a client, who must not be told that it was absent if the store has closed.
   */
  boolean removeForClient(String key) {
    boolean wasThere = remove(key);
    if (!wasThere) {
      requireOpen();
    }
    return wasThere;
  }

  /** Returns a share of the parts under {@code key}, or an empty list. */
  public synchronized List<Tensor> get(String key) {
    requireOpen();
    StoredTensor stored = keys.get(key);
    return stored == null ? List.of() : Composites.share(stored.parts);
  }

  public synchronized void readAll(String prefix, PrefixReader reader) {
    requireOpen();
    Map<String, List<Tensor>> found = new LinkedHashMap<>();
    keys.withPrefix(prefix, null).forEachOrdered(stored -> found.put(stored.key, stored.parts));
    reader.read(found, keys.versionOf(prefix));
  }

  /** Returns what {@code reader} makes of the keys, which do not change during the call. */
  synchronized <T> T read(Function<KeyTable, T> reader) {
    requireOpen();
    return reader.apply(keys);
  }

  /** Returns a future that completes once {@code key} is there. Cancelling it ends the wait. */
  synchronized CompletableFuture<Void> whenPresent(String key) {
    requireOpen();
    return keys.get(key) != null ? CompletableFuture.completedFuture(null) : waiters.forKey(key);
  }

  /** Likewise, once the version of {@code prefix} is above the unsigned {@code version}. */
  synchronized CompletableFuture<Void> whenNewer(String prefix, long version) {
    requireOpen();
    return Long.compareUnsigned(keys.versionOf(prefix), version) > 0
        ? CompletableFuture.completedFuture(null)
        : waiters.forPrefix(prefix, version);
  }

  private synchronized void requireRoom(Update update) {
    requireOpen();
    keys.requireRoom(update);
  }

  private synchronized void requireOpen() {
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
      waiting = waiters.all();
      memory.shutDown();
    }
    drop(all);
    devices.close();
    waiting.forEach(waiter -> waiter.completeExceptionally(closedException()));
  }
}
