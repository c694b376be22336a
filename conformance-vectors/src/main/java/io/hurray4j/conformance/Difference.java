package io.hurray4j.conformance;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One value of an answer that is not the expected one.
 *
 * @param path where it is, such as {@code tensors[1].buffers[0].alignment}
 */
record Difference(String path, JsonNode expected, JsonNode found) {
  /** An object may have more keys than were expected, and may leave out those that are null. */
  static List<Difference> between(String path, JsonNode expected, JsonNode found) {
    return new Difference(path, expected, found).leaves().toList();
  }

  /** Returns the path with no indexes, which is the same in a descriptor, a stream and a file. */
  String field() {
    return path.replaceAll("\\[\\d+]", "").replaceFirst("^tensors\\.", "");
  }

  private Stream<Difference> leaves() {
    if (expected.isObject() && found.isObject()) {
      String prefix = path.isEmpty() ? "" : path + ".";
      return expected.properties().stream()
          .map(e -> new Difference(prefix + e.getKey(), e.getValue(), found.path(e.getKey())))
          .flatMap(Difference::leaves);
    }
    if (expected.isArray() && found.isArray() && expected.size() == found.size()) {
      return IntStream.range(0, expected.size())
          .mapToObj(i -> new Difference(path + "[" + i + "]", expected.get(i), found.get(i)))
          .flatMap(Difference::leaves);
    }
    boolean same =
        (expected.isNumber() && found.isNumber())
            ? expected.doubleValue() == found.doubleValue()
            : (expected.equals(found) || (expected.isNull() && found.isMissingNode()));
    return same ? Stream.empty() : Stream.of(this);
  }

  @Override
  public String toString() {
    return path + ": expected " + describe(expected) + "; got " + describe(found);
  }

  private static String describe(JsonNode value) {
    if (value.isMissingNode()) {
      return "nothing";
    }
    return value.isArray() ? "a list of " + value.size() : value.toString();
  }
}
