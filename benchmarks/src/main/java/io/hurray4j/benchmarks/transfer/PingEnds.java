package io.hurray4j.benchmarks.transfer;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import java.util.concurrent.CompletableFuture;

/** A numbered ping-pong on Netty's domain sockets, which never leaves the two event loops. */
public final class PingEnds implements Ends {
  @Override
  public String listen() {
    String address = Ends.abstractSocket();
    new ServerBootstrap()
        .group(Loop.GROUP)
        .channel(EpollServerDomainSocketChannel.class)
        .childHandler(new Echo())
        .bind(Loop.unix(address))
        .syncUninterruptibly();
    return address;
  }

  @Override
  public Ends.Driver connect(String address) {
    Pinger pinger = new Pinger();
    Channel channel = Loop.connect(EpollDomainSocketChannel::new, Loop.unix(address), pinger);
    return (load, count) -> {
      long start = System.nanoTime();
      CompletableFuture<Void> done = new CompletableFuture<>();
      channel.eventLoop().execute(() -> pinger.start(channel, load.bytes(), count, done));
      done.join();
      return System.nanoTime() - start;
    };
  }

  @ChannelHandler.Sharable
  private static final class Echo extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext ctx, Object ping) {
      var unused = ctx.writeAndFlush(ping, ctx.voidPromise());
    }
  }

  /** A write this small reaches a Unix socket whole, so it needs no framing. */
  private static final class Pinger extends SimpleChannelInboundHandler<ByteBuf> {
    private CompletableFuture<Void> done = new CompletableFuture<>();
    private int bytes;
    private long left;

    void start(Channel channel, int bytes, int count, CompletableFuture<Void> done) {
      this.bytes = bytes;
      this.left = count;
      this.done = done;
      ping(channel);
    }

    private void ping(Channel channel) {
      ByteBuf ping = channel.alloc().ioBuffer(bytes).writeLong(left).writeZero(bytes - Long.BYTES);
      var unused = channel.writeAndFlush(ping, channel.voidPromise());
    }

    @Override
    protected void channelRead0(ChannelHandlerContext ctx, ByteBuf pong) {
      Payload.expect("the size of the pong", bytes, pong.readableBytes());
      Payload.expect("the number of the pong", left, pong.readLong());
      if (--left == 0) {
        done.complete(null);
      } else {
        ping(ctx.channel());
      }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
      done.completeExceptionally(cause);
    }
  }
}
