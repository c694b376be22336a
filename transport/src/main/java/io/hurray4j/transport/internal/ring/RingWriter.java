package io.hurray4j.transport.internal.ring;

import io.netty.buffer.ByteBuf;

/**
 * The writing end of a ring, for one thread. It never waits and never wakes the reader: what it
 * cannot publish goes on the socket, which does.
 */
public final class RingWriter {
  private final Ring ring;
  private long position;
  private long readerPosition;

  public RingWriter(Ring ring) {
    this.ring = ring;
  }

  /**
   * Publishes a copy of {@code messages}, unless the reader sleeps or there is no room for them.
   *
   * @param messages one or more whole messages
   * @param socketBytes all that this end has written to the socket so far
   */
  public boolean offer(ByteBuf messages, long socketBytes) {
    int length = messages.readableBytes();
    long next = position + Ring.span(length);
    if (length > Ring.MAX_RECORD_BYTES || ring.slot(position) != Ring.OPEN || !hasRoom(next)) {
      return false;
    }
    ring.write(position + Ring.SLOT_BYTES, messages);
    ring.setSlot(next, Ring.OPEN); // A reader that takes this record goes on to that slot.
    if (!ring.replaceOpenSlot(position, socketBytes << Integer.SIZE | length)) {
      return false;
    }
    position = next;
    return true;
  }

  // A reader that lies about its position spoils only what it reads itself.
  private boolean hasRoom(long nextSlot) {
    long leastPosition = nextSlot + Ring.SLOT_BYTES - Ring.CAPACITY;
    if (readerPosition < leastPosition) {
      readerPosition = ring.readerPosition();
    }
    return readerPosition >= leastPosition;
  }
}
