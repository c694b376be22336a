package io.hurray4j.transport.internal.netty;

import io.hurray4j.codec.Limits;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.MessageCodec;
import io.hurray4j.transport.internal.wire.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Tells the clients of a full server why they are refused. A few connections stay open until their
 * hello has come, since a client whose hello meets a closed socket never reads the reason. Only the
 * accepting loop uses it, so each descriptor is closed before the next connection is looked at.
 */
final class ConnectionRejector {
  private static final int MOST_WAITING = 4; // Their descriptors come from the process's reserve.
  private static final long WAIT_SECONDS = 2;

  private final Queue<Channel> waiting = new ArrayDeque<>();

  /** Takes over a new channel. With no reason to give, as before TLS, it is closed at once. */
  @SuppressWarnings("FutureReturnValueIgnored") // On its own loop, a channel does these at once.
  void reject(Channel channel, @Nullable Refusal why, EventLoop loop) {
    if (why == null) {
      channel.unsafe().closeForcibly();
      return;
    }
    channel.pipeline().addLast(new CloseOnRead());
    loop.register(channel);
    ByteBuf error = Unpooled.buffer();
    MessageCodec.encode(why.toMessage(Message.CONTROL_STREAM, Limits.MIN_MESSAGE_BYTES), error);
    channel.writeAndFlush(error);
    waiting.add(channel);
    var timer = loop.schedule(() -> channel.close(), WAIT_SECONDS, TimeUnit.SECONDS);
    channel
        .closeFuture()
        .addListener(
            ignored -> {
              waiting.remove(channel);
              timer.cancel(false);
            });
    if (waiting.size() > MOST_WAITING) {
      waiting.remove().close();
    }
  }

  private static final class CloseOnRead extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext ctx, Object message) {
      ReferenceCountUtil.release(message);
      var unused = ctx.close();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
      var unused = ctx.close();
    }
  }
}
