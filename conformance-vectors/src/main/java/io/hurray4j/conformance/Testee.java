package io.hurray4j.conformance;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.FormatException;
import io.hurray4j.conformance.internal.ClientOperations;
import io.hurray4j.conformance.internal.Fields;
import io.hurray4j.conformance.internal.JsonLines;
import io.hurray4j.conformance.internal.Kind;
import io.hurray4j.validator.Transport;
import io.hurray4j.validator.Validator;
import java.io.IOException;
import java.io.InputStream;
import java.io.Writer;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/**
 * Our own side of the testee protocol: the codec decodes and encodes, the validator adds context,
 * and the transport is the client.
 */
public final class Testee {
  private Testee() {}

  /**
   * Answers each line of {@code in} until it ends, and closes neither stream. A line that is no
   * request is answered with an {@code error}.
   *
   * @return whether every line was a request
   */
  public static boolean serve(InputStream in, Writer out) throws IOException {
    LineReader lines = new LineReader(in);
    boolean understood = true;
    for (Optional<String> line = lines.next(); line.isPresent(); line = lines.next()) {
      if (line.get().isBlank()) {
        continue;
      }
      JsonNode answer;
      try {
        answer = answer(JsonLines.parse(line.get()));
      } catch (JsonProcessingException e) {
        answer = JsonLines.object().put("error", "not JSON: " + e.getOriginalMessage());
      }
      understood &= !answer.has("error");
      out.write(JsonLines.toAscii(answer) + "\n");
      out.flush();
    }
    return understood;
  }

  static ObjectNode answer(JsonNode request) {
    ObjectNode answer = JsonLines.object();
    if (request.has("id")) {
      answer.set("id", request.get("id"));
    }
    try {
      return answer.setAll(perform(new Fields(request)));
    } catch (FormatException e) {
      return answer
          .put("valid", false)
          .put("code", e.rule().name())
          .put("offset", e.finding().offset())
          .put("message", e.finding().message());
    } catch (IllegalArgumentException | IOException e) {
      return answer.put("error", e.getMessage());
    }
  }

  private static ObjectNode perform(Fields request) throws IOException {
    if (request.text("kind").equals("client")) {
      return ClientOperations.perform(request);
    }
    Kind kind = Kind.named(request.text("kind")).orElse(null);
    String op = request.text("op");
    if (kind == null || !(op.equals("decode") || op.equals("encode"))) {
      return JsonLines.object().put("unsupported", true);
    }
    ObjectNode answer = JsonLines.object().put("valid", true);
    if (op.equals("encode")) {
      return answer.put("hex", HexFormat.of().formatHex(kind.encode(request.object("fields"))));
    }
    byte[] bytes = request.bytes("hex");
    answer.setAll(kind.decode(bytes));
    for (Finding finding : findings(kind, bytes, request)) {
      if (finding.isError()) {
        throw new FormatException(finding);
      }
      answer.withArray("warnings").add(finding.rule().name());
    }
    return answer;
  }

  static List<Finding> findings(Kind kind, byte[] bytes, Fields request) throws IOException {
    Validator validator = Validator.on(Transport.IN_PROCESS);
    if (request.has("context")) {
      Fields context = request.object("context");
      validator =
          Validator.on(context.named("transport", Transport.values()))
              .withPrivateTags(context.bool("allow_private"))
              .withDeepCheck(context.bool("deep"));
    }
    return kind.validate(validator, bytes);
  }
}
