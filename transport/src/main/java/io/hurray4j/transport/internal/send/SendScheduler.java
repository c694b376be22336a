package io.hurray4j.transport.internal.send;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Decides whose turn it is to send. Jobs with one key form a lane and go in order; the heads of the
 * lanes take turns, so a large tensor does not hold up a small one.
 */
public final class SendScheduler {
  // The peer allocates a whole tensor at its first frame, so only a few large ones go at once.
  private static final int MAX_BULK = 4;

  private final boolean interleaving;
  private final Map<String, SendTask> lastInLane = new HashMap<>();
  private final Deque<SendTask> ready = new ArrayDeque<>();
  private final Deque<SendTask> awaitingBulkSlot = new ArrayDeque<>();
  private final Deque<SendTask> awaitingStream = new ArrayDeque<>();
  private int bulk;

  SendScheduler(boolean interleaving) {
    this.interleaving = interleaving;
  }

  void add(SendTask job) {
    job.isScheduled = true;
    job.before = lastInLane.put(lane(job), job);
    if (job.before == null) {
      resume(job);
    } else {
      job.before.after = job;
    }
  }

  /** Returns the job whose turn it is, which gets no other until it is resumed or parked. */
  @Nullable SendTask next(boolean streamIsFree) {
    Deque<SendTask> from =
        bulk < MAX_BULK && !awaitingBulkSlot.isEmpty()
            ? awaitingBulkSlot
            : streamIsFree && !awaitingStream.isEmpty() ? awaitingStream : ready;
    SendTask job = from.poll();
    if (job != null) {
      job.queue = null;
    }
    return job;
  }

  void resume(SendTask job) {
    enqueue(job, ready);
  }

  void parkUntilStreamIsFree(SendTask job) {
    enqueue(job, awaitingStream);
  }

  /** Returns whether {@code job} may go on. If not, it is parked until a large one has gone. */
  boolean admit(SendTask job) {
    if (job.isBulk() && !job.holdsBulkSlot) {
      if (bulk == MAX_BULK) {
        enqueue(job, awaitingBulkSlot);
        return false;
      }
      bulk++;
      job.holdsBulkSlot = true;
    }
    return true;
  }

  /** Takes out a job that has been sent or has failed, if it is here. */
  void remove(SendTask job) {
    if (!job.isScheduled) {
      return;
    }
    job.isScheduled = false;
    bulk -= job.holdsBulkSlot ? 1 : 0;
    if (job.queue != null) {
      job.queue.remove(job);
    }
    if (job.before != null) {
      job.before.after = job.after;
    }
    if (job.after != null) {
      job.after.before = job.before;
      if (job.before == null) {
        resume(job.after);
      }
    } else if (job.before != null) {
      lastInLane.put(lane(job), job.before);
    } else {
      lastInLane.remove(lane(job));
    }
    job.before = null;
    job.after = null;
  }

  /** Returns every job, those of one lane in their order. */
  List<SendTask> all() {
    List<SendTask> jobs = new ArrayList<>();
    for (SendTask last : lastInLane.values()) {
      for (SendTask job = last; job != null; job = job.before) {
        jobs.add(job);
      }
    }
    return jobs.reversed();
  }

  private static void enqueue(SendTask job, Deque<SendTask> queue) {
    job.queue = queue;
    queue.add(job);
  }

  private String lane(SendTask job) {
    return interleaving ? job.key : "";
  }
}
