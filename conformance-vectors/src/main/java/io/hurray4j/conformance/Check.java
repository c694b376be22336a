package io.hurray4j.conformance;

import com.fasterxml.jackson.databind.JsonNode;
import io.hurray4j.conformance.internal.JsonLines;
import java.util.List;

/**
 * One thing done with one vector.
 *
 * @param op {@code decode}, {@code encode}, {@code play}, or what a client is asked to do
 */
public record Check(Vector vector, String op) {
  /** Returns a name such as {@code handle/alignment/32:decode}. */
  public String name() {
    return vector.id() + ":" + op;
  }

  /** Returns the rule codes that may be given for the refusal that is due; none if none is. */
  public List<String> codes() {
    JsonNode forWriters = vector.json().path("encode_codes");
    return isEncode() && !forWriters.isEmpty() ? JsonLines.texts(forWriters) : vector.codes();
  }

  /**
   * Returns whether this expects a reader to refuse what the specification forbids only writers.
   */
  public boolean holdsReaderToWriterRule() {
    return !isEncode() && vector.binds().filter("writer"::equals).isPresent();
  }

  /** Returns whether the specification alone gives the expected result. */
  public boolean isRequired() {
    return !vector.restsOnRuling() && !holdsReaderToWriterRule();
  }

  /** Returns the request that a testee is sent, or a conversation's steps, as a line of JSON. */
  public String input() {
    return JsonLines.toAscii(
        vector.target() == Vector.Target.TESTEE ? Judge.request(this) : vector.json());
  }

  boolean isEncode() {
    return op.equals("encode");
  }

  @Override
  public String toString() {
    return name();
  }
}
