package io.hurray4j.transport.internal.wire;

import static io.hurray4j.transport.internal.wire.MessageCodec.INLINE;

import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.transport.internal.proto.Envelope;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;

/**
 * The payload of an inline call or result, as spec/calls.md describes it.
 *
 * <pre>
 * envelope  a u32 length and a CALL or a RESULT
 * table     a u32 length; then for each tensor its name and its descriptor, each a u32 length and
 *           its bytes, and the size of its buffer u32
 * buffers   each padded to a multiple of 64 bytes
 * </pre>
 */
final class InlineCodec {
  private static final int PADDING_MASK = 63;

  private InlineCodec() {}

  /** Throws {@link IndexOutOfBoundsException} if {@code in} ends too soon. */
  static Message.Inline read(int streamId, ByteBuf in) throws Refusal {
    Envelope envelope = MessageCodec.readEnvelope(readSizedSlice(in));
    if (envelope.getKind() != Envelope.Kind.CALL && envelope.getKind() != Envelope.Kind.RESULT) {
      throw MessageCodec.malformed(INLINE, "the envelope is not a call or a result");
    }
    ByteBuf table = readSizedSlice(in);
    List<Message.InlineTensor> tensors = new ArrayList<>();
    while (table.isReadable()) {
      if (tensors.size() == Message.Inline.MAX_TENSORS) {
        throw MessageCodec.malformed(INLINE, "it has more than " + tensors.size() + " tensors");
      }
      String name = Text.decode(MessageCodec.readSized(table));
      if (name == null) {
        throw MessageCodec.malformed(INLINE, "a name is not UTF-8");
      }
      byte[] descriptor = MessageCodec.readSized(table);
      ByteBuf bytes = readSlice(in, table.readUnsignedIntLE());
      in.skipBytes(padding(bytes));
      tensors.add(new Message.InlineTensor(name, descriptor, bytes));
    }
    if (tensors.size() != envelope.getCount()) {
      String count = Long.toUnsignedString(envelope.getCount());
      throw MessageCodec.malformed(
          INLINE, "the count is " + count + ", and the table has " + tensors.size() + " tensors");
    }
    return new Message.Inline(streamId, envelope, tensors);
  }

  private static ByteBuf readSizedSlice(ByteBuf in) {
    return readSlice(in, in.readUnsignedIntLE());
  }

  private static ByteBuf readSlice(ByteBuf in, long length) {
    return in.readSlice((int) Math.min(length, Integer.MAX_VALUE));
  }

  static long payloadLength(Message.Inline message) {
    long length = 2L * Integer.BYTES + message.envelope().getSerializedSize();
    for (Message.InlineTensor tensor : message.tensors()) {
      length += 3L * Integer.BYTES + Text.encode(tensor.name()).length + tensor.descriptor().length;
      length += tensor.bytes().readableBytes() + padding(tensor.bytes());
    }
    return length;
  }

  static void write(Message.Inline message, ByteBuf out) {
    MessageCodec.writeSized(out, message.envelope().toByteArray());
    int tableStart = out.writeIntLE(0).writerIndex();
    for (Message.InlineTensor tensor : message.tensors()) {
      MessageCodec.writeSized(out, Text.encode(tensor.name()));
      MessageCodec.writeSized(out, tensor.descriptor());
      out.writeIntLE(tensor.bytes().readableBytes());
    }
    out.setIntLE(tableStart - Integer.BYTES, out.writerIndex() - tableStart);
    for (Message.InlineTensor tensor : message.tensors()) {
      ByteBuf bytes = tensor.bytes();
      out.writeBytes(bytes, bytes.readerIndex(), bytes.readableBytes()).writeZero(padding(bytes));
    }
  }

  private static int padding(ByteBuf bytes) {
    return -bytes.readableBytes() & PADDING_MASK;
  }
}
