package io.hurray4j.transport;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Servers and clients in pipelines of the application's own, on NIO and loopback. */
final class OwnPipeline {
  final EventLoopGroup loops;
  final BlockingQueue<Channel> accepted = new LinkedBlockingQueue<>();

  OwnPipeline(Fixture fixture) {
    // Plain threads, as an application's factory makes them.
    ThreadFactory threads = Thread.ofPlatform().name("own-loop-", 1).factory();
    EventLoopGroup group = Fixture.loops(false, 2, threads);
    fixture.closeLater(
        (AutoCloseable) () -> group.shutdownGracefully(0, 5, TimeUnit.SECONDS).sync());
    loops = group;
  }

  Address listen(Consumer<ChannelPipeline> fill) throws InterruptedException {
    SocketAddress bound =
        new ServerBootstrap()
            .group(loops)
            .channel(NioServerSocketChannel.class)
            .childHandler(
                new ChannelInitializer<Channel>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    fill.accept(channel.pipeline());
                    accepted.add(channel);
                  }
                })
            .bind("127.0.0.1", 0)
            .sync()
            .channel()
            .localAddress();
    return new Address.Tcp("127.0.0.1", ((InetSocketAddress) bound).getPort());
  }

  Channel connect(Address server, HurrayHandler handler) throws InterruptedException {
    return new Bootstrap()
        .group(loops)
        .channel(NioSocketChannel.class)
        .handler(handler)
        .connect("127.0.0.1", ((Address.Tcp) server).port())
        .sync()
        .channel();
  }

  /** Returns a handler that gives each tensor to {@code action}, and then releases it. */
  static ChannelHandler taking(Consumer<ReceivedTensor> action) {
    return new SimpleChannelInboundHandler<ReceivedTensor>() {
      @Override
      protected void channelRead0(ChannelHandlerContext ctx, ReceivedTensor tensor) {
        action.accept(tensor);
      }
    };
  }

  /** Returns a handler that swallows exceptions, as the last one of many pipelines does. */
  static ChannelHandler swallowing() {
    return new ChannelInboundHandlerAdapter() {
      @Override
      public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {}
    };
  }
}
