package io.hurray4j.examples;

import io.hurray4j.codec.ElementType;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.View;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.HurrayHandler;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.SideChannelListener;
import io.hurray4j.transport.TransportOptions;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import java.io.IOException;
import java.nio.FloatBuffer;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;

/** Sums the tensors of one producer, in a Netty pipeline of its own. */
public final class NettyConsumer {
  private NettyConsumer() {}

  /** Takes the socket's path. Put it in a folder that only those who may connect can enter. */
  public static void main(String[] args) throws IOException, InterruptedException {
    if (Files.isRegularFile(Path.of(args[0]))) { // Netty's bind removes whatever is there.
      throw new FileAlreadyExistsException(args[0]);
    }
    EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
    try (SideChannelListener sideChannels = SideChannelListener.open(new Address.Unix(args[0]))) {
      Channel server =
          new ServerBootstrap()
              .group(loop)
              .channel(EpollServerDomainSocketChannel.class)
              .childHandler(
                  new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                      channel
                          .pipeline()
                          .addLast(HurrayHandler.server(TransportOptions.defaults(), sideChannels))
                          .addLast(new Summer());
                    }
                  })
              .bind(new DomainSocketAddress(args[0]))
              .sync()
              .channel();
      System.out.println("listening on " + args[0]);
      server.closeFuture().sync();
    } finally {
      loop.shutdownGracefully(0, 5, TimeUnit.SECONDS).sync();
    }
  }

  /** Its superclass closes each tensor afterwards, which lets the producer reuse the memory. */
  private static final class Summer extends SimpleChannelInboundHandler<ReceivedTensor> {
    @Override
    protected void channelRead0(ChannelHandlerContext ctx, ReceivedTensor received) {
      if (!received.tensor().descriptor().elementType().equals(ElementType.FLOAT32)) {
        received.refuse("only float32 is summed");
        return;
      }
      try (View view = received.tensor().bytes(0).read(AccessPolicy.ZERO_COPY)) {
        FloatBuffer floats = view.byteBuffer().asFloatBuffer();
        double sum = 0;
        while (floats.hasRemaining()) {
          sum += floats.get();
        }
        System.out.println("sum " + sum + " by " + received.path());
      }
    }

    @Override
    public void channelInactive(ChannelHandlerContext ctx) {
      var unused = ctx.channel().parent().close();
    }
  }
}
