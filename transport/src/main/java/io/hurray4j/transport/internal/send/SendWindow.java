package io.hurray4j.transport.internal.send;

import io.hurray4j.runtime.interop.DescriptorBudget;
import io.hurray4j.transport.SendQueueFullException;
import io.hurray4j.transport.internal.connection.Link;
import io.hurray4j.transport.internal.connection.LoopFuture;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts a client's unanswered transfers against its limit. Each may hold a segment's file
 * descriptor, so it also asks the application to wait while those run out. Usable from any thread.
 */
public final class SendWindow {
  private static final long LEAST_WEIGHT = 16 << 10;

  private final long limitBytes;
  private final Link link;
  private final AtomicLong queued = new AtomicLong();
  private final Queue<CompletableFuture<Void>> waiting = new ConcurrentLinkedQueue<>();

  public SendWindow(long limitBytes, Link link) {
    this.limitBytes = limitBytes;
    this.link = link;
  }

  public boolean hasRoom() {
    return queued.get() < limitBytes && !isShortOfDescriptors();
  }

  private boolean isShortOfDescriptors() {
    return DescriptorBudget.SEGMENT.isRunningOut() && !isEmpty();
  }

  public boolean isEmpty() {
    return queued.get() == 0;
  }

  public CompletableFuture<Void> whenRoom() {
    if (hasRoom()) {
      return CompletableFuture.completedFuture(null);
    }
    CompletableFuture<Void> room = new LoopFuture<>(link::inEventLoop);
    waiting.add(room);
    leave(0); // It may have emptied meanwhile.
    return room;
  }

  /** Returns the weight to give back to {@link #leave}. */
  public long enter(long bytes) throws SendQueueFullException {
    long weight = Math.clamp(bytes, Math.min(LEAST_WEIGHT, limitBytes), limitBytes);
    if (queued.getAndUpdate(now -> now < limitBytes ? now + weight : now) >= limitBytes) {
      throw new SendQueueFullException(limitBytes);
    }
    return weight;
  }

  public void leave(long weight) {
    queued.addAndGet(-weight);
    // One at a time, since what is chained to each may fill the queue again.
    while (!waiting.isEmpty() && queued.get() <= limitBytes / 2 && !isShortOfDescriptors()) {
      CompletableFuture<Void> room = waiting.poll();
      if (room == null) {
        return;
      }
      room.complete(null);
    }
  }
}
