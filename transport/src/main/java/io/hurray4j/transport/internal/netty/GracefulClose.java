package io.hurray4j.transport.internal.netty;

import io.hurray4j.transport.internal.session.Session;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.DuplexChannel;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** Closes a channel once its transfers have finished and its output has left, or at a timeout. */
final class GracefulClose {
  private static final System.Logger LOG = System.getLogger(GracefulClose.class.getName());
  private static final long LINGER_MILLIS = 1000;

  private enum State {
    OPEN,
    FINISHING_TRANSFERS,
    FLUSHING,
    LINGERING,
    CLOSED
  }

  private final ChannelHandlerContext ctx;
  private final Session session;
  private final ChannelOutput output;
  private final long timeoutMillis;
  private final List<Future<?>> timers = new ArrayList<>(2);
  private State state = State.OPEN;
  private boolean inputEnded;

  GracefulClose(
      ChannelHandlerContext ctx, Session session, ChannelOutput output, Duration timeout) {
    this.ctx = ctx;
    this.session = session;
    this.output = output;
    this.timeoutMillis = TimeUnit.MILLISECONDS.convert(timeout);
  }

  /**
   * Begins closing, unless that has begun. {@code promise} completes when the channel is closed.
   */
  void begin(ChannelPromise promise) {
    ctx.channel().closeFuture().addListener(ignored -> promise.trySuccess());
    begin();
  }

  private void begin() {
    if (state == State.OPEN) {
      state = State.FINISHING_TRANSFERS;
      session.beginClosing();
      after(timeoutMillis, this::giveUp);
    }
  }

  /** Closes an idle connection whose peer has stopped sending, once our answers have left. */
  void onInputEnded() {
    inputEnded = true;
    if (state == State.LINGERING) {
      closeNow();
    } else {
      begin();
      update();
    }
  }

  /** Goes on if the last transfer has finished. */
  void update() {
    if (state == State.FINISHING_TRANSFERS && session.isIdle()) {
      state = State.FLUSHING;
      session.connection().out().drain();
      output.flush();
      output.whenTaken(this::hangUp);
    }
  }

  // If a server just closed, a release that was on its way would reset the connection, and the
  // client would lose the answers that it had not read yet.
  private void hangUp() {
    if (state == State.FLUSHING
        && !session.isClient()
        && !inputEnded
        && ctx.channel() instanceof DuplexChannel socket) {
      state = State.LINGERING;
      output.close();
      after(LINGER_MILLIS, this::closeNow);
      var unused = socket.shutdownOutput();
    } else {
      closeNow();
    }
  }

  private void giveUp() {
    if (state == State.FINISHING_TRANSFERS) {
      String why = "the connection was closed before its transfers had finished";
      LOG.log(System.Logger.Level.WARNING, why + ", after waiting " + timeoutMillis + " ms");
      session.connection().link().close(new IOException(why));
    }
    closeNow();
  }

  private void after(long millis, Runnable action) {
    var timer = ctx.executor().schedule(action, millis, TimeUnit.MILLISECONDS);
    timers.add(timer);
    // An executor cancels its timers when it stops, and an embedded channel when it is closed.
    timer.addListener(ignored -> closeNow());
  }

  /** Finishes closing, if that has begun, because the session has ended. */
  void onEnded() {
    if (state != State.OPEN) {
      closeNow();
    }
  }

  private void closeNow() {
    if (state != State.CLOSED) {
      state = State.CLOSED;
      timers.forEach(timer -> timer.cancel(false));
      var unused = ctx.close();
    }
  }
}
