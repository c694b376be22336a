package io.hurray4j.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.hurray4j.conformance.internal.JsonLines;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** One input and what the specification says of it. Immutable. */
public final class Vector {
  /** What a vector tests. */
  public enum Target {
    /** A testee's decoder and encoder. */
    TESTEE,
    /** A server, to which the runner is the client. */
    SERVER,
    /** A testee's client, to which the runner is the server. */
    CLIENT
  }

  private final JsonNode json;

  Vector(JsonNode json) {
    this.json = json;
  }

  /** Reads every vector, section by section. */
  public static List<Vector> all() {
    try {
      List<Vector> vectors = new ArrayList<>();
      for (String section : resource("sections.txt").lines().toList()) {
        JsonNode file = JsonLines.parse(resource(section + ".json"));
        file.required("vectors").forEach(json -> vectors.add(new Vector(json)));
      }
      return List.copyOf(vectors);
    } catch (IOException e) {
      throw new UncheckedIOException("the vectors in the jar cannot be read", e);
    }
  }

  private static String resource(String name) throws IOException {
    try (InputStream in = requireNonNull(Vector.class.getResourceAsStream("vectors/" + name))) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  /** Returns a name such as {@code handle/alignment/32}. */
  public String id() {
    return json.required("id").asText();
  }

  /** Returns the first part of the id. */
  public String section() {
    return id().substring(0, id().indexOf('/'));
  }

  /** Returns the page and heading of the specification that the vector tests. */
  public String clause() {
    return json.required("clause").asText();
  }

  /** Returns whether the expected result is our decision, and not the specification's alone. */
  public boolean restsOnRuling() {
    return json.has("ruling");
  }

  /** Returns the clause that obliges a reader to refuse the input, or else {@link #clause()}. */
  public String rejectClause() {
    return json.path("reject_clause").asText(clause());
  }

  /** Returns {@code reader} or {@code writer}: whom the rule binds that an invalid input breaks. */
  public Optional<String> binds() {
    return Optional.ofNullable(json.path("binds").textValue());
  }

  /** Returns a feature that the vector uses and that no conformance level requires. */
  public Optional<String> optionalFeature() {
    return Optional.ofNullable(json.path("optional").textValue());
  }

  /** Returns whether this tests calls or the store, which are not in the specification. */
  public boolean isExtension() {
    return json.has("extension");
  }

  /** Returns what this tests. */
  public Target target() {
    if (!isConversation()) {
      return Target.TESTEE;
    }
    return kind().equals("client") ? Target.CLIENT : Target.SERVER;
  }

  /** Returns handle, table, descriptor, stream, file, conversation or client. */
  public String kind() {
    return json.required("kind").asText();
  }

  /** Returns whether this is played over a connection, with a server or with a client. */
  public boolean isConversation() {
    return json.has("steps");
  }

  /** Returns a copy of the input; of a conversation, the fixed bytes that the runner sends. */
  public byte[] bytes() {
    String hex =
        isConversation()
            ? json.get("steps")
                .valueStream()
                .map(step -> step.path("send").asText(step.path("reply").asText()))
                .collect(Collectors.joining())
            : json.get("hex").asText();
    return HexFormat.of().parseHex(hex);
  }

  /** Returns the rule codes that may be given for refusing the input; none if it is valid. */
  public List<String> codes() {
    return JsonLines.texts(json.path("codes"));
  }

  /** Returns the codes of the warnings that a valid input earns. */
  public List<String> warnings() {
    return JsonLines.texts(json.path("warnings"));
  }

  /** Returns one check for each thing that is done with this vector. */
  public List<Check> checks() {
    return JsonLines.texts(json.required("ops")).stream().map(op -> new Check(this, op)).toList();
  }

  /** Returns a client's vector with the address of the server among its arguments. */
  Vector at(String address) {
    JsonNode copy = json.deepCopy();
    copy.withObject("arguments").put("address", address);
    return new Vector(copy);
  }

  JsonNode json() {
    return json;
  }

  @Override
  public String toString() {
    return id();
  }
}
