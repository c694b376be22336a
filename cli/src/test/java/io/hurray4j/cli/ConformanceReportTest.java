package io.hurray4j.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the author of another implementation is told: causes, levels and known failures. */
class ConformanceReportTest {
  private static final String ACCEPTS_ALL = "while read -r a; do echo '{\"valid\":true}'; done";
  private static final String REFUSES_ALL = "while read -r a; do echo '{\"valid\":false}'; done";

  @TempDir Path folder;

  private static Run conformance(String script, Object... options) {
    return Run.of(
        Stream.of(Stream.of("conformance"), Stream.of(options), Stream.of("--", "sh", "-c", script))
            .flatMap(words -> words)
            .toArray());
  }

  private static List<String> verdicts(Run run) throws IOException {
    return run.lines().getFirst().get("levels").findValuesAsText("verdict").subList(0, 4);
  }

  @Test
  void aTesteeThatAcceptsEverythingGetsAShortReportAndAListThatMakesItPass() throws IOException {
    Path known = folder.resolve("known.txt");
    Run first = conformance(ACCEPTS_ALL, "--write-known-failures", known);

    assertThat(first.exitCode()).isEqualTo(1);
    assertThat(first.out().lines()).hasSizeBetween(200, 399);
    assertThat(first.out()).containsPattern("level 1, reader +fails");

    String written = Files.readString(known);
    Run second =
        conformance(
            ACCEPTS_ALL, "--json", "--known-failures", known, "--write-known-failures", known);
    assertThat(second.json().get("known").asInt()).isGreaterThan(3000);
    assertThat(verdicts(second)).containsExactly("fails", "fails", "not run", "not run");
    assertThat(known).hasContent(written);
  }

  @Test
  void aCauseHasItsInputAndACommandThatReplaysIt() throws Exception {
    List<String> lines =
        conformance(ACCEPTS_ALL, "--only", "handle/reserved-byte").out().lines().toList();

    assertThat(lines.subList(0, 2))
        .containsExactly(
            "wrongly accepted RESERVED_BYTE_SET: 3 checks, 3 against the specification;"
                + " see buffer-protocol.md#buffer-handle",
            "    handle/reserved-byte/01:decode  wrongly accepted: the input breaks"
                + " RESERVED_BYTE_SET; input: c0000000000000004000000000000001");
    assertThat(lines.get(3)).isEmpty();

    String printWords = "hurray4j() { printf '%s\\n' \"$@\"; };" + lines.get(2);
    Run words = Run.toEnd(new ProcessBuilder("sh", "-c", printWords));
    assertThat(Run.of(words.out().lines().toArray()).out())
        .startsWith("wrongly accepted RESERVED_BYTE_SET: 1 check,")
        .contains(lines.get(1));
  }

  @Test
  void crashesAndWrongRefusalsComeFirst() throws IOException {
    String script =
        """
        while read -r a; do
          case $a in
            *handle/size/1:*) exit 3 ;;
            *handle/size/0:*) echo '{"valid":false,"code":"BAD_MAGIC"}' ;;
            *) echo '{"valid":true}' ;;
          esac
        done
        """;
    String only = "handle/size/*:decode,handle/device/ff,handle/sync/cpu/event:decode";
    JsonNode result = conformance(script, "--json", "--only", only).lines().getFirst();

    assertThat(result.get("causes"))
        .map(
            c -> c.get("outcome").asText() + " " + c.get("rule").asText() + " " + c.get("required"))
        .containsExactly(
            "crashed in handle 1",
            "wrongly refused BAD_MAGIC 1",
            "wrong value in alignment, byte_size, device, memory_class, sync_mode 10",
            "wrongly accepted INVALID_DEVICE_TAG 1",
            "wrongly accepted SYNC_MODE_ON_CPU 0");
    assertThat(result.get("failures").findValuesAsText("binds"))
        .containsExactly("reader", "writer");
    assertThat(result.get("failures").toString()).contains("\"codes\":[\"SYNC_MODE_ON_CPU\"]");
  }

  @Test
  void aLevelNeedsAllItsChecksAndTheLevelsBelow() throws IOException {
    assertThat(verdicts(Run.of("conformance", "--json", "--client")))
        .containsExactly("passes", "passes", "not run", "passes");
    assertThat(verdicts(Run.of("conformance", "--json", "--skip", "descriptor/matrix:decode")))
        .containsExactly("incomplete", "incomplete", "not run", "not run");
    assertThat(
            verdicts(
                Run.of(
                    "conformance",
                    "--json",
                    "--no-rulings",
                    "--must-reject-only",
                    "--skip",
                    "file")))
        .containsExactly("passes", "passes", "not run", "not run");
    assertThat(
            verdicts(
                conformance(
                    REFUSES_ALL,
                    "--json",
                    "--only",
                    "handle/alignment/32:encode,handle/size/1:decode")))
        .containsExactly("fails", "fails", "not run", "not run");
  }

  @Test
  void aWrongCodeFailsTheRunAndNoLevel() throws IOException {
    Run run = conformance(REFUSES_ALL, "--json", "--codes", "--only", "handle/device/ff");

    assertThat(run.exitCode()).isEqualTo(1);
    assertThat(verdicts(run).getFirst()).isEqualTo("incomplete");
  }

  @Test
  void aRuleForWritersCanBeLeftToWriters() {
    String only = "handle/sync/cpu/event,handle/device/ff";

    assertThat(Run.of("conformance", "--list", "--only", only, "--must-reject-only").out().lines())
        .containsExactly("handle/device/ff:decode", "handle/sync/cpu/event:encode");
  }

  @Test
  void showsARequestThatATesteeAnswers() throws IOException {
    Run shown = Run.of("conformance", "--show", "--only", "file/header/magic");

    assertThat(Run.withInput(shown.out().getBytes(UTF_8), "testee").json().get("code").asText())
        .isEqualTo("BAD_MAGIC");
  }
}
