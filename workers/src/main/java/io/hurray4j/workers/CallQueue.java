package io.hurray4j.workers;

import io.hurray4j.runtime.Allocator;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;

/**
 * The calls that wait, in batches. Batches leave in the order of their first calls, so none
 * starves; but one that is waiting out its delay holds up no other. Not thread-safe.
 */
final class CallQueue {
  private final Allocator allocator;
  private final SequencedSet<Batch> batches = new LinkedHashSet<>();
  // The batches that later calls may join.
  private final Map<Batch.Key, Batch> open = new HashMap<>();
  private Duration maxDelay;
  private int callCount;
  private long byteCount;

  CallQueue(Allocator allocator, Duration maxDelay) {
    this.allocator = allocator;
    this.maxDelay = maxDelay;
  }

  int callCount() {
    return callCount;
  }

  long byteCount() {
    return byteCount;
  }

  List<PendingCall> calls() {
    return batches.stream().flatMap(batch -> batch.calls().stream()).toList();
  }

  /** Adds a call to its key's open batch, or to a new one, and returns that. */
  Batch add(PendingCall call) {
    Batch.Key key = call.key();
    Batch batch = key == null ? null : open.get(key);
    if (batch != null && batch.hasRoomFor(call.rowCount())) {
      batch.add(call);
    } else {
      batch = new Batch(List.of(call), allocator);
      batches.addLast(batch);
      if (key != null) {
        open.put(key, batch);
      }
    }
    if (!batch.hasRoomFor(1)) {
      seal(batch);
    }
    count(call, batch);
    return batch;
  }

  /** Puts calls that are to be tried again at the front, as a batch that no other joins. */
  void addFirst(List<PendingCall> calls) {
    Batch batch = new Batch(calls, allocator);
    batches.addFirst(batch);
    calls.forEach(call -> count(call, batch));
  }

  /** Removes a call, and returns the batch that it was in, or null if it was not waiting. */
  @Nullable Batch remove(PendingCall call) {
    Batch batch = uncount(call);
    if (batch != null) {
      batch.remove(call);
      if (batch.calls().isEmpty()) {
        batches.remove(batch);
        seal(batch);
      }
    }
    return batch;
  }

  /** Returns whether a batch is among the next {@code count}. */
  boolean isAmongFirst(Batch batch, int count) {
    return batches.stream().limit(count).anyMatch(batch::equals);
  }

  /** Removes and returns the first batch that is due, or null. */
  @Nullable Batch poll(long now) {
    for (Batch batch : batches) {
      if (dueAt(batch) <= now) {
        batches.remove(batch);
        seal(batch);
        batch.calls().forEach(this::uncount);
        return batch;
      }
    }
    return null;
  }

  /** Returns when {@link #poll} will have a batch, or {@link Alarm#NEVER}. */
  long nextDue() {
    long next = Alarm.NEVER;
    for (Batch batch : batches) {
      next = Math.min(next, dueAt(batch));
    }
    return next;
  }

  /** From here on no batch waits for more calls. */
  void endDelays() {
    maxDelay = Duration.ZERO;
  }

  private long dueAt(Batch batch) {
    return maxDelay.isZero() || !batch.equals(open.get(batch.key()))
        ? 0
        : Alarm.after(batch.calls().getFirst().madeAt(), maxDelay);
  }

  private void seal(Batch batch) {
    open.remove(batch.key(), batch);
  }

  private void count(PendingCall call, Batch batch) {
    call.waitsIn = batch;
    callCount++;
    byteCount += call.byteSize();
  }

  private @Nullable Batch uncount(PendingCall call) {
    Batch batch = call.waitsIn;
    if (batch != null) {
      call.waitsIn = null;
      callCount--;
      byteCount -= call.byteSize();
    }
    return batch;
  }
}
