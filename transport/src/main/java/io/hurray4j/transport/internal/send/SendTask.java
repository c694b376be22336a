package io.hurray4j.transport.internal.send;

import io.hurray4j.transport.internal.wire.Refusal;
import java.io.IOException;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** Something that takes turns at sending. Its fields belong to the session's thread. */
public abstract class SendTask {
  /** What came of a turn. */
  public enum Turn {
    /** It wants another, after the others have had theirs. */
    AGAIN,
    /** It wants another once the peer has read the side channel. */
    BLOCKED,
    /** It waits for something, which will resume it. */
    PARKED,
    /** It has sent all that it had to. */
    DONE
  }

  // Only SendScheduler uses these fields.
  @Nullable SendTask before;
  @Nullable SendTask after;
  @Nullable Deque<SendTask> queue;
  boolean isScheduled;
  boolean isAdmitted;
  boolean holdsBulkSlot;

  /** Returns the key with whose other tasks it keeps its order, or null if it has none. */
  protected abstract @Nullable String key();

  /** Returns whether it concerns many keys, and so keeps its order with every task that has one. */
  protected boolean spansKeys() {
    return false;
  }

  /** Sends at most one full data frame, or any number of small messages. */
  protected abstract Turn takeTurn() throws Refusal, IOException;

  /** Ends it from this side, unless it is over. */
  protected abstract void giveUp(Refusal refusal);
}
