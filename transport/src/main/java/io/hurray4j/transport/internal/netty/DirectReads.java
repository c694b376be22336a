package io.hurray4j.transport.internal.netty;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;
import io.netty.util.UncheckedBooleanSupplier;

/**
 * Chooses the buffer for each read of a socket. Inside a large data frame that is the tensor's own
 * storage, so the kernel's copy is the only one.
 */
public final class DirectReads extends DefaultMaxMessagesRecvByteBufAllocator {
  private static final int READS_PER_TURN = 16;
  private static final int BURST_BYTES = 64 << 10;
  private static final int LARGE_FRAME_BYTES = 64 << 10;

  private final ChannelHandlerContext ctx;
  private final ChannelInput input;

  private DirectReads(ChannelHandlerContext ctx, ChannelInput input) {
    super(READS_PER_TURN);
    this.ctx = ctx;
    this.input = input;
  }

  /** Takes over a channel's reads, unless it has an allocator of the application's choosing. */
  static void install(ChannelHandlerContext ctx, ChannelInput input) {
    Channel channel = ctx.channel();
    if (channel.config().getRecvByteBufAllocator() instanceof AdaptiveRecvByteBufAllocator
        && ctx.executor().equals(channel.eventLoop())) {
      channel.config().setRecvByteBufAllocator(new DirectReads(ctx, input));
    }
  }

  @Override
  public ExtendedHandle newHandle() {
    return new MaxMessageHandle() {
      private boolean inTarget;
      private boolean inBurst;

      @Override
      public ByteBuf allocate(ByteBufAllocator allocator) {
        // A handler in front of ours, such as TLS, reads other bytes than we do.
        ByteBuf target = Channels.isFirst(ctx) ? input.readTarget(LARGE_FRAME_BYTES) : null;
        inTarget = target != null;
        return target != null
            ? target
            : inBurst ? allocator.ioBuffer(BURST_BYTES) : input.spare().take(allocator);
      }

      // A large frame is likely to follow another, and what comes with its header has to be copied.
      @Override
      public void lastBytesRead(int bytes) {
        super.lastBytesRead(bytes);
        if (bytes > 0) {
          inBurst = !inTarget && bytes >= SpareBuffer.BYTES;
        }
      }

      @Override
      public boolean continueReading(UncheckedBooleanSupplier maybeMoreData) {
        return !input.isPaused() && super.continueReading(maybeMoreData);
      }

      @Override
      public int guess() {
        return inBurst ? BURST_BYTES : SpareBuffer.BYTES;
      }
    };
  }
}
