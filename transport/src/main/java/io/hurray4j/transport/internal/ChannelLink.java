package io.hurray4j.transport.internal;

import io.hurray4j.runtime.internal.Segment;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TransportOptions;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Runs a session on a Netty channel. Small messages are gathered into one buffer, so that a handoff
 * is one write and so is its answer.
 */
public final class ChannelLink implements Link {
  private static final int GATHER_BYTES = 32 << 10;
  private static final long RETRY_MILLIS = 5;

  // A peer that sends and never reads would otherwise make our answers pile up without end.
  private static final int MAX_ANSWERS_WHILE_UNWRITABLE = 4096;

  private final ChannelHandlerContext ctx;
  private final CompletableFuture<Void> ready;
  private final TransportOptions options;
  private final @Nullable UnixSideChannels listener;
  private final Session session;
  private final AtomicLong bytesWritten = new AtomicLong();
  private final AtomicBoolean wakeScheduled = new AtomicBoolean();
  private @Nullable ByteBuf gathered;
  private @Nullable Future<?> handshakeTimer;
  private @Nullable Future<?> retryTimer;
  private int answersWhileUnwritable;
  private boolean reading;
  private boolean paused;
  private boolean written;

  public ChannelLink(
      ChannelHandlerContext ctx,
      CompletableFuture<Void> ready,
      TransportOptions options,
      boolean isClient,
      @Nullable UnixSideChannels listener) {
    this.ctx = ctx;
    this.ready = ready;
    this.options = options;
    this.listener = listener;
    this.session = new Session(this, options, isClient);
  }

  public Session session() {
    return session;
  }

  public long bytesWritten() {
    return bytesWritten.get();
  }

  /** Begins the handshake, once. */
  public void start() {
    if (handshakeTimer == null) {
      long millis = options.handshakeTimeout().toMillis();
      handshakeTimer =
          ctx.executor()
              .schedule(
                  () -> close(new IOException("the handshake took more than " + millis + " ms")),
                  millis,
                  TimeUnit.MILLISECONDS);
      try {
        if (listener != null) {
          listener.makeRoom();
        }
        session.start();
        flush();
      } catch (IOException outOfDescriptors) {
        close(outOfDescriptors);
      }
    }
  }

  public void read(Message message) {
    reading = true;
    long before = bytesWritten.getPlain();
    session.onMessage(message);
    if (bytesWritten.getPlain() != before
        && !ctx.channel().isWritable()
        && ++answersWhileUnwritable > MAX_ANSWERS_WHILE_UNWRITABLE
        && ctx.channel().config().isAutoRead()) {
      paused = true;
      ctx.channel().config().setAutoRead(false);
    }
  }

  /** Lets the session do what it can, and writes the result. */
  public void flush() {
    reading = false;
    session.poll();
    flushQueued();
  }

  public void writabilityChanged() {
    if (ctx.channel().isWritable()) {
      answersWhileUnwritable = 0;
      if (paused) {
        paused = false;
        ctx.channel().config().setAutoRead(true);
      }
      schedulePoll();
    }
  }

  /** Ends the session, if it has not ended. */
  public void end(Throwable cause) {
    cancel(handshakeTimer);
    cancel(retryTimer);
    session.end(cause);
    ready.completeExceptionally(cause);
    if (gathered != null) {
      gathered.release();
      gathered = null;
    }
  }

  @Override
  public void send(Message message) {
    if (gathered == null) {
      gathered = ctx.alloc().ioBuffer();
    }
    int before = gathered.writerIndex();
    MessageCodec.encode(message, gathered);
    bytesWritten.addAndGet(gathered.writerIndex() - before);
    if (message instanceof Message.Data data) {
      bytesWritten.addAndGet(data.bytes().readableBytes());
      writeGathered();
      var _ = ctx.write(data.bytes(), ctx.voidPromise());
    } else if (gathered.readableBytes() >= GATHER_BYTES) {
      writeGathered();
    }
  }

  private void writeGathered() {
    ByteBuf bytes = gathered;
    if (bytes != null) {
      gathered = null;
      written = true;
      var _ = ctx.write(bytes, ctx.voidPromise());
    }
  }

  private void flushQueued() {
    writeGathered();
    if (written) {
      written = false;
      ctx.flush();
    }
  }

  @Override
  public boolean isWritable() {
    return ctx.channel().isWritable();
  }

  @Override
  public void wake() {
    // The end of a read polls in any case.
    if (!ctx.executor().inEventLoop() || !reading) {
      schedulePoll();
    }
  }

  private void schedulePoll() {
    if (!wakeScheduled.getAndSet(true)) {
      try {
        ctx.executor()
            .execute(
                () -> {
                  wakeScheduled.set(false);
                  flush();
                });
      } catch (RejectedExecutionException stopped) {
        // The loop has closed its channels, which ended every lease.
      }
    }
  }

  @Override
  public void wakeLater() {
    if (retryTimer == null || retryTimer.isDone()) {
      retryTimer = ctx.executor().schedule(this::schedulePoll, RETRY_MILLIS, TimeUnit.MILLISECONDS);
    }
  }

  @Override
  public SideChannel openSideChannel(byte[] token) throws IOException {
    String path = Sockets.unixPath(ctx.channel().remoteAddress());
    if (path == null) {
      throw new IOException("the connection is not a Unix socket");
    }
    String missing = Segment.whyUnavailable();
    if (missing != null) {
      throw new IOException(missing);
    }
    try {
      return UnixSideChannel.connect(path, token);
    } catch (IOException e) {
      throw new IOException("the server offers no side channel (" + e.getMessage() + ")", e);
    }
  }

  @Override
  public @Nullable SideChannel claimSideChannel(byte[] token) throws IOException {
    return listener == null ? null : listener.claim(token);
  }

  @Override
  public boolean isLocal() {
    Channel parent = ctx.channel().parent();
    return Sockets.unixPath(parent == null ? ctx.channel().remoteAddress() : parent.localAddress())
        != null;
  }

  @Override
  public void ready() {
    cancel(handshakeTimer);
    ready.complete(null);
  }

  @Override
  public void deliver(ReceivedTensor tensor) {
    ctx.fireChannelRead(tensor);
  }

  @Override
  public void close(Throwable cause) {
    flushQueued();
    end(cause);
    var _ = ctx.close();
  }

  private static void cancel(@Nullable Future<?> timer) {
    if (timer != null) {
      timer.cancel(false);
    }
  }
}
