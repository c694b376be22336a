package io.hurray4j.conformance;

import static io.hurray4j.conformance.Connection.require;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hurray4j.conformance.internal.JsonLines;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Checks an envelope against a step. It reads the field numbers of {@code spec/envelope.proto} by
 * itself, so that the runner shares no mistake with the transport's generated code.
 */
final class Envelopes {
  private static final int VARINT = 0;
  private static final int SIZED = 2;
  private static final int FAILURE = 20;
  private static final Map<String, Long> OFFERS =
      Map.of("wants_failures", 60L, "wants_inline", 70L);

  private final Map<Long, Long> numbers = new HashMap<>();
  private final Map<Long, List<ByteBuffer>> sized = new HashMap<>();

  private Envelopes(ByteBuffer message) throws ProtocolException {
    while (message.hasRemaining()) {
      long tag = varint(message);
      long value = varint(message);
      if ((tag & 7) == VARINT) {
        numbers.put(tag >>> 3, value);
      } else {
        require((tag & 7) == SIZED, "an envelope has a field of wire type " + (tag & 7));
        sized
            .computeIfAbsent(tag >>> 3, ignored -> new ArrayList<>())
            .add(Connection.take(message, value));
      }
    }
  }

  static Verdict check(JsonNode step, ByteBuffer payload) throws ProtocolException {
    Envelopes envelope = new Envelopes(payload);
    Optional<String> difference =
        Difference.between("envelope", step.required("envelope"), envelope.toJson()).stream()
            .findFirst()
            .map(Difference::toString);
    require(difference.isEmpty(), difference.orElse(""));
    String needed = step.path("needs").asText();
    return OFFERS.containsKey(needed) && envelope.number(OFFERS.get(needed)) == 0
        ? new Verdict(Outcome.UNSUPPORTED, "it does not set " + needed)
        : Verdict.PASS;
  }

  /** Returns the error that a {@code FAILURE} envelope stands for, or null for another kind. */
  static @Nullable ErrorMessage failure(ByteBuffer payload) throws ProtocolException {
    Envelopes envelope = new Envelopes(payload);
    if (envelope.number(1) != FAILURE) {
      return null;
    }
    List<Envelopes> failures = envelope.messages(61);
    require(failures.size() == 1, "a FAILURE has " + failures.size() + " failure fields");
    Envelopes failure = failures.getFirst();
    ErrorMessage error = new ErrorMessage((int) failure.number(1), failure.text(2));
    String rule = failure.text(3);
    require(
        !error.text().startsWith(error.code() + ":") || rule.equals(error.code()),
        "its rule is " + rule + " for " + error);
    require(failure.number(5) == 0, "it says that it was only busy, with " + error);
    return error;
  }

  private ObjectNode toJson() throws ProtocolException {
    ObjectNode json = JsonLines.object().put("kind", number(1)).put("name", text(12));
    json.put("count", number(13)).put("after", text(16)).put("device_tag", number(17));
    json.put("deleted_keys", number(51));
    ArrayNode metadata = json.putArray("metadata");
    for (Envelopes pair : messages(14)) {
      metadata.addArray().add(pair.text(1)).add(pair.text(2));
    }
    ObjectNode listing = json.putObject("listing").put("more", false);
    ArrayNode entries = listing.putArray("entries");
    for (Envelopes page : messages(18)) {
      listing.put("more", page.number(2) != 0);
      for (Envelopes entry : page.messages(1)) {
        entries.addObject().put("key", entry.text(1)).put("byte_size", entry.number(3));
      }
    }
    return json;
  }

  private long number(long field) {
    return numbers.getOrDefault(field, 0L);
  }

  private String text(long field) throws ProtocolException {
    List<ByteBuffer> values = sized.getOrDefault(field, List.of());
    return values.isEmpty() ? "" : Connection.utf8(values.getLast(), "field " + field);
  }

  private List<Envelopes> messages(long field) throws ProtocolException {
    List<Envelopes> messages = new ArrayList<>();
    for (ByteBuffer value : sized.getOrDefault(field, List.of())) {
      messages.add(new Envelopes(value));
    }
    return messages;
  }

  private static long varint(ByteBuffer bytes) throws ProtocolException {
    long value = 0;
    for (int shift = 0; shift < Long.SIZE; shift += 7) {
      byte next = bytes.get();
      value |= (next & 0x7FL) << shift;
      if (next >= 0) {
        return value;
      }
    }
    throw new ProtocolException("an envelope has a number of more than 10 bytes");
  }
}
