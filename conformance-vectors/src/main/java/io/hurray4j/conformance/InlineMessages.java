package io.hurray4j.conformance;

import static io.hurray4j.conformance.Connection.require;
import static io.hurray4j.conformance.Connection.take;

import io.hurray4j.conformance.Connection.Message;
import io.hurray4j.conformance.Connection.MessageType;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

/** Reads an inline message of {@code spec/calls.md}, so that one set of steps fits both forms. */
final class InlineMessages {
  private static final int MAX_TENSORS = 4096;
  private static final int PADDING_MASK = 63;
  // The kind of a NAME envelope, and the key of its name.
  private static final byte[] NAME_START = {0x08, 0x06, 0x62};

  private InlineMessages() {}

  /** Returns the messages that {@code inline} stands for. */
  static List<Message> expand(Message inline) throws ProtocolException {
    List<Message> messages = new ArrayList<>();
    BiConsumer<MessageType, ByteBuffer> add =
        (type, fields) -> messages.add(new Message(type, inline.stream(), fields));
    ByteBuffer payload = inline.payload();
    add.accept(MessageType.ENVELOPE, sized(payload));
    ByteBuffer table = sized(payload);
    for (int count = 1; table.hasRemaining(); count++) {
      require(count <= MAX_TENSORS, "an inline message has more than " + MAX_TENSORS + " tensors");
      add.accept(MessageType.ENVELOPE, naming(sized(table)));
      ByteBuffer descriptor = sized(table);
      ByteBuffer buffer = take(payload, Integer.toUnsignedLong(table.getInt()));
      int size = buffer.remaining();
      add.accept(
          MessageType.TENSOR_DESCRIPTOR,
          roomFor(descriptor).put(descriptor).putLong(size).putInt(0).putInt(1).flip());
      if (size > 0) {
        add.accept(MessageType.TENSOR_DATA, roomFor(buffer).putLong(0).put(buffer).flip());
      }
      add.accept(MessageType.TENSOR_DATA_END, ByteBuffer.allocate(0));
      int padding = -size & PADDING_MASK;
      require(take(payload, padding).equals(ByteBuffer.allocate(padding)), "padding is not 0");
    }
    require(!payload.hasRemaining(), "an inline message is longer than its parts");
    return messages;
  }

  private static ByteBuffer sized(ByteBuffer in) throws ProtocolException {
    return take(in, Integer.toUnsignedLong(in.getInt()));
  }

  private static ByteBuffer naming(ByteBuffer name) {
    ByteBuffer envelope = roomFor(name).put(NAME_START);
    int length = name.remaining();
    for (; length > 0x7F; length >>>= 7) {
      envelope.put((byte) (length | 0x80));
    }
    return envelope.put((byte) length).put(name).flip();
  }

  // No message has more than 16 bytes of fields beside its one long part.
  private static ByteBuffer roomFor(ByteBuffer part) {
    return ByteBuffer.allocate(part.remaining() + 16).order(ByteOrder.LITTLE_ENDIAN);
  }
}
