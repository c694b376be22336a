package io.hurray4j.fuzz.exchange;

import io.hurray4j.fuzz.naive.Frame;
import io.hurray4j.fuzz.recipe.ConversationRecipe;
import io.hurray4j.fuzz.recipe.Recipe;
import io.hurray4j.transport.internal.proto.Envelope;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Damages chosen messages on their way in. Their sender is honest, so each comes with real stream
 * ids, leases and segments, in whatever state the connection has reached.
 *
 * <p>It can also add an offer of inline messages to each call, which is no damage. Our Java end
 * accepts one and never makes one, so otherwise two of them would send none.
 */
final class Tamperer extends ByteToMessageDecoder {
  private static final int ANY_TYPE = 0;
  private static final int LOCATOR = -1;
  // An envelope starts with its kind.
  private static final short LOCATOR_START = 0x0208;
  private static final short CALL_START = 0x0508;
  private static final byte[] OFFER =
      Envelope.newBuilder().setWantsInline(true).build().toByteArray();
  private static final int STREAM_OFFSET = 4;
  private static final int LENGTH_OFFSET = 8;

  /** Waits for the nth message of a type. Its choices are drawn when it is set. */
  private static final class Trap {
    final long type;
    final Recipe choices;
    int toSkip;

    Trap(Recipe recipe) {
      this.type =
          recipe.pick(
              ANY_TYPE, LOCATOR, LOCATOR, LOCATOR, 0xF0, 0xF0, 0xF1, 1, 2, 3, 4, 4, 5, 6, 7, 8, 9);
      this.toSkip = (int) recipe.pick(0, 1, 0, 2);
      this.choices = recipe.take(10);
    }
  }

  private final List<Trap> traps = new ArrayList<>();
  private final boolean offersInline;
  private byte[] delayed = {};

  Tamperer(boolean offersInline) {
    this.offersInline = offersInline;
  }

  void setTrap(Recipe recipe) {
    traps.add(new Trap(recipe));
  }

  @Override
  protected void decode(ChannelHandlerContext ctx, ByteBuf in, List<Object> out) {
    if (in.readableBytes() < Frame.HEADER_BYTES) {
      return;
    }
    int length = Frame.HEADER_BYTES + in.getIntLE(in.readerIndex() + LENGTH_OFFSET);
    if (in.readableBytes() < length) {
      return;
    }
    long type = in.getIntLE(in.readerIndex());
    byte[] message = ByteBufUtil.getBytes(in.readSlice(length));
    int start = type == Frame.ENVELOPE ? littleEndian(message).getShort(Frame.HEADER_BYTES) : 0;
    boolean isLocator = start == LOCATOR_START;
    if (offersInline && start == CALL_START) {
      message = resized(join(message, OFFER));
    }
    byte[] earlier = delayed;
    delayed = new byte[0];
    for (Trap trap : traps) {
      boolean fits = trap.type == LOCATOR ? isLocator : trap.type == ANY_TYPE || trap.type == type;
      if (fits && trap.toSkip-- == 0) {
        traps.remove(trap);
        message = damage(message, trap.choices);
        break;
      }
    }
    out.add(ctx.alloc().buffer().writeBytes(message).writeBytes(earlier));
  }

  private byte[] damage(byte[] message, Recipe choices) {
    ByteBuffer fields = littleEndian(message);
    int payload = message.length - Frame.HEADER_BYTES;
    int stream = fields.getInt(STREAM_OFFSET);
    return switch (choices.below(12)) {
      case 0 -> new byte[0];
      case 1 -> join(message, message);
      case 2 -> {
        delayed = message;
        yield new byte[0];
      }
      case 3 -> withInt(message, STREAM_OFFSET, stream + choices.below(5) - 2);
      case 4 -> withInt(message, 0, choices.below(15));
      case 5 ->
          resized(Arrays.copyOf(message, Frame.HEADER_BYTES + choices.below(payload % 200 + 9)));
      case 6 -> moveField(message, choices.below(Frame.HEADER_BYTES), choices);
      case 7 -> join(ConversationRecipe.stray(choices, stream), message);
      case 8 -> join(message, ConversationRecipe.stray(choices, stream));
      default ->
          fields.getInt(0) == Frame.ENVELOPE
              ? resized(join(message, ConversationRecipe.envelopeField(choices)))
              : moveField(message, Frame.HEADER_BYTES + choices.below(payload % 200 + 1), choices);
    };
  }

  private static byte[] moveField(byte[] message, int at, Recipe choices) {
    int width = (int) Math.min(choices.pick(1, 4, 8), message.length - at);
    long value = choices.edge(new Recipe(Arrays.copyOfRange(message, at, at + width)).bytes(width));
    for (int i = 0; i < width; i++) {
      message[at + i] = (byte) (value >>> (8 * i));
    }
    return message;
  }

  private static byte[] resized(byte[] message) {
    return withInt(message, LENGTH_OFFSET, message.length - Frame.HEADER_BYTES);
  }

  private static byte[] withInt(byte[] message, int at, int value) {
    littleEndian(message).putInt(at, value);
    return message;
  }

  private static byte[] join(byte[] first, byte[] second) {
    return ByteBuffer.allocate(first.length + second.length).put(first).put(second).array();
  }

  private static ByteBuffer littleEndian(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }
}
