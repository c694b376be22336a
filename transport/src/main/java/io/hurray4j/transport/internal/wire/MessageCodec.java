package io.hurray4j.transport.internal.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.TagSpace;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.protobuf.InvalidProtocolBufferException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * The wire form of each message: a header of type u32, stream id u32 and payload length u32, then
 *
 * <pre>
 * hello     version u32, message limit u32, capabilities u64,
 *           layouts, devices, classes: each a u16 count and its entries
 * put       key and descriptor: each a u32 length and its bytes; total u64
 * request   key: a u32 length and its bytes; layouts; device u8, alignment u32, flags u32
 * reply     descriptor, total u64, shard index u32, shard count u32
 * data      offset u64, bytes
 * error     code u32, text: a u32 length and its bytes
 * envelope  Protobuf
 * inline    see {@link InlineCodec}
 * </pre>
 */
public final class MessageCodec {
  public static final int HEADER_BYTES = 12;

  static final int CLIENT_HELLO = 0x01;
  static final int SERVER_HELLO = 0x02;
  public static final int TENSOR_REQUEST = 0x03;
  static final int TENSOR_DESCRIPTOR = 0x04;
  public static final int TENSOR_DATA = 0x05;
  static final int TENSOR_DATA_END = 0x06;
  public static final int TENSOR_PUT = 0x07;
  static final int TENSOR_PUT_ACK = 0x08;
  public static final int ERROR = 0x09;
  static final int PING = 0x0A;
  static final int PONG = 0x0B;
  static final int RDMA_REGISTER = 0x0C;
  static final int RDMA_READY = 0x0D;
  public static final int ENVELOPE = 0xF0;
  static final int INLINE = 0xF1;

  /** The words with which every release refuses an envelope that it does not know. */
  public static final String UNKNOWN_KIND = "no envelope has kind ";

  private static final int REPLY_TRAILER_BYTES = 16;

  private MessageCodec() {}

  /** Decodes any message but a data frame with bytes, which {@link FrameDecoder} passes on. */
  static Message decode(int type, int streamId, ByteBuf payload) {
    try {
      Message message = read(type, streamId, payload);
      if (payload.isReadable()) {
        throw malformed(type, payload.readableBytes() + " bytes follow its fields");
      }
      return message;
    } catch (Refusal refusal) {
      return new Message.Refused(streamId, type, refusal);
    } catch (IndexOutOfBoundsException cut) {
      String why = "its fields need more than its " + payload.writerIndex() + " bytes";
      return new Message.Refused(streamId, type, malformed(type, why));
    }
  }

  public static Refusal malformed(int type, String why) {
    return new Refusal(
        Rule.MESSAGE_MALFORMED, "in a message of type " + Text.hex(type) + ", " + why);
  }

  private static Message read(int type, int id, ByteBuf in) throws Refusal {
    return switch (type) {
      case CLIENT_HELLO, SERVER_HELLO -> readHello(id, type == CLIENT_HELLO, in);
      case TENSOR_PUT -> new Message.Put(id, readSized(in), readSized(in), in.readLongLE());
      case TENSOR_DATA_END -> new Message.DataEnd(id);
      case TENSOR_PUT_ACK -> new Message.PutAck(id);
      case ERROR -> new Message.Failure(id, in.readIntLE(), new String(readSized(in), UTF_8));
      // The specification gives these two no payload, and forbids none.
      case PING, PONG -> {
        in.skipBytes(in.readableBytes());
        yield type == PING ? new Message.Ping(id) : new Message.Pong(id);
      }
      case ENVELOPE -> new Message.Enveloped(id, readEnvelope(in));
      case INLINE -> InlineCodec.read(id, in);
      case TENSOR_DATA -> new Message.Data(id, in.readLongLE(), Unpooled.EMPTY_BUFFER);
      case TENSOR_REQUEST ->
          new Message.Request(
              id,
              readSized(in),
              readTags(in, true),
              in.readUnsignedByte(),
              in.readUnsignedIntLE(),
              in.readUnsignedIntLE());
      case TENSOR_DESCRIPTOR ->
          new Message.Descriptor(
              id,
              readBytes(in, in.readableBytes() - REPLY_TRAILER_BYTES),
              in.readLongLE(),
              in.readUnsignedIntLE(),
              in.readUnsignedIntLE());
      case RDMA_REGISTER, RDMA_READY ->
          throw new Refusal(
              Rule.UNEXPECTED_MESSAGE,
              "nothing that we sent asks for a message of type " + Text.hex(type));
      default ->
          throw new Refusal(
              Rule.UNKNOWN_MESSAGE_TYPE,
              "no message has type " + Text.hex(Integer.toUnsignedLong(type)));
    };
  }

  private static Message readHello(int id, boolean fromClient, ByteBuf in) {
    long version = in.readUnsignedIntLE();
    long maxMessageBytes = in.readUnsignedIntLE();
    long capabilities = in.readLongLE();
    List<Integer> layouts = readTags(in, true);
    List<Integer> devices = readTags(in, false);
    List<Integer> classes = in.isReadable() ? readTags(in, false) : List.of();
    if (version > Hellos.VERSION) {
      in.skipBytes(in.readableBytes()); // A later version may say more.
    }
    return new Message.Hello(
        id, fromClient, version, maxMessageBytes, capabilities, layouts, devices, classes);
  }

  private static List<Integer> readTags(ByteBuf in, boolean areLayouts) {
    List<Integer> tags = new ArrayList<>();
    for (int left = in.readUnsignedShortLE(); left > 0; left--) {
      int tag = in.readUnsignedByte();
      tags.add(tag);
      if (areLayouts && TagSpace.isPrivate(tag)) {
        in.skipBytes(in.readUnsignedShortLE());
      }
    }
    return tags;
  }

  static byte[] readSized(ByteBuf in) {
    return readBytes(in, in.readUnsignedIntLE());
  }

  private static byte[] readBytes(ByteBuf in, long length) {
    Objects.checkFromIndexSize(0, length, in.readableBytes());
    byte[] bytes = new byte[(int) length];
    in.readBytes(bytes);
    return bytes;
  }

  static Envelope readEnvelope(ByteBuf in) throws Refusal {
    int start = in.readerIndex();
    int length = in.readableBytes();
    try {
      return in.hasArray()
          ? Envelope.parser()
              .parseFrom(in.skipBytes(length).array(), in.arrayOffset() + start, length)
          : Envelope.parseFrom(readBytes(in, length));
    } catch (InvalidProtocolBufferException e) {
      throw malformed(ENVELOPE, "the payload is not a Protobuf envelope");
    }
  }

  /** Returns the text of a put's or a request's key. */
  public static String key(int type, byte[] bytes) throws Refusal {
    String key = Text.decode(bytes);
    if (key == null) {
      throw malformed(type, "the key is not UTF-8");
    }
    return key;
  }

  /** Returns the payload's size, for a message that begins a transfer. */
  public static long payloadLength(Message message) {
    return switch (message) {
      case Message.Put put ->
          2L * Integer.BYTES + put.key().length + put.descriptor().length + Long.BYTES;
      case Message.Descriptor reply -> (long) reply.descriptor().length + REPLY_TRAILER_BYTES;
      case Message.Request request ->
          3L * Integer.BYTES
              + request.key().length
              + Short.BYTES
              + request.layouts().stream().mapToInt(tag -> TagSpace.isPrivate(tag) ? 3 : 1).sum()
              + 1;
      case Message.Enveloped enveloped -> enveloped.envelope().getSerializedSize();
      case Message.Inline inline -> InlineCodec.payloadLength(inline);
      default -> throw new IllegalArgumentException("it begins no transfer: " + message);
    };
  }

  /** Appends {@code message} to {@code out}; of a data frame, all but its bytes. */
  public static void encode(Message message, ByteBuf out) {
    int start = out.writerIndex();
    out.ensureWritable(HEADER_BYTES).writerIndex(start + HEADER_BYTES);
    int type = writePayload(message, out);
    int following = message instanceof Message.Data data ? data.bytes().readableBytes() : 0;
    out.setLongLE(start, (long) message.streamId() << Integer.SIZE | type);
    out.setIntLE(start + 2 * Integer.BYTES, out.writerIndex() - start - HEADER_BYTES + following);
  }

  /** Returns the message's type. */
  private static int writePayload(Message message, ByteBuf out) {
    return switch (message) {
      case Message.Hello hello -> {
        out.writeIntLE((int) hello.version()).writeIntLE((int) hello.maxMessageBytes());
        out.writeLongLE(hello.capabilities());
        writeTags(out, hello.layouts(), true);
        writeTags(out, hello.devices(), false);
        writeTags(out, hello.memoryClasses(), false);
        yield hello.fromClient() ? CLIENT_HELLO : SERVER_HELLO;
      }
      case Message.Put put -> {
        writeSized(out, put.key());
        writeSized(out, put.descriptor());
        out.writeLongLE(put.totalBytes());
        yield TENSOR_PUT;
      }
      case Message.Request request -> {
        writeSized(out, request.key());
        writeTags(out, request.layouts(), true);
        out.writeByte(request.device())
            .writeIntLE((int) request.minAlignment())
            .writeIntLE((int) request.flags());
        yield TENSOR_REQUEST;
      }
      case Message.Descriptor reply -> {
        out.writeBytes(reply.descriptor()).writeLongLE(reply.totalBytes());
        out.writeIntLE((int) reply.shardIndex()).writeIntLE((int) reply.totalShards());
        yield TENSOR_DESCRIPTOR;
      }
      case Message.Data data -> {
        out.writeLongLE(data.offset());
        yield TENSOR_DATA;
      }
      case Message.Failure failure -> {
        out.writeIntLE(failure.code());
        writeSized(out, failure.text().getBytes(UTF_8));
        yield ERROR;
      }
      case Message.Enveloped enveloped -> {
        out.writeBytes(enveloped.envelope().toByteArray());
        yield ENVELOPE;
      }
      case Message.Inline inline -> {
        InlineCodec.write(inline, out);
        yield INLINE;
      }
      case Message.DataEnd ignored -> TENSOR_DATA_END;
      case Message.PutAck ignored -> TENSOR_PUT_ACK;
      case Message.Ping ignored -> PING;
      case Message.Pong ignored -> PONG;
      case Message.Refused ignored ->
          throw new IllegalArgumentException("only the decoder makes these");
      case Message.SkippedHead ignored ->
          throw new IllegalArgumentException("only the decoder makes these");
    };
  }

  static void writeSized(ByteBuf out, byte[] bytes) {
    out.writeIntLE(bytes.length).writeBytes(bytes);
  }

  private static void writeTags(ByteBuf out, List<Integer> tags, boolean areLayouts) {
    out.writeShortLE(tags.size());
    for (int tag : tags) {
      out.writeByte(tag);
      if (areLayouts && TagSpace.isPrivate(tag)) {
        out.writeShortLE(0);
      }
    }
  }
}
