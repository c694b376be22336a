package io.hurray4j.runtime.internal.ownership;

import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The young {@link Watched} objects of one thread. Most are closed within microseconds, and a
 * phantom reference would cost more than their allocation. So they wait here, at the price of one
 * array store, and only those that survive several sweeps are armed.
 *
 * <p>The owning thread adds with no lock, and overwrites only slots that are empty or closed. A
 * sweep only empties slots. Moving entries, and sweeping, take the lock.
 */
final class Nursery {
  private static final int FIRST_CAPACITY = 64;
  private static final int RECENT = 8;
  private static final int NO_SLOT = -1;
  private static final long NO_OWNER = -1;
  private static final int STRIPES = 16;
  private static final int CACHE_SIZE = 64;

  private static final Set<Nursery> LISTED = ConcurrentHashMap.newKeySet();

  // Weak, or each thread that has allocated would keep our class loader alive. LISTED holds a
  // nursery while it has entries.
  private static final ThreadLocal<@Nullable WeakReference<Nursery>> OF_THREAD =
      new ThreadLocal<>();
  // A cache in front of that, by thread id. A thread uses only an entry that it has stored itself.
  private static final @Nullable Nursery[] CACHED = new Nursery[CACHE_SIZE];
  // Virtual threads can number millions, so they share a few nurseries under their locks.
  private static final Nursery[] SHARED =
      Stream.generate(() -> new Nursery(NO_OWNER)).limit(STRIPES).toArray(Nursery[]::new);

  private final long ownerId;
  private AtomicReferenceArray<@Nullable Watched> slots = new AtomicReferenceArray<>(0);
  // Slots from here on are empty. Only the adding thread uses it.
  private int size;
  // The slots of the last few entries. One that has closed by its next turn is overwritten, even
  // below open ones, so a program that keeps some objects does not keep their closed neighbours.
  private final int[] recent = IntStream.generate(() -> NO_SLOT).limit(RECENT).toArray();
  private int turn;
  private volatile boolean active;

  private Nursery(long ownerId) {
    this.ownerId = ownerId;
  }

  static void add(Watched young) {
    Thread thread = Thread.currentThread();
    if (thread.isVirtual()) {
      Nursery shared = SHARED[(int) (thread.threadId() % STRIPES)];
      synchronized (shared) {
        shared.push(young);
      }
    } else {
      long id = thread.threadId();
      Nursery cached = CACHED[(int) id & (CACHE_SIZE - 1)];
      (cached != null && cached.ownerId == id ? cached : ofThread(id)).push(young);
    }
  }

  private static Nursery ofThread(long id) {
    WeakReference<Nursery> weak = OF_THREAD.get();
    Nursery nursery = weak == null ? null : weak.get();
    if (nursery == null) {
      nursery = new Nursery(id);
      OF_THREAD.set(new WeakReference<>(nursery));
    }
    int index = (int) id & (CACHE_SIZE - 1);
    Nursery other = CACHED[index];
    if (other == null || !other.active) { // Two busy threads would only evict each other.
      CACHED[index] = nursery;
    }
    return nursery;
  }

  private void push(Watched young) {
    turn = (turn + 1) & (RECENT - 1);
    int slot = recent[turn];
    if (slot == NO_SLOT || isOpen(slots.getPlain(slot))) {
      if (size == slots.length()) {
        compact();
      }
      slot = size++;
      recent[turn] = slot;
    }
    slots.setRelease(slot, young);
    if (!active) {
      activate();
    }
  }

  private static boolean isOpen(@Nullable Watched entry) {
    return entry != null && !entry.isUnwatched;
  }

  private synchronized void activate() {
    compact(); // Shrinks an array that an earlier burst grew.
    active = true;
    LISTED.add(this);
    LeakDetector.requestSweep();
  }

  /** Moves the open entries to the start of an array that has room for three times more. */
  private synchronized void compact() {
    // The entries have left the caches by now, so each is looked at only once.
    @Nullable Watched[] open = new Watched[size];
    int kept = 0;
    for (int i = 0; i < size; i++) {
      Watched entry = slots.getPlain(i);
      if (isOpen(entry)) {
        open[kept++] = entry;
      }
    }
    slots = new AtomicReferenceArray<>(Arrays.copyOf(open, Math.max(FIRST_CAPACITY, 4 * kept)));
    size = kept;
    Arrays.fill(recent, NO_SLOT);
  }

  static boolean anyListed() {
    return !LISTED.isEmpty();
  }

  /**
   * Forgets what has closed, and arms what earlier sweeps have found open {@code armingAge} times.
   *
   * @return the bytes held by what is open and still young
   */
  static long sweepAll(int armingAge) {
    return LISTED.stream().mapToLong(nursery -> nursery.sweep(armingAge)).sum();
  }

  private synchronized long sweep(int armingAge) {
    long youngBytes = 0;
    boolean empty = true;
    for (int i = 0; i < slots.length(); i++) {
      Watched entry = slots.getAcquire(i);
      if (entry == null) {
        continue;
      }
      empty = false;
      if (entry.isOpen()) {
        if (entry.age++ < armingAge) {
          youngBytes += entry.heldBytes();
          continue;
        }
        entry.arm();
      }
      slots.compareAndSet(i, entry, null);
    }
    // It takes two empty sweeps to leave the list: an add that raced the first is seen by the next.
    if (empty && !active) {
      LISTED.remove(this);
    } else if (empty) {
      active = false;
    }
    return youngBytes;
  }
}
