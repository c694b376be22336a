package io.hurray4j.conformance;

import static io.hurray4j.conformance.Connection.require;

import com.fasterxml.jackson.databind.JsonNode;
import io.hurray4j.codec.FormatException;
import io.hurray4j.conformance.Connection.Message;
import io.hurray4j.conformance.Connection.MessageType;
import java.net.ProtocolException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;

/** Plays the server's steps of one vector, and holds the client to what the specification fixes. */
final class ServerScript {
  private static final int DEFAULT_MAX_PAYLOAD = 65536;
  private static final int STREAM_OFFSET = 4;

  private final Vector vector;
  private final Connection connection;
  private long stream;
  private boolean keepsConnection;

  ServerScript(Vector vector, Connection connection) {
    this.vector = vector;
    this.connection = connection;
  }

  Verdict play() {
    try {
      for (JsonNode step : vector.json().required("steps")) {
        if (step.has("close")) {
          return Verdict.PASS;
        }
        Verdict verdict = step.has("expect") ? expect(step) : send(step);
        if (verdict.outcome() == Outcome.WRONGLY_REFUSED && !vector.codes().isEmpty()) {
          return Verdict.PASS; // The client has seen the fault, and need not wait for the rest.
        }
        if (verdict.outcome() != Outcome.PASS) {
          return verdict;
        }
      }
      keepsConnection = true;
      return Verdict.PASS;
    } catch (ProtocolException | FormatException e) {
      return new Verdict(Outcome.WRONG_VALUE, String.valueOf(e.getMessage()));
    } catch (BufferUnderflowException e) {
      return new Verdict(Outcome.WRONG_VALUE, "a payload is shorter than its fields");
    }
  }

  /** Returns whether every step was played, so that it is the client's turn to close. */
  boolean keepsConnection() {
    return keepsConnection;
  }

  private Verdict send(JsonNode step) {
    if (step.has("reply_zeros")) {
      return connection.sendPastLimit(
          step.get("reply_zeros").asInt(), stream, step.get("over_limit").asInt());
    }
    if (step.has("send")) {
      return connection.sendWithinLimit(HexFormat.of().parseHex(step.get("send").asText()));
    }
    byte[] message = HexFormat.of().parseHex(step.required("reply").asText());
    ByteBuffer.wrap(message).order(ByteOrder.LITTLE_ENDIAN).putInt(STREAM_OFFSET, (int) stream);
    return connection.sendWithinLimit(message);
  }

  private Verdict expect(JsonNode step) throws ProtocolException {
    MessageType due = MessageType.valueOf(step.get("expect").asText());
    int maxPayload = step.path("max_payload").asInt(DEFAULT_MAX_PAYLOAD);
    Message message =
        due == MessageType.PING
            ? connection.receiveAny(maxPayload)
            : connection.receive(maxPayload);
    if (message == null) {
      boolean owed = due == MessageType.ERROR || due == MessageType.CLIENT_HELLO;
      return new Verdict(
          owed ? Outcome.WRONG_VALUE : Outcome.WRONGLY_REFUSED,
          "it closed the connection; expected " + due);
    }
    if (message.type() == MessageType.ERROR && due != MessageType.ERROR) {
      return new Verdict(
          Outcome.WRONGLY_REFUSED, "expected " + due + "; got " + ErrorMessage.of(message));
    }
    require(message.type() == due, "expected " + due + "; got " + message.type());
    if (due != MessageType.PONG) {
      stream = message.stream();
    }
    if (due == MessageType.ENVELOPE) {
      require(stream != 0, "an operation is on stream 0, which is reserved");
      return Envelopes.check(step, message.payload());
    }
    check(step, message, maxPayload);
    return Verdict.PASS;
  }

  private void check(JsonNode step, Message message, int maxPayload) throws ProtocolException {
    ByteBuffer payload = message.payload();
    switch (message.type()) {
      case CLIENT_HELLO -> {
        Hello hello = Hello.read(payload);
        require(hello.version() >= 1, "the hello has version 0");
        connection.limitPayloads(hello.maxPayload());
      }
      case TENSOR_REQUEST -> {
        checkKey(step, payload);
        checkWishes(payload);
      }
      case TENSOR_PUT -> {
        checkKey(step, payload);
        new TensorReceiver(connection, maxPayload, step).checkPut(message);
      }
      case TENSOR_DESCRIPTOR -> new TensorReceiver(connection, maxPayload, step).check(message);
      case ERROR -> ErrorMessage.of(message).requireNumber(step);
      case SERVER_HELLO,
          TENSOR_DATA,
          TENSOR_DATA_END,
          TENSOR_PUT_ACK,
          PING,
          PONG,
          ENVELOPE,
          INLINE -> {}
    }
  }

  private void checkKey(JsonNode step, ByteBuffer payload) throws ProtocolException {
    require(stream != 0, "a transfer is on stream 0, which is reserved");
    String expected = step.required("key").asText();
    String key = Connection.readText(payload, "the key");
    require(key.equals(expected), "expected the key " + expected + "; got " + key);
  }

  private static void checkWishes(ByteBuffer payload) throws ProtocolException {
    Hello.skipLayouts(payload);
    require(payload.get() == 0, "the request is for a device other than the CPU");
    int alignment = payload.getInt();
    require(
        Integer.bitCount(alignment) == 1,
        "the request's alignment is " + Integer.toUnsignedString(alignment));
    int flags = payload.getInt();
    require(flags >>> 2 == 0, "the request has the flags 0x" + Integer.toHexString(flags));
    require(!payload.hasRemaining(), "the request is longer than its fields");
  }
}
