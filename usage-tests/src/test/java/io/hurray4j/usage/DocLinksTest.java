package io.hurray4j.usage;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DocLinksTest {
  private static final Pattern LOCAL_LINK = Pattern.compile("]\\(([^)#:]+)[)#]");

  @ParameterizedTest
  @ValueSource(strings = {".", "docs", "spec", "examples", "conformance-vectors"})
  void everyLinkLeadsToAFile(String name) throws IOException {
    Path folder = Jdk.ROOT.resolve(name);
    List<Path> targets = new ArrayList<>();
    try (DirectoryStream<Path> pages = Files.newDirectoryStream(folder, "*.md")) {
      for (Path page : pages) {
        LOCAL_LINK
            .matcher(Files.readString(page))
            .results()
            .forEach(link -> targets.add(folder.resolve(link.group(1))));
      }
    }
    assertThat(targets).isNotEmpty().allSatisfy(target -> assertThat(target).exists());
  }
}
