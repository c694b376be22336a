package io.hurray4j.transport.internal.netty;

import io.hurray4j.transport.internal.ring.PollingCredit;
import io.netty.channel.SingleThreadEventLoop;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Polls the open rings of one event loop, as a task of that loop. It polls in short slices, between
 * which the loop serves its sockets; it ends a slice early for another task; and while it waits it
 * offers the CPU to any thread that wants it. Once no message has come for a while, it closes the
 * rings and the loop sleeps as usual.
 */
final class RingPoller {
  private static final long PATIENCE_NANOS = 100_000;
  private static final long SLICE_NANOS = 25_000;
  private static final long SPIN_NANOS = 3_000;
  private static final long LONG_YIELD_NANOS = 1_500;
  private static final long RING_IDLE_NANOS = 5_000_000;

  private static final LoopLocal<RingPoller> OF_THREAD = new LoopLocal<>();

  private final SingleThreadEventLoop loop;
  private final List<RingInput> watched = new ArrayList<>();
  private final Runnable slice = this::runSlice;

  private long now = System.nanoTime();
  private final PollingCredit credit = new PollingCredit(PATIENCE_NANOS, now);
  private long waitedNanos;
  private boolean scheduled;
  private boolean polling;
  private boolean sharesCpu;

  private RingPoller(SingleThreadEventLoop loop) {
    this.loop = loop;
  }

  /** Returns the poller of the calling thread, which is that of {@code loop}. */
  static RingPoller of(SingleThreadEventLoop loop) {
    RingPoller poller = OF_THREAD.get();
    if (poller == null || !poller.loop.equals(loop)) {
      poller = new RingPoller(loop);
      OF_THREAD.set(poller);
    }
    return poller;
  }

  /** Returns whether rings keep the calling thread's loop from sleeping. */
  static boolean keepsLoopAwake() {
    RingPoller poller = OF_THREAD.get();
    return poller != null && poller.scheduled;
  }

  /** Notes that a connection with rings has work, and returns whether the loop now polls. */
  boolean onTraffic() {
    if (!polling) {
      now = System.nanoTime();
      polling = credit.allowsPolling(now) && PollingLoops.hasRoom();
    } else if (waitedNanos > 0) {
      credit.settle(waitedNanos, now);
      polling = credit.allowsPolling(now);
    }
    waitedNanos = 0;
    return polling;
  }

  /** Returns the last reading of the clock, which is recent after {@link #onTraffic}. */
  long now() {
    return now;
  }

  /** Reads a ring until it can be left. */
  void watch(RingInput ring) {
    watched.add(ring);
    schedule();
  }

  // A loop runs an ordinary task that submits itself for up to a second before it looks at its
  // sockets. One that is scheduled waits for the loop's next turn, even with no delay.
  private void schedule() {
    if (!scheduled) {
      scheduled = true;
      var unused = loop.schedule(slice, 0, TimeUnit.NANOSECONDS);
    }
  }

  private void runSlice() {
    polling &= PollingLoops.enter();
    try {
      poll();
    } finally {
      PollingLoops.leave();
      scheduled = false;
      watched.removeIf(ring -> ring.tryLeave(polling, now - RING_IDLE_NANOS));
      if (watched.isEmpty()) {
        polling = false;
      } else {
        schedule();
      }
    }
  }

  private void poll() {
    now = System.nanoTime();
    long sliceEnd = now + SLICE_NANOS;
    do {
      if (readDue()) {
        now = System.nanoTime();
      } else if (credit.isTooLong(waitedNanos)) {
        credit.settle(waitedNanos, now);
        waitedNanos = 0;
        polling = false;
      } else if (polling) {
        pause();
      }
    } while (polling && now - sliceEnd < 0 && loop.pendingTasks() == 0);
  }

  private boolean readDue() {
    boolean found = false;
    for (int i = 0; i < watched.size(); i++) { // A read may add to the list.
      found |= watched.get(i).readIfDue();
    }
    return found;
  }

  // The thread that we wait for may need this very CPU. A yield that takes long says that some
  // thread did, and then the next wait begins with one.
  @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on it.
  private void pause() {
    boolean yields = sharesCpu || waitedNanos >= SPIN_NANOS;
    if (yields) {
      Thread.yield();
    } else {
      Thread.onSpinWait();
    }
    long before = now;
    now = System.nanoTime();
    waitedNanos += now - before;
    sharesCpu = yields && now - before >= LONG_YIELD_NANOS;
  }
}
