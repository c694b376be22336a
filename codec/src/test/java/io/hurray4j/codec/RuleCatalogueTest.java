package io.hurray4j.codec;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RuleCatalogueTest {
  private static final Path SPEC = Path.of(System.getProperty("project.root"), "spec");
  private static final Pattern ROW = Pattern.compile("^\\| `([A-Z0-9_]+)` \\| (\\w+) \\| .+ \\|$");

  @Test
  void theTableInTheSpecListsExactlyTheEnum() throws IOException {
    List<String> documented =
        Files.readAllLines(SPEC.resolve("rules.md")).stream()
            .map(ROW::matcher)
            .filter(Matcher::matches)
            .map(row -> row.group(1) + " " + row.group(2))
            .toList();
    assertThat(documented)
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(Rule.values()).map(rule -> rule + " " + rule.severity()).toList());
  }

  @Test
  void everyErrorEnforcesARequirementOrIsOneOfOurOwn() throws IOException {
    Set<Rule> cited =
        Pattern.compile("`([A-Z][A-Z0-9_]+)`")
            .matcher(Files.readString(SPEC.resolve("requirements.md")))
            .results()
            .map(code -> Rule.valueOf(code.group(1)))
            .collect(Collectors.toSet());
    assertThat(
            Stream.of(Rule.values())
                .filter(rule -> rule.severity() == Severity.ERROR && !cited.contains(rule)))
        .containsExactlyInAnyOrder(
            Rule.LIMIT_EXCEEDED,
            Rule.NOT_HURRAY_DATA,
            Rule.HEX_MALFORMED,
            Rule.MESSAGE_LIMIT_TOO_SMALL,
            Rule.WOULD_COPY,
            Rule.TRANSFER_CANCELLED,
            Rule.CONNECTION_STALLED,
            Rule.SIDE_CHANNEL_NOT_FOUND,
            Rule.SEGMENT_UNKNOWN,
            Rule.SEGMENT_NOT_SEALED,
            Rule.LOCATOR_OUT_OF_BOUNDS,
            Rule.OPERATION_UNSUPPORTED,
            Rule.UNKNOWN_METHOD,
            Rule.METHOD_FAILED,
            Rule.DEADLINE_EXCEEDED,
            Rule.CONNECTION_CLOSING,
            Rule.INVALID_INPUT,
            Rule.NO_WORKER);
  }
}
