package io.hurray4j.transport.internal.netty;

import io.hurray4j.codec.Rule;
import io.hurray4j.transport.TransportOptions;
import io.hurray4j.transport.internal.session.Session;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.Refusal;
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

  /** Counts the checks in a row at which something was owed and nothing had moved. */
  private static final class Watch {
    private long mark = -1;
    private int still;

    boolean hasStalled(boolean owed, long progress) {
      still = owed && progress == mark ? still + 1 : 0;
      mark = owed ? progress : -1;
      return still >= CHECKS_PER_TIMEOUT;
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
    long millis = TimeUnit.MILLISECONDS.convert(options.handshakeTimeout());
    Runnable late = () -> stalled("the handshake took more than " + millis + " ms");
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

  private void cancelTimer() {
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
      stalled("nothing came for " + millis + " ms, " + input.whereOwed());
    } else if (writes.hasStalled(owesReading(), output.bytesTaken())) {
      stalled("the peer read nothing for " + millis + " ms");
    } else if (!input.isOwedBytes() && !owesReading()) {
      cancelTimer();
    }
  }

  private void stalled(String why) {
    session.abort(Message.CONTROL_STREAM, new Refusal(Rule.CONNECTION_STALLED, why));
  }
}
