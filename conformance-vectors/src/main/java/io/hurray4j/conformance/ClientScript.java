package io.hurray4j.conformance;

import static io.hurray4j.conformance.Connection.require;

import com.fasterxml.jackson.databind.JsonNode;
import io.hurray4j.codec.FormatException;
import io.hurray4j.conformance.Connection.Message;
import io.hurray4j.conformance.Connection.MessageType;
import java.net.ProtocolException;
import java.nio.BufferUnderflowException;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** Plays the client's steps of one vector, and holds the server to what the specification fixes. */
final class ClientScript {
  private static final int INVALID_MESSAGE = 0x06;
  private static final int MESSAGE_TOO_LARGE = 0x07;
  private static final int OPERATION_UNSUPPORTED = 0xF5;
  private static final int UNKNOWN_METHOD = 0xF6;

  private final Check check;
  private final Strictness strictness;
  private final Connection connection;
  private final int ourLimit;

  // A message that came before its step, which a step with any_order allows.
  private @Nullable Message early;

  ClientScript(Check check, Strictness strictness, Connection connection) {
    this.check = check;
    this.strictness = strictness;
    this.connection = connection;
    this.ourLimit = check.vector().json().required("max_message_size").asInt();
  }

  Verdict play() {
    try {
      for (JsonNode step : check.vector().json().required("steps")) {
        Verdict verdict = step.has("expect") ? expect(step) : send(step);
        if (verdict.outcome() != Outcome.PASS) {
          return verdict;
        }
      }
      return Verdict.PASS;
    } catch (ProtocolException | FormatException e) {
      return new Verdict(Outcome.WRONG_VALUE, String.valueOf(e.getMessage()));
    } catch (BufferUnderflowException e) {
      return new Verdict(Outcome.WRONG_VALUE, "a payload is shorter than its fields");
    }
  }

  private Verdict send(JsonNode step) {
    if (step.has("takes_inline")) {
      connection.takeInline();
    }
    return step.has("send")
        ? connection.sendWithinLimit(HexFormat.of().parseHex(step.get("send").asText()))
        : connection.sendPastLimit(
            step.get("send_zeros").asInt(),
            step.get("stream").asLong(),
            step.get("over_limit").asInt());
  }

  private @Nullable Message receive(JsonNode step) throws ProtocolException {
    Message message = early == null ? connection.receive(ourLimit) : early;
    early = null;
    if (message != null
        && step.has("any_order")
        && message.stream() != step.get("stream").asLong()) {
      early = message;
      return connection.receive(ourLimit);
    }
    return message;
  }

  private Verdict expect(JsonNode step) throws ProtocolException {
    String due = step.get("expect").asText();
    Message message = receive(step);
    if (message == null) {
      return due.equals("CLOSE") || step.path("or_close").booleanValue()
          ? Verdict.PASS
          : new Verdict(Outcome.CRASHED, "it closed the connection; expected " + due);
    }
    if (step.has("as_failure")) {
      return failure(step, message);
    }
    MessageType type = message.type();
    boolean errorIsDue = due.equals(MessageType.ERROR.name());
    if (type == MessageType.ERROR && !errorIsDue && !due.equals("CLOSE")) {
      return declined(step, ErrorMessage.of(message));
    }
    if (errorIsDue && type != MessageType.ERROR) {
      return Judge.wronglyAccepted(check);
    }
    require(due.equals(type.name()), "expected " + due + "; got " + type);
    requireStream(step, message);
    Verdict verdict = Verdict.PASS;
    switch (type) {
      case ERROR -> verdict = refusal(step, ErrorMessage.of(message));
      case SERVER_HELLO -> verdict = hello(step, Hello.read(message.payload()));
      case TENSOR_DESCRIPTOR -> new TensorReceiver(connection, ourLimit, step).check(message);
      case TENSOR_PUT_ACK -> require(!message.payload().hasRemaining(), type + " has a payload");
      case ENVELOPE -> verdict = Envelopes.check(step, message.payload());
      case CLIENT_HELLO,
          TENSOR_REQUEST,
          TENSOR_PUT,
          TENSOR_DATA,
          TENSOR_DATA_END,
          PING,
          PONG,
          INLINE -> {}
    }
    return verdict;
  }

  private static void requireStream(JsonNode step, Message message) throws ProtocolException {
    long stream = step.path("stream").asLong(message.stream());
    require(
        stream == message.stream(),
        message.type() + " is on stream " + message.stream() + ", not " + stream);
  }

  /** A server that does not know typed errors sends a plain one. */
  private Verdict failure(JsonNode step, Message message) throws ProtocolException {
    requireStream(step, message);
    if (message.type() == MessageType.ERROR) {
      ErrorMessage.of(message).requireNumber(step);
      return new Verdict(Outcome.UNSUPPORTED, "it sends ERROR, and not FAILURE");
    }
    ErrorMessage error =
        message.type() == MessageType.ENVELOPE ? Envelopes.failure(message.payload()) : null;
    return error == null ? Judge.wronglyAccepted(check) : refusal(step, error);
  }

  /** A server may turn down any put and need not keep one, but may not call either malformed. */
  private static Verdict declined(JsonNode step, ErrorMessage error) {
    boolean allowed =
        step.path("or_decline").booleanValue()
            && error.number() != INVALID_MESSAGE
            && error.number() != MESSAGE_TOO_LARGE;
    boolean lacking =
        step.path("or_unsupported").booleanValue()
            && (error.number() == OPERATION_UNSUPPORTED || error.number() == UNKNOWN_METHOD);
    String detail = "expected " + step.get("expect").asText() + "; got " + error;
    return allowed || lacking
        ? new Verdict(Outcome.UNSUPPORTED, detail)
        : Judge.wronglyRefused(detail, error.code());
  }

  private Verdict refusal(JsonNode step, ErrorMessage error) throws ProtocolException {
    error.requireNumber(step);
    return Judge.code(check, error.code(), strictness);
  }

  private Verdict hello(JsonNode step, Hello hello) throws ProtocolException {
    require(
        hello.version() >= 1 && hello.version() <= step.get("max_version").asLong(),
        "the hello has version " + hello.version());
    connection.limitPayloads(hello.maxPayload());
    int absent = step.path("without_device").asInt(-1);
    return hello.devices().contains(absent)
        ? new Verdict(Outcome.UNSUPPORTED, "it has device " + absent)
        : Verdict.PASS;
  }
}
