package io.hurray4j.transport.internal.unix;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Carries segments' file descriptors, and nothing else. No call blocks, and nothing polls it: a
 * descriptor is sent before the envelope that names it, so it is there when that envelope is read.
 */
public interface SideChannel {
  int TOKEN_BYTES = 16;

  /** A segment's id, and a descriptor that the receiver closes: -1 if it had no room to open it. */
  record Arrival(long segmentId, int descriptor) {}

  /** Returns false, having sent nothing, if the peer has yet to take the earlier ones. */
  boolean send(long segmentId, int descriptor) throws IOException;

  /** Returns the next descriptor, or null if none is waiting. */
  @Nullable Arrival receive() throws IOException;

  void close();
}
