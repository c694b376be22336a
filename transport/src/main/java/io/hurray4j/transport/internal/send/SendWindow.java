package io.hurray4j.transport.internal.send;

import io.hurray4j.runtime.interop.DescriptorBudget;
import io.hurray4j.transport.SendQueueFullException;
import io.hurray4j.transport.internal.connection.Link;
import io.hurray4j.transport.internal.connection.LoopFuture;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts a client's unanswered transfers against its limit. One that sends tensors may hold a
 * segment's file descriptor, so it also asks the application to wait for those while descriptors
 * run out. Usable from any thread, but for {@link #poll}.
 */
public final class SendWindow {
  private static final long LEAST_WEIGHT = 16 << 10;

  private final long limitBytes;
  private final Link link;
  private final AtomicLong queued = new AtomicLong();
  private final AtomicInteger withTensors = new AtomicInteger();
  private final Queue<CompletableFuture<Void>> waiting = new ConcurrentLinkedQueue<>();

  public SendWindow(long limitBytes, Link link) {
    this.limitBytes = limitBytes;
    this.link = link;
  }

  public boolean hasRoom() {
    return queued.get() < limitBytes && !isShortOfDescriptors();
  }

  private boolean isShortOfDescriptors() {
    return DescriptorBudget.SEGMENT.isRunningOut() && withTensors.get() > 0;
  }

  private boolean isHalfEmpty() {
    return queued.get() <= limitBytes / 2;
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
    admitWaiting(); // It may have emptied meanwhile.
    link.wake();
    return room;
  }

  /** Counts a transfer that sends {@code bytes} of tensors, until it leaves with the same count. */
  public void enter(long bytes) throws SendQueueFullException {
    long weight = weigh(bytes);
    if (queued.getAndUpdate(now -> now < limitBytes ? now + weight : now) >= limitBytes) {
      throw new SendQueueFullException(limitBytes);
    }
    if (bytes > 0) {
      withTensors.incrementAndGet();
    }
  }

  public void leave(long bytes) {
    if (bytes > 0) {
      withTensors.decrementAndGet();
    }
    queued.addAndGet(-weigh(bytes));
    admitWaiting();
  }

  /** Watches for the descriptors that other connections free, of which no event tells. */
  public void poll() {
    admitWaiting();
    if (!waiting.isEmpty() && isHalfEmpty()) {
      link.wakeLater();
    }
  }

  private long weigh(long bytes) {
    return Math.clamp(bytes, Math.min(LEAST_WEIGHT, limitBytes), limitBytes);
  }

  private void admitWaiting() {
    // One at a time, since what is chained to each may fill the queue again.
    while (!waiting.isEmpty() && isHalfEmpty() && !isShortOfDescriptors()) {
      CompletableFuture<Void> room = waiting.poll();
      if (room == null) {
        return;
      }
      room.complete(null);
    }
  }
}
