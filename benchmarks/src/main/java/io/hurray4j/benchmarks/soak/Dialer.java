package io.hurray4j.benchmarks.soak;

import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Fetch;
import io.hurray4j.transport.HurrayHandler;
import io.hurray4j.transport.OutgoingTensor;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.random.RandomGenerator;

/** The connecting ends of all the connections between two processes. Every fifth is TCP. */
final class Dialer implements AutoCloseable {
  /** Transfers under way at once on each connection. */
  private static final int WINDOW = 4;

  private record Link(Channel channel, HurrayHandler handler) {}

  /** A reset also fails the transfers, and the soak judges those. */
  private static final class Quiet extends ChannelInboundHandlerAdapter {
    @Override
    public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
      if (!(cause instanceof IOException)) {
        ctx.fireExceptionCaught(cause);
      }
    }
  }

  private final List<Link> links = new ArrayList<>();
  private final Cargo cargo;
  private final int peer;

  Dialer(EventLoopGroup loop, Path socket, int port, int count, Cargo cargo, int peer) {
    this.cargo = cargo;
    this.peer = peer;
    for (int i = 0; i < count; i++) {
      boolean tcp = i % 5 == 4;
      HurrayHandler handler = HurrayHandler.client(cargo.options().withPolling(true));
      Channel channel =
          new Bootstrap()
              .group(loop)
              .channelFactory(
                  (ChannelFactory<Channel>)
                      () -> tcp ? new EpollSocketChannel() : new EpollDomainSocketChannel())
              .handler(handler)
              .connect(
                  tcp
                      ? new InetSocketAddress(InetAddress.getLoopbackAddress(), port)
                      : new DomainSocketAddress(socket.toString()))
              .syncUninterruptibly()
              .channel();
      channel.pipeline().addLast(new Quiet());
      links.add(new Link(channel, handler));
    }
    links.forEach(link -> link.handler.whenReady().join());
  }

  static EventLoopGroup newLoop() {
    return new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
  }

  /** Makes {@code quota} puts or fetches on each connection. It is done when none is under way. */
  CompletableFuture<Void> run(boolean puts, int quota, long seed) {
    SplittableRandom seeds = new SplittableRandom(seed);
    List<CompletableFuture<Void>> lanes = new ArrayList<>();
    for (Link link : links) {
      for (int i = 0; i < WINDOW; i++) {
        Lane lane = new Lane(link, puts, seeds.split(), new CompletableFuture<>());
        int share = (quota + i) / WINDOW;
        link.channel.eventLoop().execute(() -> advance(lane, share));
        lanes.add(lane.done);
      }
    }
    return CompletableFuture.allOf(lanes.toArray(CompletableFuture<?>[]::new));
  }

  /** One transfer after another. */
  private record Lane(
      Link link, boolean puts, RandomGenerator random, CompletableFuture<Void> done) {}

  private void advance(Lane lane, int left) {
    if (left == 0) {
      lane.done.complete(null);
      return;
    }
    try {
      var unused =
          transfer(lane)
              .whenComplete(
                  (ignored, failure) -> {
                    if (failure == null) {
                      advance(lane, left - 1);
                    } else {
                      lane.done.completeExceptionally(failure);
                    }
                  });
    } catch (RuntimeException failure) {
      lane.done.completeExceptionally(failure);
    }
  }

  private CompletableFuture<?> transfer(Lane lane) {
    String key = Cargo.key(peer, lane.random);
    HurrayHandler handler = lane.link.handler;
    if (!lane.puts) {
      return handler.fetch(Fetch.of(key)).thenAccept(cargo::take);
    }
    try (Tensor tensor = cargo.make(key, handler.allocator())) {
      return handler.put(OutgoingTensor.of(key, tensor));
    }
  }

  @Override
  public void close() {
    links.forEach(link -> link.channel.close().syncUninterruptibly());
  }
}
