package io.hurray4j.transport;

/**
 * Is told what happens on connections, for a log. Its methods run on their event loops, so they
 * must not block, and for different connections they may run at once. A key is the peer's text:
 * escape it before printing it.
 */
public interface ConnectionObserver {
  /** A put was accepted, or a reply or a named tensor was sent whole. */
  default void onSent(Peer peer, String key, TransferPath path, long bytes) {}

  /** A tensor arrived whole. It may still be refused. */
  default void onReceived(Peer peer, String key, TransferPath path, long bytes) {}

  /** This end sent the peer an error. */
  default void onRefusal(Peer peer, TransferException error) {}

  /** A connection failed, or ended with a transfer unfinished. */
  default void onBroken(Peer peer, Throwable cause) {}
}
