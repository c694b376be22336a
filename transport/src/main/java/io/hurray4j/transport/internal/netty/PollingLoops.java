package io.hurray4j.transport.internal.netty;

import java.util.concurrent.atomic.AtomicInteger;

/** Counts the event loops that are polling, of which no more may than the process has CPUs. */
final class PollingLoops {
  private static final int MOST = Runtime.getRuntime().availableProcessors();
  private static final AtomicInteger COUNT = new AtomicInteger();

  private PollingLoops() {}

  static boolean hasRoom() {
    return COUNT.get() < MOST;
  }

  /** Counts the caller until it calls {@link #leave}, and returns whether it may go on polling. */
  static boolean enter() {
    return COUNT.incrementAndGet() <= MOST;
  }

  static void leave() {
    COUNT.decrementAndGet();
  }
}
