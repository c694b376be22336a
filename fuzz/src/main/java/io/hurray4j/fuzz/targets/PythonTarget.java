package io.hurray4j.fuzz.targets;

import static io.hurray4j.fuzz.targets.Checks.check;
import static io.hurray4j.fuzz.targets.Checks.same;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hurray4j.conformance.Testee;
import io.hurray4j.conformance.internal.JsonLines;
import io.hurray4j.fuzz.naive.Context;
import io.hurray4j.fuzz.naive.Frame;
import io.hurray4j.fuzz.naive.NaiveInline;
import io.hurray4j.fuzz.naive.Refused;
import io.hurray4j.fuzz.recipe.ConversationRecipe;
import io.hurray4j.fuzz.recipe.DescriptorRecipe;
import io.hurray4j.fuzz.recipe.Recipe;
import io.hurray4j.transport.internal.proto.Envelope;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.StringWriter;
import java.io.Writer;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives an input to the Python package, as a descriptor and as messages, and compares what it reads
 * with what Java does. The package runs in one process for all inputs, which ends with this one.
 */
final class PythonTarget {
  private static final int STRIDED = 0x03;

  private static @Nullable Process python;

  private PythonTarget() {}

  static void run(byte[] input) throws IOException {
    byte[] wire =
        Recipe.expand(
            input,
            recipe ->
                recipe.oneIn(3)
                    ? ConversationRecipe.writeLending(recipe)
                    : DescriptorRecipe.writeDense(recipe));
    String request = request(wire, Context.pickedBy(input));
    JsonNode answer = ask(request);
    check(!answer.has("error"), "Python raises only HurrayError", answer.path("error").asText());

    StringWriter ours = new StringWriter();
    Testee.serve(new ByteArrayInputStream(request.getBytes(UTF_8)), ours);
    compareDescriptors(JsonLines.parse(ours.toString()), answer.get("descriptor"));

    same("splitting changes no message", answer.get("whole"), answer.get("split"));
    compareFrames(Frame.split(wire), answer.get("whole"));
  }

  private static String request(byte[] wire, Context context) {
    ObjectNode request = JsonLines.object().put("op", "decode").put("kind", "descriptor");
    request
        .put("hex", HexFormat.of().formatHex(wire))
        .putObject("context")
        .put("transport", context.transport().name().toLowerCase(Locale.ROOT).replace('_', '-'))
        .put("allow_private", context.privateAgreed())
        .put("deep", false);
    return request + "\n";
  }

  private static void compareDescriptors(JsonNode java, JsonNode found) {
    if (found.has("unsupported")) {
      boolean isPlain =
          java.path("valid").asBoolean()
              && java.path("layout_tag").asInt() <= STRIDED
              && !java.hasNonNull("quantization")
              && !java.hasNonNull("extension_type");
      check(!isPlain, "Python reads every plain dense tensor", java);
      return;
    }
    check(java.get("valid").equals(found.get("valid")), "Python and Java agree", java, found);
    if (java.get("valid").asBoolean()) {
      found
          .properties()
          .forEach(field -> compareFields(java.path(field.getKey()), field.getValue()));
    }
  }

  // Java spells a statistic that is absent as null, and Python leaves it out.
  private static void compareFields(JsonNode java, JsonNode found) {
    if (java.isObject() && found.isObject()) {
      java.properties()
          .forEach(field -> compareFields(field.getValue(), found.path(field.getKey())));
    } else {
      boolean bothAbsent = Stream.of(java, found).allMatch(n -> n.isNull() || n.isMissingNode());
      check(bothAbsent || java.equals(found), "Python reads the same fields", java, found);
    }
  }

  // Python also passes on the start of a data frame that is cut short.
  private static void compareFrames(List<Frame> naive, JsonNode found) {
    int extra = found.size() - naive.size();
    check(
        extra == 0 || (extra == 1 && found.get(naive.size()).get("type").asInt() == Frame.DATA),
        "Python finds the same messages",
        naive,
        found);
    for (int i = 0; i < naive.size(); i++) {
      Frame frame = naive.get(i);
      JsonNode read = found.get(i);
      same(
          "Python finds the same messages",
          List.of(frame.type(), frame.stream(), frame.payload().toString()),
          List.of(
              read.get("type").asInt(), read.get("stream").asInt(), read.get("payload").asText()));
      if (frame.type() == Frame.INLINE) {
        compareInline(frame, read);
      }
      if (read.has("fields") && !frame.envelope().equals(Envelope.getDefaultInstance())) {
        same(
            "Python reads the same envelope",
            fieldsOf(frame.envelope()),
            JsonLines.texts(read.get("fields")));
      }
    }
  }

  // Python refuses more than is malformed: a tensor that it cannot hold, for one.
  private static void compareInline(Frame frame, JsonNode found) {
    List<String> rows;
    try {
      rows =
          NaiveInline.read(frame).rows().stream()
              .flatMap(row -> Stream.of(row.name(), row.descriptor(), row.buffer()))
              .map(Object::toString)
              .toList();
    } catch (Refused malformed) {
      check(!found.has("rows"), "Python refuses a malformed inline message", malformed, found);
      return;
    }
    if (found.has("rows")) {
      same("Python reads the same inline tensors", rows, JsonLines.texts(found.get("rows")));
    }
  }

  private static List<String> fieldsOf(Envelope envelope) {
    LongStream numbers =
        LongStream.of(
            envelope.getLeaseId(),
            envelope.getSegmentId(),
            envelope.getOffset(),
            envelope.getMoreLeases(),
            envelope.getCount(),
            envelope.getTimeoutMicros(),
            envelope.getWantsFailures() ? 1 : 0,
            envelope.getWantsInline() ? 1 : 0);
    return Stream.concat(numbers.mapToObj(Long::toUnsignedString), Stream.of(envelope.getName()))
        .toList();
  }

  private static synchronized JsonNode ask(String request) throws IOException {
    if (python == null) {
      python = start();
    }
    Writer requests = python.outputWriter(UTF_8);
    BufferedReader answers = python.inputReader(UTF_8);
    requests.append(request).flush();
    String line = answers.readLine();
    if (line == null) {
      python = null;
      throw new IOException("python3 has ended; it needs version 3.10 or later, and NumPy");
    }
    return JsonLines.parse(line);
  }

  private static Process start() throws IOException {
    Path root = Path.of(System.getProperty("project.root", ""));
    ProcessBuilder command =
        new ProcessBuilder(
            "python3", "-B", root.resolve("fuzz/src/main/python/decoder.py").toString());
    command.environment().put("PYTHONPATH", root.resolve("python/src").toString());
    return command.redirectError(ProcessBuilder.Redirect.INHERIT).start();
  }
}
