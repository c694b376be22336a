package io.hurray4j.runtime.interop;

import io.hurray4j.runtime.NoRoomException;

/** Uninitialized memory that counts against its quota only as far as it has been filled. */
public interface ArrivingMemory extends HostMemory {
  /**
   * Counts the pages that hold the first {@code filledBytes}. One thread at a time calls it.
   *
   * @param overdraftBytes how far the limit that all quotas share may be passed
   * @throws NoRoomException if they do not fit
   */
  void chargeUpTo(long filledBytes, long overdraftBytes);
}
