package io.hurray4j.fuzz.exchange;

import io.hurray4j.fuzz.recipe.Recipe;
import io.hurray4j.transport.HurrayHandler;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import org.jspecify.annotations.Nullable;

/** One end of one connection, and what can be done to either end alike. */
final class End {
  private final Oracle oracle;
  private final Channel channel;
  private final HurrayHandler handler;
  private final @Nullable Tamperer tamperer;

  /** Adds {@code handler} to the channel, behind {@code tamperer} if there is one. */
  End(Oracle oracle, Channel channel, HurrayHandler handler, @Nullable Tamperer tamperer) {
    this.oracle = oracle;
    this.channel = channel;
    this.handler = handler;
    this.tamperer = tamperer;
    if (tamperer != null) {
      channel.pipeline().addLast(tamperer);
    }
    channel.pipeline().addLast(handler);
  }

  /** Ends the pipeline with a handler that tells the oracle of exceptions. */
  void watchExceptions() {
    channel
        .pipeline()
        .addLast(
            new ChannelInboundHandlerAdapter() {
              @Override
              public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
                oracle.onException(cause);
              }
            });
  }

  Channel channel() {
    return channel;
  }

  HurrayHandler handler() {
    return handler;
  }

  void setTrap(Recipe recipe) {
    if (tamperer != null) {
      oracle.noteTampering();
      tamperer.setTrap(recipe);
    }
  }

  /** Stops reading the socket, reads it once, or goes on reading. */
  void pace(Recipe recipe) {
    if (channel.config().isAutoRead() || recipe.oneIn(2)) {
      channel.config().setAutoRead(!channel.config().isAutoRead());
    } else {
      channel.read();
    }
  }

  void close(Recipe recipe) {
    oracle.excuseClosing();
    if (recipe.oneIn(4)) {
      handler.abort();
    } else {
      var unused = channel.close();
    }
  }
}
