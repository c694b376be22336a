package io.hurray4j.conformance;

import com.fasterxml.jackson.databind.JsonNode;
import io.hurray4j.conformance.Connection.Message;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/** The payload of an {@code ERROR} from the implementation under test. */
record ErrorMessage(int number, String text) {
  static ErrorMessage of(Message message) throws ProtocolException {
    ByteBuffer payload = message.payload();
    ErrorMessage error =
        new ErrorMessage(payload.getInt(), Connection.readText(payload, "an error's text"));
    Connection.require(!payload.hasRemaining(), "an error's text has the wrong length");
    return error;
  }

  /** Holds this to the numbers of a step that expects an error. */
  void requireNumber(JsonNode step) throws ProtocolException {
    JsonNode numbers = step.path("numbers");
    Connection.require(
        numbers.isEmpty() || numbers.valueStream().anyMatch(n -> n.asInt() == number),
        "expected an error numbered " + numbers + "; got " + this);
  }

  /** Returns the rule code that the text starts with. */
  String code() {
    return text.split("[^A-Z0-9_]", 2)[0];
  }

  @Override
  public String toString() {
    return "error 0x" + Integer.toHexString(number) + ": " + text;
  }
}
