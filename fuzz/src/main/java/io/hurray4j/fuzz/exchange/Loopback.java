package io.hurray4j.fuzz.exchange;

import io.hurray4j.transport.Address;
import io.hurray4j.transport.internal.connection.Workers;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.util.concurrent.DefaultEventExecutor;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.EventExecutor;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Unix sockets on an event loop that runs only when it is told to, on the caller's thread and by a
 * clock of its own. So an input decides the order of events, apart from what workers do.
 */
final class Loopback {
  /** For a handler that runs off the event loop. */
  static final EventExecutor OTHER_THREAD =
      new DefaultEventExecutor(new DefaultThreadFactory("fuzz-handler", true));

  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(10);
  private static final long PAUSE_NANOS = 50_000;
  // Enough for the transport's retries to come due, and in all too little for a stall.
  private static final long RETRY_MILLIS = 5;
  private static final int MOST_TICKS = 1000;
  private static final int MOST_TURNS = 10_000;

  private final SteppedLoop loop;
  private final UnpooledByteBufAllocator buffers = new UnpooledByteBufAllocator(true);
  private final String name = "hurray4j-fuzz-" + UUID.randomUUID();
  private final List<Channel> channels = new ArrayList<>();
  private int ticks;

  Loopback(SteppedLoop loop) {
    this.loop = loop;
  }

  Address.Unix address() {
    return new Address.Unix("@" + name);
  }

  void listen(Consumer<Channel> setUp) {
    channels.add(
        finish(
            new ServerBootstrap()
                .group(loop)
                .channel(EpollServerDomainSocketChannel.class)
                .childHandler(initializer(setUp))
                .bind(new DomainSocketAddress('\0' + name))));
  }

  Channel connect(Consumer<Channel> setUp) {
    return finish(
        new Bootstrap()
            .group(loop)
            .channel(EpollDomainSocketChannel.class)
            .handler(initializer(setUp))
            .connect(new DomainSocketAddress('\0' + name)));
  }

  private ChannelInitializer<Channel> initializer(Consumer<Channel> setUp) {
    return new ChannelInitializer<>() {
      @Override
      protected void initChannel(Channel channel) {
        channels.add(channel);
        channel.config().setAllocator(buffers);
        setUp.accept(channel);
      }
    };
  }

  private Channel finish(ChannelFuture future) {
    while (!future.isDone()) {
      turn();
    }
    return future.syncUninterruptibly().channel();
  }

  /** Runs what is ready now, and returns whether there was anything. */
  boolean turn() {
    return loop.turn();
  }

  /** Runs until the loop and the workers have nothing left to do. */
  void settle() {
    int turns = 0;
    do {
      Workers.awaitPending();
    } while (turn() && ++turns < MOST_TURNS);
  }

  /** Runs until {@code condition} holds, and returns false if it never does. */
  boolean await(BooleanSupplier condition) {
    long deadline = System.nanoTime() + PATIENCE_NANOS;
    for (settle(); !condition.getAsBoolean(); settle()) {
      if (System.nanoTime() - deadline > 0) {
        return false;
      }
      awaitOtherThread();
      if (!turn()) {
        passTime();
      }
    }
    return true;
  }

  static void awaitOtherThread() {
    OTHER_THREAD.submit(() -> {}).syncUninterruptibly();
  }

  private void passTime() {
    if (ticks++ < MOST_TICKS) {
      loop.advance(RETRY_MILLIS, TimeUnit.MILLISECONDS);
    }
    LockSupport.parkNanos(PAUSE_NANOS);
  }

  void advanceClock(long seconds) {
    loop.advance(seconds, TimeUnit.SECONDS);
  }

  /** Closes every socket under its pipeline, as the death of a peer would. */
  void closeChannels() {
    settle();
    for (Channel channel : List.copyOf(channels)) {
      channel.unsafe().close(channel.voidPromise());
    }
    // A handler on another thread is removed there, and that thread then needs the loop.
    await(() -> channels.stream().allMatch(channel -> channel.pipeline().first() == null));
  }

  long bufferBytes() {
    return buffers.metric().usedHeapMemory() + buffers.metric().usedDirectMemory();
  }
}
