package io.hurray4j.benchmarks;

import com.fasterxml.jackson.core.JsonProcessingException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes the figures of a run into the performance page, and draws its plot. */
final class Page {
  static final String NAME = "performance.md";
  static final String PLOT = "performance.svg";
  static final String BEGIN =
      "<!-- From here to the next comment, benchmarks/run writes this page. -->\n";
  static final String END = "<!-- End of the figures. -->\n";

  private Page() {}

  /**
   * Changes nothing unless {@code results} has every comparison with the options and the machine of
   * its first line. Lines from elsewhere, such as another JDK, get a table of their own. Of two
   * lines with one name and one source, the later counts.
   */
  static void publish(Path results, Path docs) throws IOException {
    SequencedMap<String, Map<String, Measurement>> sources = read(results);
    if (sources.isEmpty()) {
      throw new IOException("it is empty");
    }
    Map.Entry<String, Map<String, Measurement>> main = sources.pollFirstEntry();
    Map<String, Measurement> all = main.getValue();
    List<String> names = Comparisons.ALL.stream().map(Comparison::name).toList();
    List<String> missing = names.stream().filter(name -> !all.containsKey(name)).toList();
    if (!missing.isEmpty()) {
      throw new IOException("it lacks " + String.join(" ", missing));
    }
    List<Measurement> rows =
        new ArrayList<>(names.stream().map(name -> Objects.requireNonNull(all.get(name))).toList());
    SortedMap<Integer, List<Timing>> sweep = new TreeMap<>();
    for (int size : Comparisons.SIZES) {
      Measurement row = Objects.requireNonNull(all.get(Comparisons.sweepName(size)));
      if (row.target() == null) {
        rows.remove(row);
      }
      sweep.put(size, row.sides());
    }
    String page = Files.readString(docs.resolve(NAME));
    int begin = page.indexOf(BEGIN);
    int end = page.indexOf(END);
    if (begin < 0 || end < begin) {
      throw new IOException(NAME + " lacks the two comments between which the figures go");
    }
    String figures =
        String.join(
            "\n",
            "",
            main.getKey(),
            table(rows),
            "![The time of one round trip against the size of the tensor](" + PLOT + ")\n",
            table(sweep),
            "");
    for (Map.Entry<String, Map<String, Measurement>> other : sources.entrySet()) {
      figures +=
          String.join("\n", other.getKey(), table(List.copyOf(other.getValue().values())), "");
    }
    Files.writeString(docs.resolve(PLOT), Plot.draw(sweep));
    Files.writeString(
        docs.resolve(NAME), page.substring(0, begin) + BEGIN + figures + page.substring(end));
  }

  /** Returns the lines by the sentence that says where they are from, and then by name. */
  private static SequencedMap<String, Map<String, Measurement>> read(Path results)
      throws IOException {
    SequencedMap<String, Map<String, Measurement>> all = new LinkedHashMap<>();
    List<String> lines = Files.readAllLines(results);
    for (int i = 0; i < lines.size(); i++) {
      try {
        if (!lines.get(i).isBlank()) {
          Measurement line = Measurement.parse(lines.get(i));
          String source =
              "From `benchmarks/run --json " + line.options() + "`\non " + line.machine() + ".\n";
          all.computeIfAbsent(source, ignored -> new LinkedHashMap<>()).put(line.name(), line);
        }
      } catch (JsonProcessingException e) {
        throw new IOException(
            "line " + (i + 1) + " is not from --json: " + e.getOriginalMessage(), e);
      }
    }
    return all;
  }

  private static String table(List<Measurement> rows) {
    return header(List.of("Name", "Ours", "Baseline", "Speedup", "Target"))
        + rows.stream()
            .map(
                row ->
                    row(
                        List.of(
                            "`" + row.name() + "`",
                            row.sides().get(0).toString(),
                            row.sides().get(1).toString(),
                            row.ratios().toString(),
                            row.verdict())))
            .collect(Collectors.joining());
  }

  private static String table(SortedMap<Integer, List<Timing>> sweep) {
    StringBuilder table =
        new StringBuilder(header(cells("Size", sweep.firstEntry().getValue(), Timing::label)));
    sweep.forEach(
        (size, sides) ->
            table.append(row(cells(Units.size(size), sides, side -> Units.time(side.median())))));
    return table.toString();
  }

  private static List<String> cells(
      String first, List<Timing> sides, Function<Timing, String> cell) {
    return Stream.concat(Stream.of(first), sides.stream().map(cell)).toList();
  }

  private static String header(List<String> titles) {
    return row(titles) + "|---".repeat(titles.size()) + "|\n";
  }

  private static String row(List<String> cells) {
    return "| " + String.join(" | ", cells) + " |\n";
  }
}
