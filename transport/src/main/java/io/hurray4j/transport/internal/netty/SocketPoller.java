package io.hurray4j.transport.internal.netty;

import io.hurray4j.transport.internal.ring.PollingCredit;
import io.netty.util.concurrent.EventExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Keeps an event loop awake while a local peer that has no ring, such as Python, trades messages
 * with it quickly. A loop that has a task due looks at its sockets without sleeping, so this is a
 * task that does nothing but offer the CPU to other threads, and come again.
 */
final class SocketPoller {
  /** Time for a Python method that runs on its server's I/O thread. */
  private static final long PATIENCE_NANOS = 400_000;

  private static final LoopLocal<SocketPoller> OF_THREAD = new LoopLocal<>();

  private final EventExecutor loop;
  private final Runnable turn = this::takeTurn;
  private final PollingCredit credit = new PollingCredit(PATIENCE_NANOS, System.nanoTime());
  private long waitStartNanos;
  private boolean scheduled;
  private boolean waiting;

  private SocketPoller(EventExecutor loop) {
    this.loop = loop;
  }

  /** Returns the poller of the calling thread, which is that of {@code loop}. */
  static SocketPoller of(EventExecutor loop) {
    SocketPoller poller = OF_THREAD.get();
    if (poller == null || !poller.loop.equals(loop)) {
      poller = new SocketPoller(loop);
      OF_THREAD.set(poller);
    }
    return poller;
  }

  /** Notes that such a connection has work. */
  void onTraffic() {
    long now = System.nanoTime();
    endWait(now);
    if (!scheduled && credit.allowsPolling(now) && PollingLoops.hasRoom()) {
      schedule();
    }
  }

  private void takeTurn() {
    scheduled = false;
    long now = System.nanoTime();
    if (waiting && credit.isTooLong(now - waitStartNanos)) {
      endWait(now);
      return;
    }
    waitStartNanos = waiting ? waitStartNanos : now;
    // Beside the rings' poller, this task would only cut its slices short.
    waiting = credit.allowsPolling(now) && !RingPoller.keepsLoopAwake() && pause();
    if (waiting) {
      schedule();
    }
  }

  /** Offers the CPU, which a caller that we have just woken may need. Returns whether to go on. */
  @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on it.
  private static boolean pause() {
    boolean mayPoll = PollingLoops.enter();
    Thread.yield();
    PollingLoops.leave();
    return mayPoll;
  }

  private void endWait(long now) {
    if (waiting) {
      waiting = false;
      credit.settle(now - waitStartNanos, now);
    }
  }

  // As in RingPoller, only a scheduled task lets the loop look at its sockets in between.
  private void schedule() {
    scheduled = true;
    var unused = loop.schedule(turn, 0, TimeUnit.NANOSECONDS);
  }
}
