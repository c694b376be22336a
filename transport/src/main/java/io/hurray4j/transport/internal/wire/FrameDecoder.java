package io.hurray4j.transport.internal.wire;

import static io.hurray4j.transport.internal.wire.MessageCodec.HEADER_BYTES;
import static io.hurray4j.transport.internal.wire.MessageCodec.TENSOR_DATA;

import io.hurray4j.codec.Rule;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Turns bytes into {@link Message}s, and never throws for bad ones. A data frame is not gathered:
 * each piece goes on as it arrives, with its own offset. A payload past the limit is refused at its
 * header and skipped, so the messages after it are still read.
 */
public final class FrameDecoder {
  private static final int SMALL_PAYLOAD_BYTES = 256;

  private final int maxMessageBytes;
  private final HeapAccount heap;
  private final Consumer<Message> messages;

  // One copy to the heap costs less than reading a few fields from a direct buffer.
  private final ByteBuf smallPayload = Unpooled.buffer(SMALL_PAYLOAD_BYTES);

  // The start of a message that is not whole yet. It is on the heap, and needs no release.
  private @Nullable ByteBuf partial;

  private long partialCharge;
  private long toSkip;
  private long skipBytes;
  private @Nullable SkippedPut skippedPut;
  private int dataStream;
  private long dataOffset;
  private int dataBytes;
  private int dataLeft;

  /** A decoder that gives {@code messages} data frames which are valid only during the call. */
  public FrameDecoder(int maxMessageBytes, HeapAccount heap, Consumer<Message> messages) {
    this.heap = heap;
    this.maxMessageBytes = maxMessageBytes;
    this.messages = messages;
  }

  /** Reads all of {@code in}, which the caller still releases. */
  public void decode(ByteBuf in) {
    while (in.isReadable()) {
      decodeNext(in);
    }
  }

  /** Reads some of {@code in}, which must be readable, and acts on at most one message. */
  public void decodeNext(ByteBuf in) {
    if (toSkip > 0) {
      skip(in);
    } else if (dataLeft > 0) {
      passData(in);
    } else if (partial != null || !tryDecodeFrame(in)) {
      gather(in);
    }
  }

  private void passData(ByteBuf in) {
    int length = Math.min(dataLeft, in.readableBytes());
    int end = in.readerIndex() + length;
    Message data =
        new Message.Data(
            dataStream,
            dataOffset,
            end == in.writerIndex() ? in : in.slice(in.readerIndex(), length));
    dataOffset += length;
    dataLeft -= length;
    messages.accept(data);
    in.readerIndex(end);
  }

  private void gather(ByteBuf in) {
    ByteBuf start = partial == null ? Unpooled.buffer(64) : partial;
    int length = Math.min(in.readableBytes(), needed(start) - start.readableBytes());
    if (needed(start) > SMALL_PAYLOAD_BYTES) {
      try {
        heap.charge(2L * length); // The buffer doubles as it grows.
        partialCharge += 2L * length;
      } catch (Refusal noRoom) {
        dropPartial();
        refuse(start.readIntLE(), start.readIntLE(), start.readUnsignedIntLE(), noRoom);
        skip(start);
        return;
      }
    }
    partial = start.writeBytes(in, length);
    if (start.readableBytes() >= needed(start)) {
      dropPartial();
      tryDecodeFrame(start);
    }
  }

  private void dropPartial() {
    partial = null;
    heap.refund(partialCharge);
    partialCharge = 0;
  }

  /** Refuses a message at its header, and has its payload skipped. */
  private void refuse(int type, int streamId, long payloadBytes, Refusal why) {
    toSkip = payloadBytes;
    skipBytes = payloadBytes;
    skippedPut = type == MessageCodec.TENSOR_PUT ? new SkippedPut(streamId) : null;
    messages.accept(new Message.Refused(streamId, type, why));
  }

  private void skip(ByteBuf in) {
    int start = in.readerIndex();
    int length = (int) Math.min(toSkip, in.readableBytes());
    in.skipBytes(length);
    toSkip -= length;
    if (skippedPut != null && skippedPut.showsHead(in, start, length)) {
      messages.accept(new Message.SkippedHead(skippedPut.streamId()));
    }
  }

  /** Returns how many bytes of the frame at the start of {@code in} are needed to act on it. */
  private int needed(ByteBuf in) {
    if (in.readableBytes() < HEADER_BYTES) {
      return HEADER_BYTES;
    }
    int start = in.readerIndex();
    return needed(in.getIntLE(start), in.getUnsignedIntLE(start + 2 * Integer.BYTES));
  }

  private int needed(int type, long length) {
    if (length > maxMessageBytes) {
      return HEADER_BYTES;
    }
    return HEADER_BYTES + (type == TENSOR_DATA && length > Long.BYTES ? Long.BYTES : (int) length);
  }

  /** Acts on the frame at the start of {@code in}, and returns false if too little has come. */
  private boolean tryDecodeFrame(ByteBuf in) {
    if (in.readableBytes() < HEADER_BYTES) {
      return false;
    }
    // Each read of a direct buffer is checked several times, so the header takes only two.
    long typeAndStream = in.getLongLE(in.readerIndex());
    long length = in.getUnsignedIntLE(in.readerIndex() + Long.BYTES);
    if (in.readableBytes() < needed((int) typeAndStream, length)) {
      return false;
    }
    decodeFrame(
        (int) typeAndStream,
        (int) (typeAndStream >>> Integer.SIZE),
        length,
        in.skipBytes(HEADER_BYTES));
    return true;
  }

  private void decodeFrame(int type, int streamId, long length, ByteBuf in) {
    if (length > maxMessageBytes) {
      String why = "the payload has " + length + " bytes; the limit is " + maxMessageBytes;
      refuse(type, streamId, length, new Refusal(Rule.MESSAGE_TOO_LARGE, why));
    } else if (type == TENSOR_DATA && length > Long.BYTES) {
      dataStream = streamId;
      dataOffset = in.readLongLE();
      dataBytes = (int) length;
      dataLeft = dataBytes - Long.BYTES;
    } else {
      ByteBuf payload = payload(in, (int) length);
      Message message = MessageCodec.decode(type, streamId, payload);
      boolean isLostHead =
          type == MessageCodec.TENSOR_PUT
              && message instanceof Message.Refused
              && new SkippedPut(streamId).showsHead(payload, 0, (int) length);
      messages.accept(message);
      if (isLostHead) {
        messages.accept(new Message.SkippedHead(streamId));
      }
    }
  }

  private ByteBuf payload(ByteBuf in, int length) {
    if (length > SMALL_PAYLOAD_BYTES) {
      return in.readSlice(length);
    }
    if (length > 0) {
      in.readBytes(smallPayload.array(), smallPayload.arrayOffset(), length);
    }
    return smallPayload.setIndex(0, length);
  }

  public boolean isInsideMessage() {
    return partial != null || toSkip > 0 || dataLeft > 0;
  }

  /** Says where the input stands if that is inside a message, or returns null. */
  public @Nullable String unfinished() {
    if (partial != null) {
      return "after " + partial.readableBytes() + " of " + needed(partial) + " bytes of a message";
    }
    long whole = HEADER_BYTES + (toSkip > 0 ? skipBytes : dataBytes);
    long left = toSkip + dataLeft;
    return left == 0 ? null : "after " + (whole - left) + " of " + whole + " bytes of a message";
  }

  /** Returns the bytes of a data frame that are still to come, for {@link #dataStream}. */
  public int dataLeft() {
    return dataLeft;
  }

  public int dataStream() {
    return dataStream;
  }

  public int dataBytes() {
    return dataBytes;
  }

  public long dataOffset() {
    return dataOffset;
  }
}
