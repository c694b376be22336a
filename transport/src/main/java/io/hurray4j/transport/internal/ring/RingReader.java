package io.hurray4j.transport.internal.ring;

import io.hurray4j.codec.Rule;
import io.hurray4j.transport.internal.wire.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.Queue;

/**
 * The reading end of a ring, for one thread. It puts the ring's records and the socket's bytes back
 * into the order in which they were written. Each record is copied out before anyone looks at it.
 */
public final class RingReader {
  private final Ring ring;
  private long position;
  private long socketBytes;
  private boolean open;

  /** A reader that sleeps, of a connection that has had {@code socketBytes} from its socket. */
  public RingReader(Ring ring, long socketBytes) {
    this.ring = ring;
    this.socketBytes = socketBytes;
  }

  /**
   * Lets the writer use the ring. The caller then has to poll it until {@link #trySleep} agrees.
   */
  public void open() {
    if (!open) {
      open = true;
      ring.setSlot(position, Ring.OPEN);
    }
  }

  /** Returns whether the writer may have published, or may publish, what has not been read. */
  public boolean isOpen() {
    return open;
  }

  /**
   * Returns whether the caller may sleep on the socket: either the ring is now closed, or its next
   * record follows bytes that are on their way there. If not, a record is due.
   */
  public boolean trySleep() {
    open = open && !ring.replaceOpenSlot(position, Ring.CLOSED);
    return !open || isAhead(ring.slot(position));
  }

  /** Returns whether {@link #takeDue} has anything to do. */
  public boolean isDue() {
    if (!open) {
      return false;
    }
    long slot = ring.slot(position);
    return slot != Ring.OPEN && !isAhead(slot);
  }

  private boolean isAhead(long slot) {
    return (int) slot != 0 && socketBytesBefore(slot) > 0;
  }

  private int socketBytesBefore(long slot) {
    return (int) (slot >>> Integer.SIZE) - (int) socketBytes;
  }

  /**
   * Adds to {@code out} the records that no unread byte of the socket precedes, and returns their
   * size. It stops once it has passed {@code enoughBytes} of the ring.
   *
   * @throws Refusal if the ring is corrupt, which ends the connection
   */
  public int takeDue(Queue<ByteBuf> out, int enoughBytes) throws Refusal {
    int taken = 0;
    for (long end = position + enoughBytes; open && position < end; ) {
      long slot = ring.slot(position);
      if (slot == Ring.OPEN || isAhead(slot)) {
        break;
      }
      taken += take(slot, out);
    }
    return taken;
  }

  /**
   * Adds to {@code out} bytes from the socket, which it takes over, and in their places the records
   * that were written before any of them. Returns the size of those records.
   *
   * @throws Refusal if the ring is corrupt, which ends the connection
   */
  public int merge(ByteBuf fromSocket, Queue<ByteBuf> out) throws Refusal {
    int taken = 0;
    try {
      // All of these records were in the ring together when the socket was read.
      for (long end = position + Ring.CAPACITY; open; ) {
        long slot = ring.slot(position);
        int before = socketBytesBefore(slot);
        if (slot == Ring.OPEN || before >= fromSocket.readableBytes()) {
          break;
        } else if (position >= end) {
          throw corrupt("more records precede the socket's bytes than the ring holds");
        } else if (before > 0) {
          out.add(fromSocket.readRetainedSlice(before));
          socketBytes += before;
        }
        taken += take(slot, out);
      }
      return taken;
    } finally {
      skipSocketBytes(fromSocket.readableBytes());
      out.add(fromSocket);
    }
  }

  /** Counts bytes from the socket that lie inside one message, where no record may be. */
  public void skipSocketBytes(int count) {
    socketBytes += count;
  }

  private int take(long slot, Queue<ByteBuf> out) throws Refusal {
    int length = (int) slot;
    if (length < 1 || length > Ring.MAX_RECORD_BYTES) {
      throw corrupt(
          "a record has "
              + Integer.toUnsignedString(length)
              + " bytes; it must have 1 to "
              + Ring.MAX_RECORD_BYTES);
    } else if (socketBytesBefore(slot) != 0) {
      throw corrupt("a record precedes bytes of the socket that have been read already");
    }
    out.add(Unpooled.wrappedBuffer(ring.read(position + Ring.SLOT_BYTES, length)));
    position += Ring.span(length);
    ring.setReaderPosition(position);
    return length;
  }

  private Refusal corrupt(String why) {
    open = false;
    return new Refusal(
        Rule.MESSAGE_MALFORMED, "at position " + position + " of the shared ring, " + why);
  }
}
