package io.hurray4j.transport.internal.netty;

import static java.util.Objects.requireNonNullElse;

import io.hurray4j.transport.internal.connection.Connection;
import io.hurray4j.transport.internal.connection.StorageByteBuf;
import io.hurray4j.transport.internal.ring.Ring;
import io.hurray4j.transport.internal.ring.RingReader;
import io.hurray4j.transport.internal.session.Session;
import io.hurray4j.transport.internal.wire.FrameDecoder;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelHandlerContext;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Decodes what a channel reads, from its socket and its ring, and pauses while the session holds
 * its input or the peer leaves our answers unread. A pause withholds the pipeline's requests for a
 * read, so the auto-read setting stays the application's.
 */
final class ChannelInput {
  private final ChannelHandlerContext ctx;
  private final Session session;
  private final ChannelOutput output;
  private final FrameDecoder decoder;
  private final SpareBuffer spare = new SpareBuffer();
  private final Queue<ByteBuf> unread = new ArrayDeque<>();

  private @Nullable RingInput ring;
  private long bytesRead;
  private boolean reading;
  private boolean decoding;
  private boolean held;
  private boolean closed;
  private boolean delivered;
  private boolean readsOn;
  private boolean autoReadWithheld;
  private boolean readWithheld;
  private boolean atEnd;

  ChannelInput(ChannelHandlerContext ctx, Session session, ChannelOutput output) {
    Connection connection = session.connection();
    this.ctx = ctx;
    this.session = session;
    this.output = output;
    this.decoder =
        new FrameDecoder(
            connection.limits().maxMessageBytes(), connection.heap(), session::onMessage);
  }

  /** Takes over bytes from the peer. The application may cause another read within this one. */
  void add(ByteBuf bytes) {
    count(bytes.readableBytes());
    if (ring == null) {
      unread.add(bytes);
    } else if (bytes instanceof StorageByteBuf) { // They are in place, so nothing may go before.
      ring.reader().skipSocketBytes(bytes.readableBytes());
      unread.add(bytes);
    } else {
      try {
        count(ring.reader().merge(bytes, unread));
      } catch (Refusal corrupt) {
        session.abort(Message.CONTROL_STREAM, corrupt);
      }
    }
    decode();
  }

  /** Reads the ring too from now on. {@code onDue} is to call {@link #addFromRing}. */
  void useRing(Ring inbound, Runnable onDue) {
    ring = new RingInput(ctx, this, new RingReader(inbound, bytesRead), onDue);
  }

  /** Takes the ring from its event loop, which the channel is leaving. */
  void leaveLoop() {
    if (ring != null) {
      ring.close();
    }
  }

  /** Gives the ring to the event loop that the channel has moved to. */
  void joinLoop() {
    if (ring != null) {
      ring = ring.onCurrentLoop();
      ring.watchIfOpen();
    }
  }

  boolean hasRecordsDue() {
    return ring != null && ring.reader().isDue();
  }

  /** Reads the ring's records that are due, until it has passed {@code enoughBytes} of it. */
  void addFromRing(int enoughBytes) {
    try {
      count(ring == null ? 0 : ring.reader().takeDue(unread, enoughBytes));
    } catch (Refusal corrupt) {
      session.abort(Message.CONTROL_STREAM, corrupt);
    }
    decode();
  }

  private void count(int bytes) {
    reading = true;
    bytesRead += bytes;
    session.connection().metrics().socket(bytes);
  }

  /** Notes that the connection has work, after which more is likely to come. */
  void onTraffic() {
    if (ring != null) {
      ring.onTraffic();
    }
  }

  /** Goes on reading the ring, if a pause has left it open. */
  void watchRing() {
    if (ring != null) {
      ring.watchIfOpen();
    }
  }

  private void decode() {
    if (decoding) {
      return;
    }
    decoding = true;
    try {
      for (ByteBuf next = unread.peek(); next != null; next = unread.peek()) {
        if (closed || !next.isReadable()) {
          unread.remove().release();
        } else if (isPaused()) {
          return;
        } else {
          decoder.decodeNext(next);
        }
      }
    } finally {
      decoding = false;
    }
  }

  void endRead() {
    reading = false;
  }

  /** Ends a read, after the session has been polled. */
  void readOnIfOwed() {
    ChannelConfig config = ctx.channel().config();
    if (isPaused() && !unread.isEmpty() && config.isAutoRead()) {
      // Netty stops watching a socket only when auto-read is switched off. Switching it on again
      // asks for a read, which is withheld.
      config.setAutoRead(false).setAutoRead(true);
    }
    // As Netty's decoders do: with auto-read off, one read asks for one whole message.
    readsOn = !delivered && !config.isAutoRead();
    delivered = false;
    if (readsOn) {
      requestRead();
    }
  }

  void requestRead() {
    if (!isPaused()) {
      if (ring == null || !ring.onReadRequest()) {
        ctx.read();
      }
    } else if (ctx.channel().config().isAutoRead()) {
      autoReadWithheld = true;
    } else {
      readWithheld = true;
    }
  }

  /** Goes on if a pause has ended, and returns whether the session has had more bytes. */
  boolean resume() {
    if (decoding || (unread.isEmpty() && !readWithheld && !autoReadWithheld) || isPaused()) {
      return false;
    }
    boolean hadBytes = !unread.isEmpty();
    decode();
    boolean wanted = readWithheld || (autoReadWithheld && ctx.channel().config().isAutoRead());
    readWithheld = false;
    autoReadWithheld = false;
    if (wanted && !atEnd) {
      requestRead();
    }
    return hadBytes;
  }

  /** Notes the peer's end of file. Asking epoll for a read after that would fail. */
  void noteEnd() {
    atEnd = true;
  }

  void setHeld(boolean isHeld) {
    held = isHeld;
  }

  void noteDelivery() {
    delivered = true;
  }

  boolean isPaused() {
    return !closed && (held || output.isBacklogged());
  }

  /** Returns whether a read has begun whose end is still to come. */
  boolean isReading() {
    return reading;
  }

  /** Returns whether the session has had, and has dealt with, all that was read. */
  boolean isDrained() {
    return !held && unread.isEmpty();
  }

  /** Returns whether the channel is being read, so that silence is the peer's doing. */
  boolean wantsBytes() {
    return !isPaused() && (ctx.channel().config().isAutoRead() || readsOn);
  }

  long bytesRead() {
    return bytesRead;
  }

  /** Returns whether the peer has begun a message or a tensor, and not ended it. */
  boolean isOwedBytes() {
    return decoder.isInsideMessage() || session.awaitsRest();
  }

  /** Says where the input stands, while bytes are owed. */
  String whereOwed() {
    return requireNonNullElse(decoder.unfinished(), "inside a tensor");
  }

  SpareBuffer spare() {
    return spare;
  }

  /** Returns the storage that the next bytes belong in, inside a data frame that is that large. */
  @Nullable ByteBuf readTarget(int leastFrameBytes) {
    return decoder.dataLeft() > 0
            && decoder.dataBytes() >= leastFrameBytes
            && unread.isEmpty()
            && !isPaused()
        ? session.readTarget(decoder.dataStream(), decoder.dataOffset(), decoder.dataLeft())
        : null;
  }

  void close() {
    closed = true;
    if (ring != null) {
      ring.close();
      ring = null;
    }
    spare.close();
    decode();
  }
}
