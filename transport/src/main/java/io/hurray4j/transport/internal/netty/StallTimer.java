package io.hurray4j.transport.internal.netty;

import io.hurray4j.transport.TransportOptions;
import io.hurray4j.transport.internal.session.Session;
import io.netty.channel.ChannelHandlerContext;
import io.netty.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Closes a connection whose peer stops halfway. One on which nothing is owed may idle for ever, and
 * has no timer: with one pending, each sleep of the event loop would arm another in the kernel.
 */
final class StallTimer {
  private static final int CHECKS_PER_TIMEOUT = 4;
  private static final long PAUSE_MILLIS = 100;

  /** Counts the checks in a row at which something was owed and nothing had moved. */
  private static final class Watch {
    private long mark = -1;
    private int still;

    boolean hasStalled(boolean owed, long progress) {
      still = owed && progress == mark ? still + 1 : 0;
      mark = owed ? progress : -1;
      return still > 0 && still % CHECKS_PER_TIMEOUT == 0;
    }
  }

  private final ChannelHandlerContext ctx;
  private final Session session;
  private final ChannelInput input;
  private final ChannelOutput output;
  private final TransportOptions options;
  private final Watch reads = new Watch();
  private final Watch writes = new Watch();
  private @Nullable Future<?> timer;
  private boolean watchesTransfers;

  StallTimer(ChannelHandlerContext ctx, Session session, ChannelInput input, ChannelOutput output) {
    this.ctx = ctx;
    this.session = session;
    this.input = input;
    this.output = output;
    this.options = session.connection().options();
  }

  void watchHandshake() {
    watchHandshake(true);
  }

  private void watchHandshake(boolean mayExtend) {
    long millis = TimeUnit.MILLISECONDS.convert(options.handshakeTimeout());
    long start = System.nanoTime();
    Runnable late =
        () -> {
          long overdue = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start) - millis;
          if (mayExtend && overdue > PAUSE_MILLIS) {
            watchHandshake(false); // This end was paused, so the peer has not had its time.
          } else {
            session.onStall("the handshake took more than " + millis + " ms");
          }
        };
    timer = ctx.executor().schedule(late, millis, TimeUnit.MILLISECONDS);
  }

  void watchTransfers() {
    stop();
    watchesTransfers = true;
    update();
  }

  /** Starts the checks if the peer has come to owe something. */
  void update() {
    if (watchesTransfers && timer == null && (input.isOwedBytes() || owesReading())) {
      long nanos =
          Math.ceilDiv(TimeUnit.NANOSECONDS.convert(options.stallTimeout()), CHECKS_PER_TIMEOUT);
      timer =
          ctx.executor().scheduleWithFixedDelay(this::check, nanos, nanos, TimeUnit.NANOSECONDS);
    }
  }

  void stop() {
    watchesTransfers = false;
    cancelTimer();
  }

  /** Times the handshake anew on the channel's next loop. {@link #update} restarts the rest. */
  void joinLoop() {
    if (!watchesTransfers && !session.hasEnded()) {
      watchHandshake();
    }
  }

  void cancelTimer() {
    if (timer != null) {
      timer.cancel(false);
      timer = null;
    }
  }

  private boolean owesReading() {
    return !output.isWritable() || session.isBlocked();
  }

  private void check() {
    long millis = TimeUnit.MILLISECONDS.convert(options.stallTimeout());
    if (reads.hasStalled(input.isOwedBytes() && input.wantsBytes(), input.bytesRead())) {
      session.onStall("nothing came for " + millis + " ms, " + input.whereOwed());
    } else if (writes.hasStalled(owesReading(), output.bytesTaken())) {
      session.onStall("the peer read nothing for " + millis + " ms");
    } else if (!input.isOwedBytes() && !owesReading()) {
      cancelTimer();
    }
  }
}
