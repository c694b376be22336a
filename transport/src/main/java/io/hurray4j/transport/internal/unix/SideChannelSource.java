package io.hurray4j.transport.internal.unix;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Where a session gets its side channel: a client opens one, and a server claims it. */
public interface SideChannelSource {
  /** Opens the server's side channel and sends {@code token}; the exception says why not. */
  SideChannel openSideChannel(byte[] token) throws IOException;

  /** Returns the side channel that a client sent {@code token} on, or null if there is none. */
  @Nullable SideChannel claimSideChannel(byte[] token) throws IOException;
}
