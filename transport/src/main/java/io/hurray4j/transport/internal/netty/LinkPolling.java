package io.hurray4j.transport.internal.netty;

import io.hurray4j.transport.TransportOptions;
import io.hurray4j.transport.internal.ring.SharedRings;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SingleThreadEventLoop;
import org.jspecify.annotations.Nullable;

/** Decides whether one connection has its event loop poll its ring, its socket, or neither. */
final class LinkPolling {
  // A connection that carries one or two tensors would not earn back the first touch of its rings.
  private static final int TURNS_BEFORE_POLLING = 8;

  private final ChannelHandlerContext ctx;
  private final TransportOptions options;
  private final ChannelInput input;
  private final ChannelOutput output;
  private boolean onByDefault;
  private @Nullable SharedRings rings;
  private boolean pollsSocket;
  private @Nullable SocketPoller socketPoller;
  private int turns;
  private volatile boolean socketPollingPaused;

  LinkPolling(
      ChannelHandlerContext ctx,
      TransportOptions options,
      ChannelInput input,
      ChannelOutput output) {
    this.ctx = ctx;
    this.options = options;
    this.input = input;
    this.output = output;
  }

  /** Says, before the channel is registered, whether its loop polls if the options do not say. */
  void setOnByDefault(boolean polls) {
    onByDefault = polls;
  }

  /** Says whether traffic on the socket leaves the loop to sleep, for now. Any thread. */
  void setSocketPollingPaused(boolean paused) {
    socketPollingPaused = paused;
  }

  /** Returns whether polling is on, and the handler is on the loop and next to the socket. */
  boolean isPossible() {
    return options.polling().orElse(onByDefault)
        && ctx.executor() instanceof SingleThreadEventLoop loop
        && loop.equals(ctx.channel().eventLoop())
        && Channels.isFirst(ctx);
  }

  /** Takes over the rings, and runs {@code read} whenever records are due. */
  void useRings(SharedRings agreed, Runnable read) {
    rings = agreed;
    pollsSocket = false;
    input.useRing(agreed.inbound(), read);
    output.useRing(agreed.outbound());
  }

  /** Polls the socket of a local peer from here on, unless there are rings. */
  void onReady(boolean isLocal) {
    pollsSocket = rings == null && isLocal && options.sharedMemory() && isPossible();
  }

  /** Notes that the connection has work, after which more is likely to come. */
  void onTraffic() {
    if (turns < TURNS_BEFORE_POLLING) {
      turns++;
    } else if (!pollsSocket) {
      input.onTraffic();
    } else if (!socketPollingPaused) {
      socketPoller = socketPoller != null ? socketPoller : SocketPoller.of(ctx.executor());
      socketPoller.onTraffic();
    }
  }

  /** Takes the connection from the pollers of the loop that its channel is leaving. */
  void leaveLoop() {
    socketPoller = null;
    input.leaveLoop();
  }

  /** Unmaps the rings. The input and the output must have been closed. */
  void close() {
    if (rings != null) {
      rings.close();
    }
  }
}
