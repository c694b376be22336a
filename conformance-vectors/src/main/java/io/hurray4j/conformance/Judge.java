package io.hurray4j.conformance;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hurray4j.codec.Rule;
import io.hurray4j.conformance.internal.JsonLines;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** What a testee is asked, and what its answer is worth. */
final class Judge {
  private Judge() {}

  static ObjectNode request(Check check) {
    JsonNode vector = check.vector().json();
    ObjectNode request = JsonLines.object().put("id", check.name()).put("op", check.op());
    if (check.vector().target() == Vector.Target.CLIENT) {
      return request.put("kind", "client").setAll(vector.withObject("arguments"));
    }
    for (String key : List.of("kind", "context", check.isEncode() ? "fields" : "hex")) {
      request.set(key, vector.required(key));
    }
    return request;
  }

  static Verdict judge(Check check, JsonNode answer, Strictness strictness) {
    if (answer.has("id") && !answer.get("id").asText().equals(check.name())) {
      return new Verdict(Outcome.BAD_ANSWER, "the answer is to " + answer.get("id"));
    }
    if (answer.path("unsupported").booleanValue()) {
      return new Verdict(Outcome.UNSUPPORTED, answer.path("message").asText());
    }
    if (!answer.path("valid").isBoolean()) {
      return new Verdict(Outcome.BAD_ANSWER, "\"valid\" must be true or false in " + answer);
    }
    return answer.get("valid").booleanValue()
        ? accepted(check, answer, strictness)
        : refused(check, answer, strictness);
  }

  private static Verdict refused(Check check, JsonNode answer, Strictness strictness) {
    String code = answer.path("code").asText("no code");
    if (!check.codes().isEmpty()) {
      return code(check, code, strictness);
    }
    if (check.vector().json().has("may_refuse")) {
      return Verdict.PASS;
    }
    String message = answer.has("message") ? ": " + answer.get("message").asText() : "";
    return wronglyRefused("the input is valid; got " + code + message, code);
  }

  static Verdict wronglyRefused(String detail, String code) {
    Rule rule = Stream.of(Rule.values()).filter(r -> r.name().equals(code)).findAny().orElse(null);
    return new Verdict(Outcome.WRONGLY_REFUSED, detail, rule == null ? null : rule.name());
  }

  /** Judges the code of a refusal that was due. */
  static Verdict code(Check check, String code, Strictness strictness) {
    return strictness == Strictness.CODES && !check.codes().contains(code)
        ? new Verdict(Outcome.WRONG_CODE, "expected " + broken(check) + "; got " + code)
        : Verdict.PASS;
  }

  static Verdict wronglyAccepted(Check check) {
    return new Verdict(Outcome.WRONGLY_ACCEPTED, "the input breaks " + broken(check));
  }

  private static String broken(Check check) {
    return String.join(" or ", check.codes());
  }

  private static Verdict accepted(Check check, JsonNode answer, Strictness strictness) {
    Vector vector = check.vector();
    if (!check.codes().isEmpty()) {
      return wronglyAccepted(check);
    }
    Verdict values = check.isEncode() ? encoded(check, answer) : decoded(check, answer);
    if (values.outcome() != Outcome.PASS) {
      return values;
    }
    List<String> warnings = JsonLines.texts(answer.path("warnings"));
    if (strictness == Strictness.CODES
        && !Set.copyOf(warnings).equals(Set.copyOf(vector.warnings()))) {
      return new Verdict(
          Outcome.WRONG_CODE, "expected the warnings " + vector.warnings() + "; got " + warnings);
    }
    return Verdict.PASS;
  }

  private static Verdict decoded(Check check, JsonNode answer) {
    List<String> hidden = JsonLines.texts(answer.path("hidden"));
    List<Difference> all = Difference.between("", check.vector().json().get("fields"), answer);
    List<Difference> shown = all.stream().filter(each -> !hidden.contains(each.field())).toList();
    if (!shown.isEmpty()) {
      return wrongValues("", shown);
    }
    return all.isEmpty()
        ? Verdict.PASS
        : new Verdict(Outcome.UNSUPPORTED, "the testee hides " + all.getFirst().field());
  }

  /** The bytes alone give the verdict. Our decoder only says which field they get wrong. */
  private static Verdict encoded(Check check, JsonNode answer) {
    String hex = answer.path("hex").asText();
    String detail = encodingDifference(check.vector().json(), hex).orElse(null);
    if (detail == null) {
      return Verdict.PASS;
    }
    JsonNode read = Testee.answer(request(new Check(check.vector(), "decode")).put("hex", hex));
    if (read.has("code")) {
      return new Verdict(
          Outcome.WRONG_VALUE, detail, "in bytes that break " + read.get("code").asText());
    }
    List<Difference> differences =
        Difference.between("", check.vector().json().get("fields"), read);
    return read.has("error") || differences.isEmpty()
        ? new Verdict(Outcome.WRONG_VALUE, detail)
        : wrongValues(detail + "; so ", differences);
  }

  /** Names every field that differs, so that a common fault does not hide a rare one. */
  private static Verdict wrongValues(String introduction, List<Difference> differences) {
    SortedMap<String, String> firsts = new TreeMap<>();
    differences.forEach(each -> firsts.putIfAbsent(each.field(), each.toString()));
    return new Verdict(
        Outcome.WRONG_VALUE,
        introduction + String.join(". ", firsts.values()),
        "in " + String.join(", ", firsts.keySet()));
  }

  private static Optional<String> encodingDifference(JsonNode vector, String hex) {
    StringBuilder expected = new StringBuilder(vector.get("hex").asText());
    for (JsonNode free : vector.path("free_bytes")) {
      int start = 2 * free.get(0).asInt();
      int end = 2 * free.get(1).asInt();
      if (end <= hex.length()) {
        expected.replace(start, end, hex.substring(start, end).toLowerCase(Locale.ROOT));
      }
    }
    return byteDifference(expected.toString(), hex);
  }

  static Optional<String> byteDifference(String expected, String hex) {
    String found = hex.toLowerCase(Locale.ROOT);
    int digit = Arrays.mismatch(expected.toCharArray(), found.toCharArray());
    if (digit < 0) {
      return Optional.empty();
    }
    int at = digit / 2;
    return Optional.of(
        "at byte " + at + ", expected " + excerpt(expected, at) + "; got " + excerpt(found, at));
  }

  private static String excerpt(String hex, int at) {
    int start = 2 * at;
    return start == hex.length()
        ? "the end"
        : hex.substring(start, Math.min(hex.length(), start + 16));
  }
}
