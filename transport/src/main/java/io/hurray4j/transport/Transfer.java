package io.hurray4j.transport;

import io.hurray4j.transport.internal.send.TransferFuture;
import java.util.Map;

/**
 * A put, a fetch, a call or an operation on a store that is under way. Usable from any thread. It
 * completes on the connection's event loop, so what is chained to it must not block.
 *
 * <p>{@link #cancel} ends the transfer at both ends and frees what it held, and so does a timeout
 * from {@link #orTimeout}, on this or on {@linkplain AbandonableFuture the last stage that waits
 * for it}. A put that had been sent whole by then may still be accepted.
 */
public abstract sealed class Transfer<T> extends AbandonableFuture<T> permits TransferFuture {
  /** For the transport alone. */
  protected Transfer() {}

  /** Returns the payload bytes that have been sent or received so far. Poll it to show progress. */
  public abstract long transferredBytes();

  /**
   * Returns the payload bytes in all. Of a fetch it is 0 until the descriptor has come, and grows
   * with each member of a composite.
   */
  public abstract long totalBytes();

  /**
   * Returns how each named tensor was sent, once a call or a {@code putAll} has succeeded. It is
   * empty until then, and for other transfers.
   */
  public abstract Map<String, Receipt> receipts();

  /**
   * Returns whether it has failed before any of it left this end, so that it is safe to repeat
   * whatever it would have done.
   */
  public abstract boolean neverSent();
}
