package io.hurray4j.runtime.interop;

import io.hurray4j.runtime.Allocator;
import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Memory that peers can map: a sealed {@code memfd}, or a GPU's. Whoever is sent its descriptor can
 * read all of it.
 */
public interface Segment {
  /** What else a segment holds beside a given buffer, which decides who may be sent it. */
  enum Sharing {
    /** Buffers for one peer, or for one group of peers, in ranges that are reused. */
    POOLED,
    /** Nothing else. It may go to any peer. */
    DEDICATED,
    /** Other tensors of one store. It may go to that store's clients. */
    PACKED
  }

  Sharing sharing();

  /**
   * Returns the allocator that made it, or null if another process or a connection's GPU pool did.
   */
  @Nullable Allocator owner();

  /** Returns its file descriptor, or -1 if that has been closed. */
  int descriptor();

  /**
   * Writes native memory into a buffer that the caller holds, through the file, which neither
   * zeroes nor maps new pages. Returns false if the caller must use the mapping: once the
   * descriptor has been given out, or while another thread writes, since a file takes one writer at
   * a time.
   */
  default boolean tryWrite(long offset, MemorySegment source) {
    return false;
  }

  /** Called before a peer is first sent it. It erases the buffers that have been freed. */
  default void prepareForPeer() {}

  /** Closes the file descriptor of a segment that will go to no further peer. */
  void closeDescriptor();

  /** Has {@code listener} told, on any thread, when the segment is dropped. It must not block. */
  default void addDropListener(Consumer<Segment> listener) {}

  default void removeDropListener(Consumer<Segment> listener) {}

  /** Returns what dropping it refunds to a budget of this process. */
  default long chargedBytes() {
    return 0;
  }

  /** Counts a dropped segment that a peer still maps, room or no room, and returns the refund. */
  default Runnable chargeAgain() {
    return () -> {};
  }
}
