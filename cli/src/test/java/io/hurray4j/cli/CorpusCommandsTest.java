package io.hurray4j.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The commands against the manifest of what the Rust reference wrote. */
@EnabledIfSystemProperty(
    named = "corpus",
    matches = ".+",
    disabledReason = "give the corpus's folder as -Dcorpus=DIR")
class CorpusCommandsTest {
  private static final Path OPEN = Path.of(System.getProperty("corpus", ""), "open");

  static Stream<Arguments> items() throws IOException {
    JsonNode manifest = new ObjectMapper().readTree(OPEN.resolve("manifest.json").toFile());
    return manifest
        .get("items")
        .valueStream()
        .map(item -> arguments(item.get("path").asText(), item));
  }

  static Stream<Arguments> itemsWithData() throws IOException {
    return items().filter(item -> !item.get()[0].toString().startsWith("descriptors/"));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("items")
  void inspectShowsWhatTheManifestSays(String path, JsonNode item) throws IOException {
    JsonNode shown = Run.of("inspect", "--json", "--sha256", OPEN.resolve(path)).json();
    assertThat(shown.get("kind")).isEqualTo(item.get("kind"));
    assertThat(shown.get("tensors")).isEqualTo(item.get("tensors"));
    assertThat(shown.get("kv").toString())
        .isEqualTo(item.has("kv") ? item.get("kv").toString() : "{}");
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("itemsWithData")
  void sendDeliversEveryBuffer(String path, JsonNode item) throws IOException {
    JsonNode sent =
        Run.of("send", OPEN.resolve(path), "--device", "cpu", "--class", "standard", "--json")
            .json();
    assertThat(sent.findValues("sha256"))
        .containsExactlyElementsOf(
            item.findValues("buffer_sha256").stream().flatMap(JsonNode::valueStream).toList());
  }
}
