package io.hurray4j.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The specification's framing: a type, a stream id and a payload length, then the payload. */
final class Connection {
  private static final int HEADER_BYTES = 12;
  private static final int MAX_SENT_PAYLOAD = 64 << 20;

  /** The messages that a peer may send to one that claims no capability. */
  enum MessageType {
    CLIENT_HELLO(0x01),
    SERVER_HELLO(0x02),
    TENSOR_REQUEST(0x03),
    TENSOR_DESCRIPTOR(0x04),
    TENSOR_DATA(0x05),
    TENSOR_DATA_END(0x06),
    TENSOR_PUT(0x07),
    TENSOR_PUT_ACK(0x08),
    ERROR(0x09),
    PING(0x0A),
    PONG(0x0B),
    ENVELOPE(0xF0),
    INLINE(0xF1);

    private final int tag;

    MessageType(int tag) {
      this.tag = tag;
    }
  }

  /** A message from the peer, whose payload is read from its position. */
  record Message(MessageType type, long stream, ByteBuffer payload) {}

  private final InputStream in;
  private final OutputStream out;
  private final Queue<Message> expanded = new ArrayDeque<>();
  private long peerLimit = Long.MAX_VALUE;
  private boolean takesInline;

  Connection(InputStream in, OutputStream out) {
    this.in = in;
    this.out = out;
  }

  /** Takes the largest payload that the peer's hello accepts. */
  void limitPayloads(long maxPayload) {
    peerLimit = maxPayload;
  }

  /** From now on, an inline message is received as the messages that it stands for. */
  void takeInline() {
    takesInline = true;
  }

  /** Sends a whole message, or returns as unsupported one that passes the peer's limit. */
  Verdict sendWithinLimit(byte[] message) {
    if (message.length - HEADER_BYTES > peerLimit) {
      return new Verdict(Outcome.UNSUPPORTED, "it accepts only " + peerLimit + " bytes");
    }
    send(message);
    return Verdict.PASS;
  }

  /** Sends {@code excess} more zeros than the peer's limit, if that is not too many to try. */
  Verdict sendPastLimit(int type, long stream, int excess) {
    if (peerLimit > MAX_SENT_PAYLOAD) {
      return new Verdict(Outcome.UNSUPPORTED, "its limit is too high to try: " + peerLimit);
    }
    sendZeros(type, stream, (int) peerLimit + excess);
    return Verdict.PASS;
  }

  /** Sends bytes if the peer still listens. It may have refused already, which a read shows. */
  private void send(byte[] bytes) {
    try {
      out.write(bytes);
      out.flush();
    } catch (IOException seenByTheNextRead) {
      // What the peer said before it closed is still there to be read.
    }
  }

  /** Sends a message whose payload is zeros. */
  private void sendZeros(int type, long stream, int length) {
    ByteBuffer message = ByteBuffer.allocate(HEADER_BYTES + length).order(ByteOrder.LITTLE_ENDIAN);
    send(message.putInt(type).putInt((int) stream).putInt(length).array());
  }

  /**
   * Returns the next message, answering pings on the way; or null if the peer has closed.
   *
   * @throws ProtocolException if the bytes are no message that the runner accepts
   */
  @Nullable Message receive(int maxPayload) throws ProtocolException {
    Message message = receiveAny(maxPayload);
    while (message != null && message.type() == MessageType.PING) {
      sendZeros(MessageType.PONG.tag, message.stream(), 0);
      message = receiveAny(maxPayload);
    }
    return message;
  }

  /** Returns the next message, even if it is a ping; or null if the peer has closed. */
  @Nullable Message receiveAny(int maxPayload) throws ProtocolException {
    if (!expanded.isEmpty()) {
      return expanded.remove();
    }
    ByteBuffer header = read(HEADER_BYTES);
    if (!header.hasRemaining()) {
      return null;
    }
    require(header.remaining() == HEADER_BYTES, "the connection ended within a header");
    int tag = header.getInt();
    long stream = Integer.toUnsignedLong(header.getInt());
    long length = Integer.toUnsignedLong(header.getInt());
    MessageType type =
        Stream.of(MessageType.values())
            .filter(each -> each.tag == tag)
            .findAny()
            .orElseThrow(
                () -> new ProtocolException("got message type 0x" + Integer.toHexString(tag)));
    require(length <= maxPayload, type + " has " + length + " bytes; we accept " + maxPayload);
    ByteBuffer payload = read((int) length);
    require(payload.remaining() == length, "the connection ended within a " + type);
    Message message = new Message(type, stream, payload);
    if (type != MessageType.INLINE) {
      return message;
    }
    require(takesInline, "got an inline message, which we have not asked for");
    expanded.addAll(InlineMessages.expand(message));
    return expanded.remove();
  }

  /** Discards what the peer sends until it closes. */
  void drain() throws IOException {
    in.transferTo(OutputStream.nullOutputStream());
  }

  /** Reads a 32-bit length and that many bytes of UTF-8; {@code what} names them in a failure. */
  static String readText(ByteBuffer payload, String what) throws ProtocolException {
    return utf8(take(payload, Integer.toUnsignedLong(payload.getInt())), what);
  }

  static String utf8(ByteBuffer bytes, String what) throws ProtocolException {
    try {
      return UTF_8.newDecoder().decode(bytes).toString();
    } catch (CharacterCodingException e) {
      throw new ProtocolException(what + " is not UTF-8");
    }
  }

  /** Returns the next {@code length} bytes, which is unsigned, and moves past them. */
  static ByteBuffer take(ByteBuffer payload, long length) throws ProtocolException {
    require(length >= 0 && length <= payload.remaining(), "a length passes the end of its payload");
    ByteBuffer taken = payload.slice(payload.position(), (int) length);
    payload.position(payload.position() + (int) length);
    return taken.order(ByteOrder.LITTLE_ENDIAN);
  }

  private ByteBuffer read(int length) {
    try {
      return ByteBuffer.wrap(in.readNBytes(length)).order(ByteOrder.LITTLE_ENDIAN);
    } catch (IOException reset) {
      return ByteBuffer.allocate(0);
    }
  }

  static void require(boolean condition, String otherwise) throws ProtocolException {
    if (!condition) {
      throw new ProtocolException(otherwise);
    }
  }
}
