package io.hurray4j.transport.internal.netty;

import io.hurray4j.transport.internal.connection.Workers;
import io.hurray4j.transport.internal.session.Session;
import io.netty.channel.ChannelHandlerContext;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Gives up on a server that owes an answer and says nothing. After a quarter of the stall timeout
 * it pings, so a server that is only slow is waited for. Time in which this end was paused, by a
 * signal, a collection or a blocked loop, does not count against the server.
 *
 * <p>It is timed on another thread, because a timer pending on the event loop would cost every
 * handoff a system call.
 */
final class SilenceTimer {
  private static final int CHECKS_PER_TIMEOUT = 4;
  private static final long LEAST_PAUSE_NANOS = 100_000_000;

  private final ChannelHandlerContext ctx;
  private final Session session;
  private final ChannelInput input;
  private final ChannelOutput output;
  private final Waker waker;
  private final long timeoutNanos;

  private volatile @Nullable Future<?> timer;
  private volatile boolean running;
  private boolean awaiting;
  private long silentSinceNanos;
  private long checkDueNanos;
  private @Nullable CompletableFuture<?> ping;
  private long pingEndsAtByte;
  private long bytesTaken;

  SilenceTimer(
      ChannelHandlerContext ctx,
      Session session,
      ChannelInput input,
      ChannelOutput output,
      Waker waker) {
    this.waker = waker;
    this.ctx = ctx;
    this.session = session;
    this.input = input;
    this.output = output;
    this.timeoutNanos = TimeUnit.NANOSECONDS.convert(session.connection().options().stallTimeout());
  }

  void start() {
    running = session.isClient();
  }

  void onHeard() {
    awaiting = false;
  }

  /** Starts the silence anew if the server has spoken, or has only now come to owe an answer. */
  void update() {
    boolean awaited = awaiting;
    awaiting = running && session.awaitsAnswer();
    if (awaiting && !awaited) {
      silentSinceNanos = System.nanoTime();
      if (timer == null) {
        checkAfter(timeoutNanos / CHECKS_PER_TIMEOUT);
      }
    }
  }

  private void checkAfter(long nanos) {
    checkDueNanos = System.nanoTime() + nanos;
    schedule(nanos);
  }

  private void schedule(long nanos) {
    timer =
        Workers.schedule(() -> ctx.executor().execute(this::check), nanos, TimeUnit.NANOSECONDS);
  }

  private void check() {
    if (running && !waker.isOnLoop()) {
      schedule(timeoutNanos / CHECKS_PER_TIMEOUT);
      return;
    }
    timer = null;
    if (!running || !awaiting) {
      return;
    }
    long now = System.nanoTime();
    // A ping that waits behind a large tensor cannot be answered, and then progress is the answer.
    boolean isSending = bytesTaken < pingEndsAtByte && output.bytesTaken() > bytesTaken;
    bytesTaken = output.bytesTaken();
    if (isSending || !input.wantsBytes()) {
      silentSinceNanos = now;
    }
    long period = Math.max(1, timeoutNanos / CHECKS_PER_TIMEOUT);
    if (now - checkDueNanos > Math.max(period, LEAST_PAUSE_NANOS)) {
      silentSinceNanos = now - Math.min(period, now - silentSinceNanos);
    }
    if (now - silentSinceNanos >= timeoutNanos) {
      silentSinceNanos = now;
      session.onStall(
          "the server answered nothing for "
              + TimeUnit.NANOSECONDS.toMillis(timeoutNanos)
              + " ms, not even a ping; it may be stopped, or in a method that holds Python's GIL,"
              + " which a call with a timeout of its own waits for");
      if (!running) {
        return;
      }
    }
    long silentNanos = now - silentSinceNanos;
    checkAfter(period - silentNanos % period);
    if (silentNanos >= period && (ping == null || ping.isDone())) {
      ping = session.ping();
      session.poll();
      output.flush();
      pingEndsAtByte = output.bytesWritten();
      bytesTaken = output.bytesTaken();
    }
  }

  void stop() {
    running = false;
    Future<?> pending = timer;
    if (pending != null) {
      pending.cancel(false);
    }
  }
}
