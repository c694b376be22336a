package io.hurray4j.transport.internal.netty;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.hurray4j.runtime.internal.host.SharedSegment;
import io.hurray4j.transport.TransportOptions;
import io.hurray4j.transport.internal.connection.Link;
import io.hurray4j.transport.internal.metrics.ConnectionMetrics;
import io.hurray4j.transport.internal.session.Session;
import io.hurray4j.transport.internal.unix.SideChannel;
import io.hurray4j.transport.internal.unix.SideChannelAcceptor;
import io.hurray4j.transport.internal.unix.UnixSideChannel;
import io.hurray4j.transport.internal.wire.FrameDecoder;
import io.hurray4j.transport.internal.wire.Message;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.util.ReferenceCountUtil;
import io.netty.util.concurrent.Future;
import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Runs a session on a Netty channel. Small messages are gathered into one buffer, so that a handoff
 * is one write and so is its answer.
 */
public final class ChannelLink implements Link {
  private static final int GATHER_BYTES = 32 << 10;
  private static final int BATCH_BYTES = 6 << 10; // About 50 handoffs.
  private static final int LARGEST_GATHERED_DATA = 8 << 10;
  private static final long RETRY_MILLIS = 5;

  // A peer that sends and never reads would otherwise make our answers pile up without end.
  private static final long MAX_BACKLOG_BYTES = 4 << 20;

  private final ChannelHandlerContext ctx;
  private final CompletableFuture<Void> ready;
  private final @Nullable SideChannelAcceptor listener;
  private final ConnectionMetrics meter;
  private final Session session;
  private final FrameDecoder decoder;
  private final StallTimer watchdog;
  private final AtomicBoolean wakeScheduled = new AtomicBoolean();
  private final Runnable onWake = this::onWake;
  private final Queue<ByteBuf> unread = new ArrayDeque<>();
  private final SpareBuffer forReads = new SpareBuffer();
  private final WriteCoalescer gathered;
  private @Nullable Future<?> retryTimer;
  private long bytesRead;
  private long bytesWritten;
  private long backlogBytes;
  private boolean started;
  private boolean ended;
  private boolean reading;
  private boolean delivered;
  private boolean readAhead;
  private boolean paused;
  private boolean written;

  public ChannelLink(
      ChannelHandlerContext ctx,
      CompletableFuture<Void> ready,
      TransportOptions options,
      boolean isClient,
      @Nullable SideChannelAcceptor listener,
      ConnectionMetrics meter) {
    this.ctx = ctx;
    this.ready = ready;
    this.listener = listener;
    this.meter = meter;
    this.gathered = new WriteCoalescer(ctx);
    this.session = new Session(this, options, isClient, meter);
    this.decoder = new FrameDecoder(options.limits().maxMessageBytes(), session::onMessage);
    this.watchdog = new StallTimer(ctx, this, options);
    DirectReads.install(ctx, decoder, session, forReads);
  }

  public Session session() {
    return session;
  }

  long bytesRead() {
    return bytesRead;
  }

  /** Returns a number that changes whenever the socket takes something. */
  long writeProgress() {
    return bytesWritten - ctx.channel().bytesBeforeWritable();
  }

  /** Returns whether the peer has begun a message or a tensor, and not ended it. */
  boolean isOwedBytes() {
    return decoder.isInsideMessage() || session.awaitsPeer();
  }

  /** Says where the input stands, while bytes are owed. */
  String whereOwed() {
    return requireNonNullElse(decoder.unfinished(), "inside a tensor");
  }

  /** Returns whether the channel is being read, so that silence is the peer's doing. */
  boolean wantsBytes() {
    return ctx.channel().config().isAutoRead() || readAhead;
  }

  /** Begins the handshake, once. */
  public void start() {
    if (!started && !ended) {
      started = true;
      watchdog.watchHandshake();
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

  /** Takes over bytes from the peer. The application may cause another read within this one. */
  public void read(ByteBuf bytes) {
    reading = true;
    bytesRead += bytes.readableBytes();
    meter.socket(bytes.readableBytes());
    unread.add(bytes);
    if (unread.size() == 1) {
      try {
        for (; !unread.isEmpty(); unread.remove().release()) {
          decoder.decode(unread.element());
        }
      } finally {
        while (!unread.isEmpty()) {
          unread.remove().release();
        }
      }
    }
  }

  public void readComplete() {
    reading = false;
    flush();
    if (backlogBytes > MAX_BACKLOG_BYTES && !paused && ctx.channel().config().isAutoRead()) {
      paused = true;
      ctx.channel().config().setAutoRead(false);
    }
    // As Netty's decoders do: with auto-read off, one read asks for one whole message.
    readAhead =
        !delivered && backlogBytes <= MAX_BACKLOG_BYTES && !ctx.channel().config().isAutoRead();
    delivered = false;
    if (readAhead) {
      ctx.read();
    }
  }

  /** Flushes the channel for the application, with all that the session can send. */
  public void flushAll() {
    written = true;
    flush();
  }

  private void flush() {
    session.poll();
    flushQueued();
    watchdog.update();
  }

  public void writabilityChanged() {
    watchdog.update();
    if (ctx.channel().isWritable()) {
      boolean withheld = backlogBytes > MAX_BACKLOG_BYTES;
      backlogBytes = 0;
      if (paused) {
        paused = false;
        ctx.channel().config().setAutoRead(true);
      } else if (withheld) {
        ctx.read();
      }
      schedulePoll();
    }
  }

  /** Ends the session because the channel has closed, or the handler has left it. */
  public void disconnected() {
    end(
        !isOwedBytes()
            ? new IOException("the connection closed")
            : new EOFException(
                "the connection to "
                    + ctx.channel().remoteAddress()
                    + " closed at byte "
                    + bytesRead
                    + ", "
                    + whereOwed()));
  }

  private void end(Throwable cause) {
    ended = true;
    watchdog.stop();
    if (retryTimer != null) {
      retryTimer.cancel(false);
    }
    gathered.close();
    forReads.close();
    session.end(cause);
    ready.completeExceptionally(cause);
  }

  @Override
  public void send(Message message) {
    ByteBuf data = message instanceof Message.Data frame ? frame.bytes() : null;
    if (ended) {
      ReferenceCountUtil.release(data);
      return;
    }
    int length = gathered.add(message);
    backlogBytes += isWritable() ? 0 : length;
    length += data == null ? 0 : data.readableBytes();
    bytesWritten += length;
    meter.socket(length);
    if (data != null && data.readableBytes() > LARGEST_GATHERED_DATA) {
      writeGathered();
      write(data);
      return;
    }
    if (data != null) {
      gathered.add(data);
    }
    if (gathered.byteSize() >= GATHER_BYTES) {
      writeGathered();
    }
  }

  private void writeGathered() {
    ByteBuf bytes = gathered.take();
    if (bytes != null) {
      write(bytes);
    }
  }

  private void write(ByteBuf bytes) {
    var _ = ctx.write(bytes, ctx.voidPromise());
    written = true; // Only now, since a write can run code that flushes.
  }

  private void flushQueued() {
    writeGathered();
    if (written) {
      written = false;
      ctx.flush();
    }
  }

  @Override
  public void checkpoint() {
    if (gathered.byteSize() >= BATCH_BYTES) {
      flushQueued();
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
        ctx.executor().execute(onWake);
      } catch (RejectedExecutionException stopped) {
        // The loop has closed its channels, which ended every transfer and lease.
      }
    }
  }

  private void onWake() {
    wakeScheduled.set(false);
    flush();
  }

  @Override
  public void wakeLater() {
    if (retryTimer == null || retryTimer.isDone()) {
      retryTimer = ctx.executor().schedule(this::schedulePoll, RETRY_MILLIS, TimeUnit.MILLISECONDS);
    }
  }

  @Override
  public SideChannel openSideChannel(byte[] token) throws IOException {
    String missing = SharedSegment.whyUnavailable();
    if (missing != null) {
      throw new IOException(missing);
    }
    try {
      return UnixSideChannel.connect(requireNonNull(serverPath()), token);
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
    return serverPath() != null;
  }

  private @Nullable String serverPath() {
    Channel parent = ctx.channel().parent();
    return Channels.unixPath(
        parent == null ? ctx.channel().remoteAddress() : parent.localAddress());
  }

  @Override
  public void ready() {
    if (!ended) {
      watchdog.watchTransfers();
      ready.complete(null);
    }
  }

  @Override
  public void deliver(AutoCloseable event) {
    delivered = true;
    ctx.fireChannelRead(event);
  }

  @Override
  public void close(Throwable cause) {
    session.drain();
    // Writing to a broken socket would end the session first, with a cause that says less.
    writeGathered();
    end(cause);
    flushQueued();
    var _ = ctx.close();
  }
}
