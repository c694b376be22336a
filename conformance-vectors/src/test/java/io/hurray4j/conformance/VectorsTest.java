package io.hurray4j.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.networknt.schema.JsonSchema;
import com.networknt.schema.JsonSchemaFactory;
import com.networknt.schema.SpecVersion;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Severity;
import io.hurray4j.conformance.internal.JsonLines;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class VectorsTest {
  private static final Path FOLDER = Suite.ROOT.resolve("conformance-vectors/vectors");
  private static final int NEAR_BYTES = 16;
  private static final Map<String, Vector> BY_ID =
      Suite.ALL.stream().collect(Collectors.toMap(Vector::id, vector -> vector));

  private static JsonNode read(Path file) throws IOException {
    return JsonLines.parse(Files.readString(file));
  }

  private static JsonSchema schema() throws IOException {
    return JsonSchemaFactory.getInstance(SpecVersion.VersionFlag.V202012)
        .getSchema(read(FOLDER.resolveSibling("schema.json")));
  }

  @Test
  void filesAreWhatTheGeneratorWrites(@TempDir Path fresh) throws Exception {
    List<String> command =
        Suite.python("conformance-vectors/generator/generate.py", fresh.toString());
    assertThat(
            new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start()
                .waitFor())
        .isZero();

    String[] names = fresh.toFile().list();
    assertThat(FOLDER.toFile().list((ignored, name) -> !name.startsWith(".")))
        .containsExactlyInAnyOrder(names);
    for (String name : names) {
      assertThat(Files.mismatch(fresh.resolve(name), FOLDER.resolve(name)))
          .as("%s is stale; run conformance-vectors/generator/generate.py", name)
          .isEqualTo(-1);
    }
  }

  @Test
  void filesFitTheSchemaAndTheirCounts() throws IOException {
    JsonSchema schema = schema();
    int total = 0;
    for (String section : Files.readAllLines(FOLDER.resolve("sections.txt"))) {
      JsonNode file = read(FOLDER.resolve(section + ".json"));
      assertThat(schema.validate(file).stream().limit(5)).as(section).isEmpty();
      assertThat(file.get("vectors").size()).isEqualTo(file.get("count").asInt());
      total += file.get("count").asInt();
    }
    assertThat(BY_ID).hasSize(total).hasSizeGreaterThan(500);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "/context", "/fields", "/fields/layout", "/fields/buffers/0"})
  void schemaRefusesAnUnknownKey(String where) throws IOException {
    ObjectNode file = (ObjectNode) read(FOLDER.resolve("descriptor.json"));
    JsonNode first = file.at("/vectors/0");
    file.putArray("vectors").add(first);
    assertThat(schema().validate(file)).isEmpty();

    ((ObjectNode) first.at(where)).put("surprise", 1);
    assertThat(schema().validate(file)).isNotEmpty();
  }

  @Test
  void everyDeviceAndClassPairHasAVector() {
    Set<List<Byte>> pairs =
        Suite.checks("handle/pair").stream()
            .map(check -> check.vector().bytes())
            .map(bytes -> List.of(bytes[12], bytes[14]))
            .collect(Collectors.toSet());
    assertThat(pairs).hasSize((9 + 15) * (4 + 15));
  }

  @Test
  void namedCodesExistWithTheirSeverity() {
    assertThat(Suite.ALL.stream().flatMap(vector -> vector.codes().stream()).distinct())
        .allMatch(code -> Rule.valueOf(code).severity() == Severity.ERROR);
    assertThat(Suite.ALL.stream().flatMap(vector -> vector.warnings().stream()).distinct())
        .allMatch(code -> Rule.valueOf(code).severity() == Severity.WARNING);
  }

  @Test
  void eachNearVectorBreaksNoRule() {
    assertThat(Suite.ALL)
        .filteredOn(vector -> vector.json().has("near"))
        .isNotEmpty()
        .allMatch(vector -> near(vector).codes().isEmpty() && near(vector).warnings().isEmpty())
        .allMatch(vector -> near(vector).section().equals(vector.section()));
  }

  /** The codes that are exempt are those in the last table of the manual, each with its reason. */
  @Test
  void everyRuleHasAVectorThatBreaksItAndANearOneThatDoesNot() throws IOException {
    Set<String> covered = new TreeSet<>();
    for (Vector vector : Suite.ALL) {
      if (vector.json().has("near") && isClose(vector, near(vector))) {
        covered.addAll(reported(vector));
      }
    }
    String manual = Files.readString(Suite.ROOT.resolve("docs/conformance.md"));
    Set<String> exempt =
        Pattern.compile("`([A-Z_]+)`")
            .matcher(manual.substring(manual.indexOf("## Codes without a vector")))
            .results()
            .map(match -> match.group(1))
            .collect(Collectors.toSet());

    assertThat(Stream.of(Rule.values()).map(Rule::name).filter(code -> !covered.contains(code)))
        .as("rules with no vector, against those that docs/conformance.md excuses")
        .containsExactlyInAnyOrderElementsOf(exempt);
  }

  /** {@code ConversationTest} shows that our server answers with a conversation's first code. */
  private static List<String> reported(Vector vector) {
    return vector.isConversation()
        ? List.of(vector.codes().getFirst())
        : Suite.findings(vector).stream().map(finding -> finding.rule().name()).toList();
  }

  private static Vector near(Vector vector) {
    return BY_ID.get(vector.json().get("near").asText());
  }

  /**
   * Whether one input has only a few bytes other than zeros that the other lacks. Positions do not
   * count, as a field that is added or cut moves the rest.
   */
  private static boolean isClose(Vector one, Vector other) {
    int[] surplus = new int[256];
    for (byte each : one.bytes()) {
      surplus[Byte.toUnsignedInt(each)]++;
    }
    for (byte each : other.bytes()) {
      surplus[Byte.toUnsignedInt(each)]--;
    }
    return IntStream.of(surplus).skip(1).map(Math::abs).sum() <= 2 * NEAR_BYTES;
  }
}
