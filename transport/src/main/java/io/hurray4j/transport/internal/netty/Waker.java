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

  Waker(ChannelHandlerContext ctx, Runnable poll) {
    this.ctx = ctx;
    this.task =
        () -> {
          scheduled.set(false);
          poll.run();
        };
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
