package io.hurray4j.benchmarks.transfer;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelHandler;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.unix.DomainSocketAddress;
import java.net.SocketAddress;

/** This process's one event loop, for the ends that build a pipeline themselves. */
public final class Loop {
  public static final EventLoopGroup GROUP =
      new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());

  private Loop() {}

  public static DomainSocketAddress unix(String abstractSocket) {
    return new DomainSocketAddress(abstractSocket.replace('@', '\0'));
  }

  static Channel connect(
      ChannelFactory<Channel> channels, SocketAddress address, ChannelHandler handler) {
    return new Bootstrap()
        .group(GROUP)
        .channelFactory(channels)
        .handler(handler)
        .connect(address)
        .syncUninterruptibly()
        .channel();
  }
}
