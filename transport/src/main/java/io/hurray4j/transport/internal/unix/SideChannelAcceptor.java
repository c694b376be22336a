package io.hurray4j.transport.internal.unix;

import io.hurray4j.transport.SideChannelListener;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Where a server finds its clients' side channels. A test may bring its own. */
public non-sealed interface SideChannelAcceptor extends SideChannelListener {
  /** Returns the side channel that sent {@code token}, or null if none has. */
  @Nullable SideChannel claim(byte[] token) throws IOException;

  /** Called for each new connection, so that those which never attach cannot keep it out. */
  default void makeRoom() throws IOException {}
}
