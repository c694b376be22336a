package io.hurray4j.transport.internal.ring;

/**
 * Decides whether a thread polls or sleeps, by what polling has lately gained and lost.
 *
 * <p>A message that is found in time earns a tenth of the longest wait, which is about what the
 * wake-ups would have cost. A wait that finds none is charged in full, up to a millisecond. A
 * hundredth of the time that passes is earned too, so a thread for which polling does not pay
 * spends only that much on finding out.
 *
 * <p>On a busy machine a polling thread loses its CPU for whole time slices, where a sleeping one
 * would be woken at once, and every channel of its loop waits. So after a few such stalls it backs
 * off exponentially, whatever it has earned: briefly for a burst of compilation, and up to a second
 * on a machine that stays busy. Times are from {@link System#nanoTime}.
 */
public final class PollingCredit {
  private static final int WAKE_UP_SHARE = 10;
  private static final long MOST_NANOS = 10_000_000;
  private static final int TRIAL_SHARE = 100;

  private static final long STALL_NANOS = 1_000_000;
  private static final int FREE_STALLS = 2;
  private static final long SHORTEST_BACKOFF_NANOS = 10_000_000;
  private static final long LONGEST_BACKOFF_NANOS = 1_000_000_000;

  /** This much polling with no stall shows that the CPU is ours again. */
  private static final long CALM_NANOS = 20_000_000;

  private final long patienceNanos;
  private long creditNanos;
  private long earnedUntil;
  private int stalls;
  private long calmNanos;
  private long backoffNanos;
  private long resumesAt;

  /** The credit of a thread that waits for {@code patienceNanos} at most for the next message. */
  public PollingCredit(long patienceNanos, long now) {
    this.patienceNanos = patienceNanos;
    this.earnedUntil = now;
    this.resumesAt = now;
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
    return creditNanos > 0 && now - resumesAt >= 0;
  }

  /** Settles a wait that ended at {@code now}, with a message or without. */
  public void settle(long waitedNanos, long now) {
    long gain =
        isTooLong(waitedNanos)
            ? -Math.min(waitedNanos, STALL_NANOS)
            : patienceNanos / WAKE_UP_SHARE;
    creditNanos = Math.clamp(creditNanos + gain, -MOST_NANOS, MOST_NANOS);
    earnedUntil = now;
    if (waitedNanos >= STALL_NANOS) {
      onStall(now);
    } else {
      calmNanos += waitedNanos;
    }
  }

  private void onStall(long now) {
    if (calmNanos >= CALM_NANOS) {
      stalls = 0;
      backoffNanos = 0;
    }
    calmNanos = 0;
    if (stalls < FREE_STALLS) {
      stalls++;
    } else {
      backoffNanos = Math.clamp(2 * backoffNanos, SHORTEST_BACKOFF_NANOS, LONGEST_BACKOFF_NANOS);
      resumesAt = now + backoffNanos;
    }
  }
}
