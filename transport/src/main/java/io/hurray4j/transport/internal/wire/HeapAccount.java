package io.hurray4j.transport.internal.wire;

/** Counts the heap that a peer makes this end hold. */
public interface HeapAccount {
  /** Counts {@code bytes} until they are refunded, or refuses with {@code NO_ROOM}. */
  void charge(long bytes) throws Refusal;

  void refund(long bytes);
}
