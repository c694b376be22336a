package io.hurray4j.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hurray4j.conformance.internal.JsonLines;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Opens files and streams that commit 2409319 wrote. {@code fields.json} holds what its writers
 * were given, through {@code hurray4j testee}. Never write these files again with a later version.
 */
class ReleasedFilesTest {
  private static final Path FOLDER =
      Suite.ROOT.resolve("conformance-vectors/src/test/resources/released");

  @ParameterizedTest
  @CsvSource({
    "mixed.stream,        stream, '',                        ''",
    "mixed.hrry,          file,   '',                        ''",
    "empty-member.stream, stream, EMPTY_MEMBER_OVERLAPS,     PARTITION_OVERLAP",
    "empty-member.hrry,   file,   EMPTY_MEMBER_OVERLAPS,     PARTITION_OVERLAP",
    "no-members.stream,   stream, PARTITION_WITHOUT_MEMBERS, PARTITION_GAP",
    "no-members.hrry,     file,   PARTITION_WITHOUT_MEMBERS, PARTITION_GAP",
  })
  void opensWholeEvenIfItIsNoLongerWritten(String name, String kind, String warning, String refusal)
      throws IOException {
    JsonNode fields = JsonLines.parse(Files.readString(FOLDER.resolve("fields.json"))).get(name);
    String hex = HexFormat.of().formatHex(Files.readAllBytes(FOLDER.resolve(name)));
    ObjectNode request = JsonLines.object().put("kind", kind).put("hex", hex).set("fields", fields);
    request
        .putObject("context")
        .put("transport", "in-process")
        .put("allow_private", false)
        .put("deep", true);

    JsonNode read = Testee.answer(request.put("op", "decode"));
    assertThat(Difference.between("", fields, read)).isEmpty();
    assertThat(String.join(" ", JsonLines.texts(read.path("warnings")))).isEqualTo(warning);

    JsonNode written = Testee.answer(request.put("op", "encode"));
    assertThat(written.path("code").asText()).isEqualTo(refusal);
    assertThat(written.path("hex").asText()).isEqualTo(refusal.isEmpty() ? hex : "");
  }
}
