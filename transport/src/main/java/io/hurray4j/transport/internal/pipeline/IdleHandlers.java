package io.hurray4j.transport.internal.pipeline;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.timeout.IdleStateHandler;
import java.util.concurrent.RejectedExecutionException;

/**
 * Tells the idle and read-timeout handlers that follow ours about a connection's traffic. They
 * would see only tensors, and not answers, calls, pings or the frames of an unfinished tensor.
 */
public final class IdleHandlers {
  private final ChannelHandlerContext ctx;
  private long bytesRead;
  private long bytesSent;

  public IdleHandlers(ChannelHandlerContext ctx) {
    this.ctx = ctx;
  }

  /** Resets their timeouts in each direction whose count has moved since the last call. */
  public void update(long readSoFar, long sentSoFar) {
    boolean hasRead = readSoFar != bytesRead;
    boolean hasSent = sentSoFar != bytesSent;
    bytesRead = readSoFar;
    bytesSent = sentSoFar;
    ChannelPipeline pipeline = ctx.pipeline();
    if ((!hasRead && !hasSent) || pipeline.context(IdleStateHandler.class) == null) {
      return;
    }
    boolean followsOurs = false;
    for (String name : pipeline.names()) {
      ChannelHandlerContext other = followsOurs ? pipeline.context(name) : null;
      if (other != null && other.handler() instanceof IdleStateHandler idle) {
        runOn(other, () -> reset(idle, hasRead, hasSent));
      }
      followsOurs |= name.equals(ctx.name());
    }
  }

  private static void reset(IdleStateHandler idle, boolean hasRead, boolean hasSent) {
    if (hasRead) {
      idle.resetReadTimeout();
    }
    if (hasSent) {
      idle.resetWriteTimeout();
    }
  }

  private static void runOn(ChannelHandlerContext handler, Runnable action) {
    try {
      if (handler.executor().inEventLoop()) {
        action.run();
      } else {
        handler.executor().execute(action);
      }
    } catch (RejectedExecutionException stopped) {
      // Its timers have stopped with it.
    }
  }
}
