package io.hurray4j.transport.internal.netty;

import io.hurray4j.transport.internal.ring.RingWriter;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.MessageCodec;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.util.ReferenceCountUtil;
import org.jspecify.annotations.Nullable;

/**
 * Joins small messages into one I/O buffer. Their fields are written on the heap and copied over
 * together, since each write to a direct buffer costs about as much as that copy.
 */
public final class WriteCoalescer {
  private static final int STAGED_BYTES = 512;

  private final ChannelHandlerContext ctx;
  private final SpareBuffer spare = new SpareBuffer();
  private final ByteBuf staged = Unpooled.buffer(STAGED_BYTES);
  private @Nullable ByteBuf joined;

  WriteCoalescer(ChannelHandlerContext ctx) {
    this.ctx = ctx;
  }

  /** Adds a message, of a data frame all but its bytes, and returns the size of what it added. */
  int add(Message message) {
    if (message instanceof Message.Inline) {
      return addUnstaged(message);
    }
    int before = staged.writerIndex();
    MessageCodec.encode(message, staged);
    int length = staged.writerIndex() - before;
    if (staged.writerIndex() > STAGED_BYTES / 2) {
      unstage();
    }
    return length;
  }

  private int addUnstaged(Message message) {
    int length = MessageCodec.HEADER_BYTES + (int) MessageCodec.payloadLength(message);
    if (joined == null && length > SpareBuffer.BYTES / 2) {
      joined = ctx.alloc().ioBuffer(staged.writerIndex() + length);
    }
    MessageCodec.encode(message, unstage().ensureWritable(length));
    return length;
  }

  /** Adds a copy of {@code bytes}, and releases them. */
  void add(ByteBuf bytes) {
    unstage().writeBytes(bytes);
    bytes.release();
  }

  int byteSize() {
    return staged.writerIndex() + (joined == null ? 0 : joined.readableBytes());
  }

  /**
   * Returns all that has been added, which the caller releases.
   *
   * @param mayWait whether the buffer may be queued for long, and so should have no spare room
   */
  ByteBuf take(boolean mayWait) {
    if (mayWait && joined == null) {
      joined = ctx.alloc().ioBuffer(staged.writerIndex());
    }
    ByteBuf all = unstage();
    joined = null;
    spare.dropIfGrown();
    return all;
  }

  /** Moves all that has been added into a ring, and returns whether that took it. */
  boolean moveTo(RingWriter ring, long socketBytes) {
    if (joined == null) {
      boolean taken = ring.offer(staged, socketBytes);
      if (taken) {
        staged.clear();
      }
      return taken;
    }
    boolean taken = ring.offer(unstage(), socketBytes);
    if (taken) {
      take(false).release();
    }
    return taken;
  }

  private ByteBuf unstage() {
    ByteBuf target = joined != null ? joined : spare.take(ctx.alloc());
    joined = target;
    target.writeBytes(staged.array(), staged.arrayOffset(), staged.writerIndex());
    staged.clear();
    if (staged.capacity() > STAGED_BYTES) {
      staged.capacity(STAGED_BYTES);
    }
    return target;
  }

  /** Drops what has been added. */
  void close() {
    ReferenceCountUtil.release(joined);
    joined = null;
    staged.clear();
    spare.close();
  }
}
