package io.hurray4j.runtime.internal.ownership;

import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** The phantom reference to one {@link Watched} object, and what to release if that leaks. */
final class LeakGuard extends PhantomReference<Object> {
  private static final ReferenceQueue<Object> UNREACHABLE = new ReferenceQueue<>();
  private static final Set<LeakGuard> ARMED = ConcurrentHashMap.newKeySet();
  private static final AtomicLong ARMED_BYTES = new AtomicLong();

  private final String name;
  private final long heldBytes;
  private Runnable action = () -> {};

  private LeakGuard(Watched watched) {
    super(watched.referent(), UNREACHABLE);
    this.name = watched.leakName();
    this.heldBytes = watched.heldBytes();
  }

  static LeakGuard register(Watched watched) {
    LeakGuard guard = new LeakGuard(watched);
    ARMED.add(guard);
    ARMED_BYTES.addAndGet(guard.heldBytes);
    return guard;
  }

  static boolean anyArmed() {
    return !ARMED.isEmpty();
  }

  static long armedBytes() {
    return ARMED_BYTES.get();
  }

  /** Takes the guards that the collector has queued. */
  static List<LeakGuard> queued() {
    List<LeakGuard> found = new ArrayList<>();
    for (Object next = UNREACHABLE.poll(); next != null; next = UNREACHABLE.poll()) {
      found.add((LeakGuard) next);
    }
    return found;
  }

  /** Returns the guards that the collector has cleared, which it queues only some time later. */
  static List<LeakGuard> cleared() {
    return ARMED.stream().filter(guard -> guard.refersTo(null)).toList();
  }

  // Under the lock, so that of two updates that race the later one reads the newer action.
  synchronized void update(Watched watched) {
    action = watched.leakAction();
  }

  /** Ends the watch. Of all callers, one gets true. */
  boolean dismiss() {
    if (!ARMED.remove(this)) {
      return false;
    }
    ARMED_BYTES.addAndGet(-heldBytes);
    clear();
    return true;
  }

  synchronized Runnable action() {
    return action;
  }

  @Override
  public String toString() {
    return heldBytes == 0 ? name : name + " of " + heldBytes + " bytes";
  }
}
