package io.hurray4j.transport.internal.send;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Decides whose turn it is to send. Tasks with one key form a lane and go in order; the heads of
 * the lanes take turns, so a large tensor does not hold up a small one.
 */
final class SendScheduler {
  // The peer sets a whole tensor's memory aside at its first frame, so few large ones go at once.
  private static final int MAX_BULK = 4;

  private final boolean interleaving;
  private final Map<String, SendTask> lastInLane = new HashMap<>();
  private final Deque<SendTask> ready = new ArrayDeque<>();
  private final Deque<SendTask> awaitingBulkSlot = new ArrayDeque<>();
  private final Deque<SendTask> awaitingStream = new ArrayDeque<>();
  // A task that spans keys waits here for the lanes to empty, and later ones wait here for it.
  private final Deque<SendTask> awaitingLanes = new ArrayDeque<>();
  private boolean isSpanning;
  private int bulk;

  SendScheduler(boolean interleaving) {
    this.interleaving = interleaving;
  }

  void add(SendTask task) {
    task.isScheduled = true;
    if (lane(task) == null) {
      resume(task);
    } else if (awaitingLanes.isEmpty() && mayJoinLane(task)) {
      joinLane(task);
    } else {
      enqueue(task, awaitingLanes);
    }
  }

  private boolean mayJoinLane(SendTask task) {
    return !isSpanning && (!task.spansKeys() || lastInLane.isEmpty());
  }

  private void joinLane(SendTask task) {
    isSpanning = task.spansKeys();
    task.isAdmitted = true;
    task.before = lastInLane.put(requireNonNull(lane(task)), task);
    if (task.before == null) {
      resume(task);
    } else {
      task.before.after = task;
    }
  }

  /** Returns the task whose turn it is, which gets no other until it is resumed. */
  @Nullable SendTask next(boolean streamIsFree) {
    Deque<SendTask> from =
        bulk < MAX_BULK && !awaitingBulkSlot.isEmpty()
            ? awaitingBulkSlot
            : streamIsFree && !awaitingStream.isEmpty() ? awaitingStream : ready;
    return poll(from);
  }

  /** Gives a task another turn, unless it has been removed. */
  void resume(SendTask task) {
    if (task.isScheduled) {
      enqueue(task, ready);
    }
  }

  /** Parks a task, which gives up its slot: one that has a stream may be waiting for just that. */
  void parkUntilStreamIsFree(SendTask task) {
    releaseBulkSlot(task);
    enqueue(task, awaitingStream);
  }

  /** Returns whether {@code task} may send a large tensor. If not, it is parked until it may. */
  boolean admitBulk(SendTask task) {
    if (!task.holdsBulkSlot) {
      if (bulk == MAX_BULK) {
        enqueue(task, awaitingBulkSlot);
        return false;
      }
      bulk++;
      task.holdsBulkSlot = true;
    }
    return true;
  }

  private void releaseBulkSlot(SendTask task) {
    bulk -= task.holdsBulkSlot ? 1 : 0;
    task.holdsBulkSlot = false;
  }

  /** Takes out a task that has been sent or has failed, if it is here. */
  void remove(SendTask task) {
    if (!task.isScheduled) {
      return;
    }
    task.isScheduled = false;
    releaseBulkSlot(task);
    if (task.queue != null) {
      task.queue.remove(task);
    }
    if (task.isAdmitted) {
      leaveLane(task);
    }
    while (!awaitingLanes.isEmpty() && mayJoinLane(awaitingLanes.element())) {
      joinLane(requireNonNull(poll(awaitingLanes)));
    }
  }

  private void leaveLane(SendTask task) {
    isSpanning = false;
    if (task.before != null) {
      task.before.after = task.after;
    }
    if (task.after != null) {
      task.after.before = task.before;
      if (task.before == null) {
        resume(task.after);
      }
    } else if (task.before != null) {
      lastInLane.put(requireNonNull(lane(task)), task.before);
    } else {
      lastInLane.remove(lane(task));
    }
    task.before = null;
    task.after = null;
  }

  private static void enqueue(SendTask task, Deque<SendTask> queue) {
    task.queue = queue;
    queue.add(task);
  }

  private static @Nullable SendTask poll(Deque<SendTask> queue) {
    SendTask task = queue.poll();
    if (task != null) {
      task.queue = null;
    }
    return task;
  }

  private @Nullable String lane(SendTask task) {
    return !interleaving || task.spansKeys() ? "" : task.key();
  }
}
