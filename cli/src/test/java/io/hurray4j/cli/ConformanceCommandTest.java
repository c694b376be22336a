package io.hurray4j.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hurray4j.childjvm.ChildJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPathFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.w3c.dom.Document;

class ConformanceCommandTest {
  private static final String REFUSES_ALL = "while read a; do echo '{\"valid\":false}'; done";

  @TempDir Path folder;

  /** Runs {@code script} on a valid handle and on the four invalid ones near it. */
  private static Run conformance(String script, Object... options) {
    Stream<Object> fixed =
        Stream.of(
            "--only",
            "handle/device/08:decode,handle/device/*f,handle/device/09",
            "--",
            "sh",
            "-c",
            script);
    return Run.of(
        Stream.of(Stream.of("conformance"), Stream.of(options), fixed)
            .flatMap(words -> words)
            .toArray());
  }

  @Test
  void passesOurselvesWithoutConversations() throws IOException {
    JsonNode result = Run.of("conformance", "--json", "--codes").json();

    assertThat(result.get("passed").asInt()).isGreaterThan(500);
    assertThat(result.get("failed").asInt() + result.get("skipped").asInt()).isZero();
    assertThat(result.get("failures")).isEmpty();
    assertThat(result.get("sections").fieldNames())
        .toIterable()
        .contains("file")
        .doesNotContain("conversation");
  }

  @Test
  void ourTesteePassesThroughPipes() throws IOException {
    List<String> words =
        new ArrayList<>(List.of("conformance", "--json", "--codes", "--timeout", "120", "--"));
    words.addAll(new ChildJvm().shortLived().builder(Main.class.getName(), "testee").command());
    JsonNode result = Run.of(words.toArray()).json();

    assertThat(result.get("passed").asLong())
        .isEqualTo(Run.of("conformance", "--list").out().lines().count());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      quoteCharacter = '`',
      textBlock =
          """
          wrongly accepted # 60   # yes '{"valid":true}'
          wrong value      # 60   # yes '{"valid":true,"byte_size":"1"}'
          wrongly refused  # 60   # yes '{"valid":false}'
          bad answer       # 60   # cat
          crashed          # 60   # kill -KILL $$
          crashed          # 60   # exit 0
          timed out        # 0.05 # sleep 600
          """)
  void reportsAFaultyTesteeAsSuch(String outcome, String timeout, String script)
      throws IOException {
    Run run = conformance(script, "--json", "--timeout", timeout);

    assertThat(run.exitCode()).isEqualTo(1);
    assertThat(run.lines().getFirst().findValuesAsText("outcome")).contains(outcome);
  }

  @Test
  void failsWhenNothingPassed() throws Exception {
    Path xml = folder.resolve("report.xml");
    Run run = conformance("yes '{\"unsupported\":true}'", "--junit", xml);

    run.assertFailed(1, "the testee passed nothing");
    assertThat(run.out()).containsPattern("total +0 +0 +5 +0");
    assertThat(query(xml, "//failure/@message")).isEqualTo("the testee passed nothing");
  }

  @Test
  void knownFailuresMustFailAndMustExist() throws IOException {
    Path known = folder.resolve("known.txt");
    Files.writeString(
        known, "\uFEFF# No OpenCL yet\r\n\r\n  handle/device/08  # both ways\r\nfile/\r\n");
    JsonNode result = conformance(REFUSES_ALL, "--json", "--known-failures", known).json();
    assertThat(result.toString())
        .startsWith("{\"passed\":4,\"failed\":0,\"skipped\":0,\"known\":1,");

    Files.writeString(known, "handle/device/0*\n");
    Run stale = conformance(REFUSES_ALL, "--known-failures", known);
    assertThat(stale.out())
        .contains("handle/device/09:decode  pass: it is listed as a known failure");
    assertThat(stale.exitCode()).isEqualTo(1);

    Files.writeString(known, "handle/devise\n");
    conformance(REFUSES_ALL, "--known-failures", known)
        .assertFailed(2, "'handle/devise' names no check");
  }

  @Test
  void aTesteesWordsStayText() throws Exception {
    Path xml = folder.resolve("report.xml");
    Run run =
        conformance(
            "yes '{\"valid\":false,\"message\":\"<&\\u001b[2J\\u0000\\ud800\"}'", "--junit", xml);

    assertThat(run.out())
        .contains("<&", "see buffer-protocol.md#device-tags")
        .doesNotContain("\033");
    assertThat(query(xml, "concat(//testsuite/@tests, '/', //testsuite/@failures)"))
        .isEqualTo("5/1");
    assertThat(query(xml, "//testcase[@name='handle/device/08:decode']/failure/@message"))
        .startsWith("wrongly refused")
        .contains("<&\uFFFD[2J");
  }

  private static String query(Path xml, String path) throws Exception {
    Document report = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(xml.toFile());
    return XPathFactory.newInstance().newXPath().evaluate(path, report);
  }

  @Test
  void codesAreCheckedOnlyOnRequest() {
    assertThat(conformance(REFUSES_ALL, "--skip", "handle/device/08").exitCode()).isZero();
    assertThat(conformance(REFUSES_ALL, "--skip", "handle/device/08", "--codes").out())
        .contains("wrong code: expected INVALID_DEVICE_TAG; got no code");
  }

  @Test
  void filtersMatchWholePartsOfAName() {
    assertThat(Run.of("conformance", "--list", "--only", "handle/length/1").out().lines())
        .containsExactly("handle/length/1:decode");
    assertThat(Run.of("conformance", "--list", "--only", "handle/length", "--no-rulings").out())
        .contains("handle/length/16:encode")
        .doesNotContain("handle/length/17");
  }

  @Test
  void refusesWhatCannotBeRun() {
    Run.of("conformance", "--only", "client").assertFailed(1, "need --client");
    Run.of("conformance", "--write-known-failures", folder.resolve("absent/x"))
        .assertFailed(2, "cannot write");
    Run.of("conformance", "--only", "handles").assertFailed(2, "'handles' names no check");
    Run.of("conformance", "--only", "conversation").assertFailed(1, "conversations need --server");
    Run.of("conformance", "--timeout", 0).assertFailed(2, "the timeout is 0");
    Run.of("conformance", "--server", "localhost").assertFailed(2, "unix:PATH");
    Run.of("conformance", "--", folder.resolve("absent")).assertFailed(2, "cannot start");
    Run.of("conformance", "--known-failures", folder.resolve("absent"))
        .assertFailed(2, "no such file");
    Run.of("conformance", "--junit", folder.resolve("absent/x")).assertFailed(2, "cannot write");
  }

  @Test
  void testeeUsesTheKeysOfDecodeAndSurvivesBadLines() throws IOException {
    String hex = "c0000000000000000010000001000200";
    String lines =
        """
        {"op":"decode","kind":"handle","hex":"zz"}
        nonsense
        {"op":"decode","kind":"poem","hex":""}
        {"op":"decode","kind":"handle","hex":"%s"}
        """
            .formatted(hex);
    Run run = Run.withInput(lines.getBytes(UTF_8), "testee");

    run.assertFailed(1, "not every line was a request");
    assertThat(run.lines().get(0).get("error").asText()).contains("\"hex\" must be");
    assertThat(run.lines().get(1).get("error").asText()).startsWith("not JSON");
    assertThat(run.lines().get(2).get("unsupported").asBoolean()).isTrue();
    assertThat(run.lines().get(3)).isEqualTo(Run.of("decode", "--json", hex).json());
  }
}
