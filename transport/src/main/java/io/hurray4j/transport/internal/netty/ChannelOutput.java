package io.hurray4j.transport.internal.netty;

import io.hurray4j.transport.internal.connection.ProcessBudget;
import io.hurray4j.transport.internal.metrics.ConnectionMetrics;
import io.hurray4j.transport.internal.ring.Ring;
import io.hurray4j.transport.internal.ring.RingWriter;
import io.hurray4j.transport.internal.wire.Message;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.util.ReferenceCountUtil;
import org.jspecify.annotations.Nullable;

/**
 * Writes a session's messages to its channel. Small ones are gathered into one buffer, so that a
 * handoff is one write and so is its answer. That buffer goes through the ring if there is one that
 * takes it, and all else through the socket.
 *
 * <p>What the socket has not taken counts against {@link ProcessBudget#OUTPUT}. Once that is spent,
 * each connection may queue only a small allowance, so peers that do not read cannot take the
 * direct memory that the others need.
 */
final class ChannelOutput {
  private static final int GATHER_BYTES = 32 << 10;
  private static final int BATCH_BYTES = 6 << 10; // About 50 handoffs.
  private static final int LARGEST_GATHERED_DATA = 8 << 10;
  private static final int ALLOWANCE_BYTES = 32 << 10;

  // A peer that sends and never reads would otherwise make our answers pile up without end.
  private static final long MAX_BACKLOG_BYTES = 4 << 20;

  private final ChannelHandlerContext ctx;
  private final ConnectionMetrics metrics;
  private final boolean isServer;
  private final Runnable onDrained;
  private final WriteCoalescer gathered;

  private @Nullable RingWriter ring;
  private long socketBytes;
  private long bytesWritten;
  private long bytesWithHandlers;
  private long chargedBytes;
  private long backlogBytes;
  private boolean hasOtherBytes;
  private boolean needsFlush;
  private boolean awaitsDrain;
  private boolean closed;

  /** An output that runs {@code onDrained} when the socket has taken what had to be queued. */
  ChannelOutput(
      ChannelHandlerContext ctx, ConnectionMetrics metrics, boolean isServer, Runnable onDrained) {
    this.ctx = ctx;
    this.metrics = metrics;
    this.isServer = isServer;
    this.onDrained = onDrained;
    this.gathered = new WriteCoalescer(ctx);
  }

  /** Queues a message, and takes over the bytes of a data frame. */
  void send(Message message) {
    ByteBuf data = message instanceof Message.Data frame ? frame.bytes() : null;
    if (closed) {
      ReferenceCountUtil.release(data);
      return;
    }
    int length = gathered.add(message);
    backlogBytes = isWritable() ? 0 : backlogBytes + length;
    length += data == null ? 0 : data.readableBytes();
    bytesWritten += length;
    metrics.socket(length);
    if (data != null && data.readableBytes() > LARGEST_GATHERED_DATA) {
      write(gathered.take(queuedBytes() > 0)); // A ring takes only whole messages.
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

  void writeGathered() {
    if (gathered.byteSize() == 0) {
      return;
    }
    // A record behind queued bytes would wait for them, and hide that the peer does not read.
    boolean isQueued = queuedBytes() > 0;
    if (ring == null || isQueued || !Channels.isFirst(ctx) || !gathered.moveTo(ring, socketBytes)) {
      write(gathered.take(isQueued));
    }
  }

  void useRing(Ring outbound) {
    ring = hasOtherBytes ? null : new RingWriter(outbound);
  }

  /** Passes on a write of the application's own, after what has been sent so far. */
  void writeOther(Object message, ChannelPromise promise) {
    writeGathered();
    if (!(message instanceof ByteBuf bytes) || bytes.isReadable()) {
      ring = null; // It need not be a whole message, or even have a size.
      hasOtherBytes = true;
    }
    var unused = ctx.write(message, promise);
  }

  private void write(ByteBuf bytes) {
    int length = bytes.readableBytes();
    socketBytes += length;
    var unused = ctx.write(bytes, Channels.isFirst(ctx) ? ctx.voidPromise() : track(length));
    needsFlush = true; // Only now, since a write can run code that flushes.
    charge();
  }

  // A handler ahead of ours, such as a traffic shaper, may hold bytes that the socket has not seen.
  private ChannelPromise track(int length) {
    bytesWithHandlers += length;
    return ctx.newPromise()
        .addListener(
            written -> {
              bytesWithHandlers -= length;
              if (!written.isSuccess() && !closed) {
                ctx.pipeline().fireExceptionCaught(written.cause());
              }
            });
  }

  void requestFlush() {
    needsFlush = true;
  }

  void flush() {
    writeGathered();
    if (needsFlush) {
      needsFlush = false;
      ctx.flush();
    }
    charge();
    if (chargedBytes > 0 && !awaitsDrain) {
      awaitsDrain = true;
      whenTaken(
          () -> {
            awaitsDrain = false;
            onDrained.run();
          });
    }
  }

  void flushIfBatchIsFull() {
    if (gathered.byteSize() >= BATCH_BYTES) {
      flush();
    }
  }

  /** Runs {@code action} once the socket has taken all that has been written, or has failed. */
  void whenTaken(Runnable action) {
    if (queuedBytes() == 0) {
      action.run();
    } else {
      ctx.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ignored -> action.run());
    }
  }

  private void charge() {
    long due = closed ? 0 : Math.max(0, queuedBytes() - ALLOWANCE_BYTES);
    if (due != chargedBytes) {
      ProcessBudget.OUTPUT.add(due - chargedBytes);
      chargedBytes = due;
    }
  }

  /** Returns about how much has been written that the socket has not taken. */
  private long queuedBytes() {
    ChannelOutboundBuffer queue = ctx.channel().unsafe().outboundBuffer();
    return queue == null ? 0 : Math.max(queue.totalPendingWriteBytes(), bytesWithHandlers);
  }

  boolean isWritable() {
    return ctx.channel().isWritable() && (chargedBytes == 0 || !ProcessBudget.OUTPUT.isSpent());
  }

  int maxFrameBytes() {
    return ProcessBudget.OUTPUT.isSpent() ? ALLOWANCE_BYTES / 2 : Integer.MAX_VALUE;
  }

  /** Returns whether so many answers are unread that the peer should not be read either. */
  boolean isBacklogged() {
    // Only a server is strict, so that the two ends do not both stop.
    return backlogBytes > 0
        && !isWritable()
        && (backlogBytes > MAX_BACKLOG_BYTES || (isServer && ProcessBudget.OUTPUT.isSpent()));
  }

  long bytesWritten() {
    return bytesWritten;
  }

  /** Returns about how many of {@link #bytesWritten} the socket has taken. */
  long bytesTaken() {
    return bytesWritten - queuedBytes();
  }

  /** Drops what has not been written, and all later messages. */
  void close() {
    closed = true;
    ring = null;
    gathered.close();
    charge();
  }
}
