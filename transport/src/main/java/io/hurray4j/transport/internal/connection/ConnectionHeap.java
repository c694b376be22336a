package io.hurray4j.transport.internal.connection;

import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.transport.internal.wire.HeapAccount;
import io.hurray4j.transport.internal.wire.Refusal;

/**
 * The heap that one peer makes us hold. A little is free; the rest comes from the process's budget
 * in chunks, so that a handoff touches no shared counter. Only the session's thread uses it.
 */
public final class ConnectionHeap implements HeapAccount {
  private static final long FREE_BYTES = 16 << 10;
  private static final long CHUNK_BYTES = 16 << 10;

  private long usedBytes;
  private long takenBytes;
  private boolean ended;

  @Override
  public void charge(long bytes) throws Refusal {
    long missing = usedBytes + bytes - FREE_BYTES - takenBytes;
    if (missing > 0 && !ended) {
      long chunks = Unsigned.alignUp(missing, CHUNK_BYTES);
      if (!ProcessBudget.TRANSFERS.tryTake(chunks)) {
        throw new Refusal(
            Rule.NO_ROOM,
            "open transfers fill the "
                + ProcessBudget.TRANSFERS.limit()
                + " bytes of heap that they may have; "
                + bytes
                + " more wanted");
      }
      takenBytes += chunks;
    }
    usedBytes += bytes;
  }

  @Override
  public void refund(long bytes) {
    usedBytes -= bytes;
    long spare = takenBytes - Unsigned.alignUp(usedBytes, CHUNK_BYTES);
    if (spare > 0) {
      takenBytes -= spare;
      ProcessBudget.TRANSFERS.add(-spare);
    }
  }

  public void end() {
    ended = true;
    ProcessBudget.TRANSFERS.add(-takenBytes);
    takenBytes = 0;
  }
}
