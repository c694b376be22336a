package io.hurray4j.transport.internal.netty;

import io.netty.channel.ChannelHandlerContext;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Runs a link's poll on its executor, once however often it has been asked meanwhile. */
final class Waker {
  private static final long RETRY_MILLIS = 5;

  private final ChannelHandlerContext ctx;
  private final AtomicBoolean scheduled = new AtomicBoolean();
  private final Runnable task;
  private @Nullable Future<?> retryTimer;
  private volatile boolean betweenLoops;

  Waker(ChannelHandlerContext ctx, Runnable poll) {
    this.ctx = ctx;
    this.task =
        () -> {
          if (isOnLoop()) {
            scheduled.set(false);
            poll.run();
          }
        };
  }

  /**
   * Returns whether the caller may use the link. A task that was given to the channel's earlier
   * loop may not, since the next one could be using it.
   */
  boolean isOnLoop() {
    return !betweenLoops && ctx.executor().inEventLoop();
  }

  void leaveLoop() {
    betweenLoops = true;
    cancelTimer();
  }

  /** Returns whether the channel has come from another loop, and then makes up for lost wakes. */
  boolean joinLoop() {
    if (!betweenLoops) {
      return false;
    }
    betweenLoops = false;
    scheduled.set(false);
    wake();
    return true;
  }

  /** Any thread. */
  void wake() {
    if (!scheduled.getAndSet(true)) {
      try {
        ctx.executor().execute(task);
      } catch (RejectedExecutionException stopped) {
        // The loop has closed its channels, which ended every transfer and lease.
      }
    }
  }

  /** Wakes after a few milliseconds, for something that gives no event when it is ready. */
  void wakeLater() {
    if (retryTimer == null || retryTimer.isDone()) {
      retryTimer = ctx.executor().schedule(this::wake, RETRY_MILLIS, TimeUnit.MILLISECONDS);
    }
  }

  void cancelTimer() {
    if (retryTimer != null) {
      retryTimer.cancel(false);
    }
  }
}
