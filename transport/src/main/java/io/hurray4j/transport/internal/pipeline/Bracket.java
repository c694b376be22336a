package io.hurray4j.transport.internal.pipeline;

import io.hurray4j.transport.internal.pipeline.Reader.Interest;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.util.concurrent.EventExecutor;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Two guards around one of the application's handlers, on its executor. The first sees a message go
 * in and the call return. The second sees the message come out, or what the handler threw.
 */
final class Bracket {
  private final PipelineDelivery owner;
  private final ChannelHandlerContext guarded;
  private final Reader reader;
  private final Guard entry = new Guard(true);
  private final Guard exit = new Guard(false);
  private final AtomicInteger held = new AtomicInteger();

  Bracket(PipelineDelivery owner, ChannelHandlerContext guarded, Reader reader) {
    this.owner = owner;
    this.guarded = guarded;
    this.reader = reader;
  }

  Reader reader() {
    return reader;
  }

  void addHeld(int change) {
    held.addAndGet(change);
  }

  /** Returns whether its handler has left the pipeline, and no delivery is still with it. */
  boolean isObsolete() {
    return guarded.isRemoved() && held.get() == 0;
  }

  @SuppressWarnings("deprecation") // Netty still runs handlers on other executors.
  void add(String name) {
    EventExecutor executor = guarded.executor();
    EventExecutor own = executor.equals(guarded.channel().eventLoop()) ? null : executor;
    change(() -> guarded.pipeline().addAfter(own, guarded.name(), name + "-exit", exit));
    change(() -> guarded.pipeline().addBefore(own, guarded.name(), name + "-entry", entry));
  }

  void remove() {
    change(() -> guarded.pipeline().remove(entry));
    change(() -> guarded.pipeline().remove(exit));
  }

  private static void change(Runnable pipelineChange) {
    try {
      pipelineChange.run();
    } catch (NoSuchElementException | RejectedExecutionException goneOrStopped) {
      // Another thread has removed the handler; or its executor has stopped, and gets no message.
    }
  }

  /** Tells a guard which readers follow it. Any other handler is ignored. */
  static void setFollowers(ChannelHandler handler, List<Reader> followers) {
    if (handler instanceof Guard guard) {
      guard.followers = followers;
    }
  }

  static boolean isGuard(ChannelHandler handler) {
    return handler instanceof Guard;
  }

  private final class Guard extends ChannelInboundHandlerAdapter {
    private final boolean isEntry;
    private volatile List<Reader> followers = List.of();

    Guard(boolean isEntry) {
      this.isEntry = isEntry;
    }

    @Override
    public void channelRead(ChannelHandlerContext ctx, Object message) {
      TrackedDelivery tracked = owner.find(message);
      if (tracked == null) {
        ctx.fireChannelRead(message);
      } else if (isEntry) {
        owner.enter(ctx, tracked, () -> tracked.enter(Bracket.this, laterInterestIn(message)));
      } else {
        tracked.passOn();
        owner.guardNewHandlers();
        owner.forward(ctx, tracked, followers.isEmpty());
      }
    }

    private Interest laterInterestIn(Object message) {
      Interest most = Interest.NONE;
      for (Reader later : followers) {
        Interest own = later.equals(reader) ? Interest.NONE : later.interestIn(message);
        most = own.compareTo(most) > 0 ? own : most;
      }
      return most;
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
      owner.onException();
      ctx.fireExceptionCaught(cause);
    }
  }
}
