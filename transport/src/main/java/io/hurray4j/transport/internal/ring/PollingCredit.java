package io.hurray4j.transport.internal.ring;

/**
 * Decides whether a thread polls or sleeps, by what polling has lately gained and lost.
 *
 * <p>A message that is found in time earns a tenth of the longest wait, which is about what the
 * wake-ups would have cost. A wait that finds none, or during which the CPU was given to others for
 * long, is charged in full. A hundredth of the time that passes is earned too, so a thread for
 * which polling does not pay spends only that much on finding out.
 *
 * <p>On a busy machine a polling thread loses its CPU for whole time slices, where a sleeping one
 * would be woken at once, and every channel of its loop waits. So a few such stalls in a row stop
 * polling for a second, whatever it has earned. Times are from {@link System#nanoTime}.
 */
public final class PollingCredit {
  private static final int WAKE_UP_SHARE = 10;
  private static final long MOST_NANOS = 10_000_000;
  private static final int TRIAL_SHARE = 100;

  private static final long STALL_NANOS = 1_000_000;
  private static final long STALL_GAP_NANOS = 50_000_000;
  private static final int MOST_STALLS = 3;

  private final long patienceNanos;
  private long creditNanos;
  private long earnedUntil;
  private long lastStall;
  private int stalls;

  /** The credit of a thread that waits for {@code patienceNanos} at most for the next message. */
  public PollingCredit(long patienceNanos, long now) {
    this.patienceNanos = patienceNanos;
    this.earnedUntil = now;
  }

  public boolean isTooLong(long waitedNanos) {
    return waitedNanos >= patienceNanos;
  }

  public boolean allowsPolling(long now) {
    if (creditNanos <= 0) {
      // Time pays a debt off, and no more: an idle spell must not buy a run of futile waits.
      creditNanos = Math.min(1, creditNanos + (now - earnedUntil) / TRIAL_SHARE);
      earnedUntil = now - (now - earnedUntil) % TRIAL_SHARE;
    }
    return creditNanos > 0;
  }

  /** Settles a wait that ended at {@code now}, with a message or without. */
  public void settle(long waitedNanos, long now) {
    creditNanos += isTooLong(waitedNanos) ? -waitedNanos : patienceNanos / WAKE_UP_SHARE;
    if (waitedNanos >= STALL_NANOS) {
      stalls = now - lastStall <= STALL_GAP_NANOS ? stalls + 1 : 1;
      lastStall = now;
      creditNanos = stalls >= MOST_STALLS ? -MOST_NANOS : creditNanos;
    }
    creditNanos = Math.clamp(creditNanos, -MOST_NANOS, MOST_NANOS);
    earnedUntil = now;
  }
}
