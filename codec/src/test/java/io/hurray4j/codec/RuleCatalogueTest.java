package io.hurray4j.codec;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RuleCatalogueTest {
  private static final Pattern ROW = Pattern.compile("^\\| `([A-Z0-9_]+)` \\| (\\w+) \\| .+ \\|$");

  @Test
  void theTableInTheSpecListsExactlyTheEnum() throws IOException {
    List<String> documented =
        Files.readAllLines(Path.of(System.getProperty("project.root"), "spec", "rules.md")).stream()
            .map(ROW::matcher)
            .filter(Matcher::matches)
            .map(row -> row.group(1) + " " + row.group(2))
            .toList();
    assertThat(documented)
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(Rule.values()).map(rule -> rule + " " + rule.severity()).toList());
  }
}
