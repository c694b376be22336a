package io.hurray4j.transport.internal.ring;

/** A link that may be able to carry its messages through rings. */
public interface RingLink {
  /** Returns whether the link has an event loop that can poll, and sees the socket's own bytes. */
  boolean wantsRings();

  /** Takes over the rings that the handshake has agreed. */
  void useRings(SharedRings rings);
}
