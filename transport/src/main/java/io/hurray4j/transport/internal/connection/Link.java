package io.hurray4j.transport.internal.connection;

import io.hurray4j.transport.Peer;
import io.hurray4j.transport.internal.wire.Message;

/**
 * What a session needs of its channel. Only {@link #wake}, {@link #inEventLoop}, {@link #isLocal}
 * and {@link #peer} may be called from another thread.
 */
public interface Link {
  /** Queues a message, and takes over the bytes of a data frame. */
  void send(Message message);

  /**
   * Called between two transfers. It may send what is queued, so that the peer works on the start
   * of a long run while we make the rest.
   */
  default void checkpoint() {}

  /** Returns whether the connection wants more data. */
  boolean isWritable();

  /** Returns the most that a data frame should carry now. */
  default int maxFrameBytes() {
    return Integer.MAX_VALUE;
  }

  /** Stops giving the session messages, or goes on. */
  default void setInputHeld(boolean held) {}

  /** Asks for the session to be polled soon, on its thread. */
  void wake();

  /** Asks for a poll after a pause, where no event will say that a wait is over. */
  void wakeLater();

  /** Returns whether the caller is the event loop that runs the session, which must not block. */
  default boolean inEventLoop() {
    return false;
  }

  /** Returns whether the peer is on this machine. */
  boolean isLocal();

  /** Returns who is at the far end. */
  Peer peer();

  /** Tells that the handshake is done. */
  void ready();

  /** Passes a put or a request to the application, and then tells it how that went. */
  void deliver(Delivery event);

  /** Notes that the application has been given something other than by {@link #deliver}. */
  default void noteDelivery() {}

  /** Sends what is queued and closes the connection, which ends the session with {@code cause}. */
  void close(Throwable cause);
}
