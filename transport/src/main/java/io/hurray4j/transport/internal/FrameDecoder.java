package io.hurray4j.transport.internal;

import static io.hurray4j.transport.internal.MessageCodec.HEADER_BYTES;
import static io.hurray4j.transport.internal.MessageCodec.TENSOR_DATA;

import io.hurray4j.codec.Rule;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Turns bytes into {@link Message}s, and never throws for bad ones. A data frame is not gathered:
 * each piece goes on as it arrives, with its own offset. A payload past the limit is refused at its
 * header and skipped, so the messages after it are still read.
 */
public final class FrameDecoder extends ByteToMessageDecoder {
  private final int maxMessageBytes;
  private final AtomicLong bytesRead = new AtomicLong();
  private long toSkip;
  private int dataStream;
  private long dataOffset;
  private int dataLeft;

  public FrameDecoder(int maxMessageBytes) {
    this.maxMessageBytes = maxMessageBytes;
  }

  /** Returns the bytes that have arrived. Any thread may ask. */
  public long bytesRead() {
    return bytesRead.get();
  }

  @Override
  public void channelRead(ChannelHandlerContext ctx, Object msg) throws Exception {
    if (msg instanceof ByteBuf bytes) {
      bytesRead.addAndGet(bytes.readableBytes());
    }
    super.channelRead(ctx, msg);
  }

  @Override
  protected void decode(ChannelHandlerContext ctx, ByteBuf in, List<Object> out) {
    if (toSkip > 0) {
      int length = (int) Math.min(toSkip, in.readableBytes());
      in.skipBytes(length);
      toSkip -= length;
    } else if (dataLeft > 0) {
      int length = Math.min(dataLeft, in.readableBytes());
      out.add(new Message.Data(dataStream, dataOffset, in.readRetainedSlice(length)));
      dataOffset += length;
      dataLeft -= length;
    } else if (in.readableBytes() >= HEADER_BYTES) {
      decodeFrame(in, out);
    }
  }

  private void decodeFrame(ByteBuf in, List<Object> out) {
    int type = in.getIntLE(in.readerIndex());
    int streamId = in.getIntLE(in.readerIndex() + Integer.BYTES);
    long length = in.getUnsignedIntLE(in.readerIndex() + 2 * Integer.BYTES);
    int arrived = in.readableBytes() - HEADER_BYTES;
    Refusal refusal = checkLength(type, length);
    if (refusal != null) {
      in.skipBytes(HEADER_BYTES);
      toSkip = length;
      out.add(new Message.Refused(streamId, type, refusal));
    } else if (type == TENSOR_DATA && arrived >= Long.BYTES) {
      dataStream = streamId;
      dataOffset = in.skipBytes(HEADER_BYTES).readLongLE();
      dataLeft = (int) length - Long.BYTES;
      if (dataLeft == 0) {
        out.add(new Message.Data(streamId, dataOffset, Unpooled.EMPTY_BUFFER));
      }
    } else if (arrived >= length) {
      out.add(
          MessageCodec.decode(type, streamId, in.skipBytes(HEADER_BYTES).readSlice((int) length)));
    }
  }

  private @Nullable Refusal checkLength(int type, long length) {
    if (length > maxMessageBytes) {
      return new Refusal(
          Rule.MESSAGE_TOO_LARGE,
          "the payload has " + length + " bytes; the limit is " + maxMessageBytes);
    }
    return type == TENSOR_DATA && length < Long.BYTES
        ? MessageCodec.malformed(type, "its offset needs 8 bytes; found " + length)
        : null;
  }
}
