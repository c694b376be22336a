package io.hurray4j.transport.internal.netty;

import io.hurray4j.transport.TransportOptions;
import io.hurray4j.transport.internal.connection.Workers;
import io.netty.channel.Channel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollEventLoopGroup;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.concurrent.BlockingOperationException;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.FutureListener;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.StreamSupport;

/** The event loops of a client or a server: its own, on epoll where that loads, or the user's. */
final class EventLoops {
  private final EventLoopGroup group;
  private final boolean isOwn;
  private final boolean isEpoll;
  private final List<Runnable> unwatch = new ArrayList<>();

  EventLoops(TransportOptions options, String name, int threads) throws IOException {
    EventLoopGroup shared = options.eventLoops().orElse(null);
    this.isOwn = shared == null;
    this.isEpoll = shared == null ? Epoll.isAvailable() : isEpoll(shared);
    this.group =
        shared != null ? shared : newGroup(isEpoll, threads, new DefaultThreadFactory(name));
  }

  // A conditional expression would put the groups' common superclass, which 4.1 lacks, in our code.
  @SuppressWarnings("deprecation") // Netty 4.1 has no other groups.
  private static EventLoopGroup newGroup(boolean epoll, int threads, ThreadFactory factory) {
    if (epoll) {
      return new EpollEventLoopGroup(threads, factory);
    }
    return new NioEventLoopGroup(threads, factory);
  }

  private static boolean isEpoll(EventLoopGroup shared) throws IOException {
    EventLoop loop = (EventLoop) shared.iterator().next();
    try {
      if (Epoll.isAvailable() && accepts(loop, new EpollSocketChannel())) {
        return true;
      } else if (accepts(loop, new NioSocketChannel())) {
        return false;
      }
    } catch (ChannelException noSocket) {
      throw Channels.failure("could not open a socket", noSocket);
    }
    throw new IllegalArgumentException(
        "the event loops must run on epoll or NIO; with others, use a pipeline of your own");
  }

  // Netty 4.1 and 4.2 have no common way to ask a loop for its transport, but both reject a
  // channel of another at once.
  private static boolean accepts(EventLoop loop, Channel probe) {
    ChannelFuture registered = loop.register(probe);
    if (registered.cause() instanceof IllegalStateException) {
      probe.unsafe().closeForcibly();
      return false;
    } else if (registered.cause() == null) {
      registered.addListener(ChannelFutureListener.CLOSE);
    }
    return true;
  }

  boolean isOwn() {
    return isOwn;
  }

  boolean isEpoll() {
    return isEpoll;
  }

  EventLoop next() {
    return group.next();
  }

  /** Tells {@code onStop} why, on another thread, if a loop stops before {@link #release}. */
  synchronized void watch(Consumer<IOException> onStop) {
    FutureListener<Object> listener =
        stopped -> {
          Throwable cause = stopped.cause();
          String why =
              cause == null ? "its event loop was shut down" : "an event loop died of " + cause;
          onStop.accept(new IOException(why, cause));
        };
    for (EventExecutor loop : group) {
      loop.terminationFuture().addListener(listener);
      unwatch.add(() -> loop.terminationFuture().removeListener(listener));
    }
  }

  /** Stops the loops if they are not the user's, and returns a future of that. */
  synchronized CompletableFuture<Void> release() {
    unwatch.forEach(Runnable::run);
    unwatch.clear();
    CompletableFuture<Void> stopped = new CompletableFuture<>();
    if (isOwn) {
      group
          .shutdownGracefully(0, 5, TimeUnit.SECONDS)
          .addListener(ignored -> stopped.complete(null));
    } else {
      stopped.complete(null);
    }
    return stopped;
  }

  /** Returns whether the calling thread is one of the loops. */
  boolean isCaller() {
    return StreamSupport.stream(group.spliterator(), false).anyMatch(EventExecutor::inEventLoop);
  }

  void requireCanWait(String action) {
    if (isCaller()) {
      throw new BlockingOperationException(action + " would block the event loop that it needs");
    }
  }

  /** Waits for a client or a server to have closed, unless the caller is an event loop. */
  static void awaitClosed(CompletableFuture<Void> closed) {
    if (!(Workers.currentExecutor() instanceof EventLoop)) {
      closed.exceptionally(ignored -> null).join();
      Workers.awaitPending();
    }
  }
}
