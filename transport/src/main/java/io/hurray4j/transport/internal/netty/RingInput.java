package io.hurray4j.transport.internal.netty;

import io.hurray4j.transport.internal.ring.RingReader;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SingleThreadEventLoop;

/**
 * Decides when a connection's inbound ring is open and when it is read, as Netty does for the
 * socket. While the input wants bytes, the ring is watched by the poller, or is closed, or waits
 * for bytes on the socket; so no message is left unread in it.
 */
final class RingInput {
  private final ChannelHandlerContext ctx;
  private final ChannelInput input;
  private final RingReader reader;
  private final Runnable read;
  private final RingPoller poller;

  private long lastTrafficNanos;
  private boolean watched;
  private boolean readRequested;
  private boolean closed;

  /** An input that runs {@code read} when records are due. */
  RingInput(ChannelHandlerContext ctx, ChannelInput input, RingReader reader, Runnable read) {
    this.ctx = ctx;
    this.input = input;
    this.reader = reader;
    this.read = read;
    this.poller = RingPoller.of((SingleThreadEventLoop) ctx.executor());
  }

  /** Returns the successor of this, which has been closed, on the channel's present loop. */
  RingInput onCurrentLoop() {
    return new RingInput(ctx, input, reader, read);
  }

  RingReader reader() {
    return reader;
  }

  /**
   * Opens the ring if the loop polls. It comes before writing, so that the answer finds it open.
   */
  void onTraffic() {
    if (!closed && mayBeOpen() && poller.onTraffic()) {
      lastTrafficNanos = poller.now();
      reader.open();
      watchIfOpen();
    }
  }

  /** Has the poller look after the ring, if it is open and the input wants bytes. */
  void watchIfOpen() {
    if (!watched && reader.isOpen() && wantsBytes()) {
      watched = true;
      poller.watch(this);
    }
  }

  /** Takes a request for a read, and returns whether the ring serves it in place of the socket. */
  boolean onReadRequest() {
    readRequested = !ctx.channel().config().isAutoRead() && !reader.trySleep();
    watchIfOpen();
    return readRequested;
  }

  boolean readIfDue() {
    if (closed || !reader.isDue() || !wantsBytes()) {
      return false;
    }
    readRequested = false;
    read.run();
    return true;
  }

  /** Returns whether the poller is to forget this ring, which is then closed if it can be. */
  boolean tryLeave(boolean isPolling, long idleSinceNanos) {
    boolean isHot = isPolling && lastTrafficNanos - idleSinceNanos > 0;
    watched = !closed && ((isHot && mayBeOpen()) || (!reader.trySleep() && wantsBytes()));
    return !watched;
  }

  // A handler that has been put ahead of ours would not see what came through the ring.
  private boolean mayBeOpen() {
    return ctx.channel().config().isAutoRead() && !input.isPaused() && Channels.isFirst(ctx);
  }

  private boolean wantsBytes() {
    return !closed && !input.isPaused() && (readRequested || ctx.channel().config().isAutoRead());
  }

  /** Stops polling the ring, whose memory or whose channel is about to go. */
  void close() {
    closed = true;
  }
}
