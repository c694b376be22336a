package io.hurray4j.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class PageTest {
  private static final Settings SETTINGS =
      new Settings(Effort.FULL, Placement.APART, "reno", List.of(), Checkout.current());

  @TempDir Path docs;
  private Path page;
  private final List<String> lines = new ArrayList<>();

  @BeforeEach
  void copyThePageAndMakeResults() throws IOException {
    page =
        Files.copy(
            Path.of(System.getProperty("project.root"), "docs", Page.NAME),
            docs.resolve(Page.NAME));
    for (Comparison comparison : Comparisons.ALL) {
      lines.add(line(comparison, 9000));
    }
  }

  @Test
  void publishesTheLaterOfTwoLines() throws IOException {
    publish();
    lines.add(line(named("handle-check-vs-loads"), 300));
    publish();
    assertThat(Files.readString(page))
        .containsOnlyOnce("| Name | Ours | Baseline | Speedup | Target |")
        .contains(
            "| `handle-check-vs-loads` | 2 µs (1.5 µs to 3 µs) | 300 ns (300 ns to 300 ns) | 0.15"
                + " (0.112 to 0.225, unsteady) | 0.22, missed |")
        .contains(
            "| 4.5 (3.38 to 6.75, unsteady) | 1.5, met |",
            "| 64 MiB | 2 µs | 9 µs |",
            "## Running it");
    assertThat(docs.resolve(Page.PLOT)).content().contains(">a &lt; b<").doesNotContain("NaN");
  }

  @Test
  void givesTheLinesOfAnotherJdkATableOfTheirOwn() throws IOException {
    lines.add(line(named("call-vs-grpc-small"), 300).replace(" JDK ", " JDK other "));
    publish();
    assertThat(Files.readString(page))
        .containsSubsequence(
            "| `call-vs-grpc-small` | 2 µs (1.5 µs to 3 µs) | 9 µs",
            " JDK other ",
            "| `call-vs-grpc-small` | 2 µs (1.5 µs to 3 µs) | 300 ns",
            Page.END);
  }

  @Test
  void changesNothingIfAComparisonIsMissing() throws IOException {
    String before = Files.readString(page);
    lines.removeFirst();
    assertThatThrownBy(this::publish).hasMessage("it lacks call-vs-grpc-small");
    assertThat(Files.readString(page)).isEqualTo(before);
  }

  private static Comparison named(String name) {
    return Comparisons.ALL.stream().filter(each -> each.name().equals(name)).findAny().get();
  }

  private void publish() throws IOException {
    Page.publish(Files.write(docs.resolve("results.json"), lines), docs);
  }

  private static String line(Comparison comparison, double baseline) throws IOException {
    List<Timing> sides =
        List.of(
            Timing.of("a < b", List.of(4000.0, 1000.0, 2000.0)),
            Timing.of("peer", List.of(baseline, baseline, baseline)));
    return Measurement.of(comparison, sides, SETTINGS).toJson();
  }
}
