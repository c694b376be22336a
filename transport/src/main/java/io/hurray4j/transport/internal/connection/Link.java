package io.hurray4j.transport.internal.connection;

import io.hurray4j.transport.internal.session.Session;
import io.hurray4j.transport.internal.unix.SideChannel;
import io.hurray4j.transport.internal.wire.Message;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** What a session needs of its connection. Only {@link #wake} may be called from another thread. */
public interface Link {
  /** Queues a message, and takes over the bytes of a data frame. */
  void send(Message message);

  /**
   * Called between two jobs. It may send what is queued, so that the peer works on the start of a
   * long run while we make the rest.
   */
  default void checkpoint() {}

  /** Returns whether the connection wants more data. */
  boolean isWritable();

  /** Asks for {@link Session#poll} to be called soon, on the session's thread. */
  void wake();

  /** Asks for {@link Session#poll} after a pause, where no event will say that a wait is over. */
  void wakeLater();

  /** Opens the server's side channel and sends {@code token}; the exception says why not. */
  SideChannel openSideChannel(byte[] token) throws IOException;

  /** Returns the side channel that a client sent {@code token} on, or null if there is none. */
  @Nullable SideChannel claimSideChannel(byte[] token) throws IOException;

  /** Returns whether the peer is on this machine. */
  boolean isLocal();

  /** Tells that the handshake is done. */
  void ready();

  /** Passes a put or a request to the application. */
  void deliver(AutoCloseable event);

  /** Sends what is queued and closes the connection, which ends the session with {@code cause}. */
  void close(Throwable cause);
}
