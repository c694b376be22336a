package io.hurray4j.benchmarks;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The outcome of one comparison: a line of {@code --json}.
 *
 * @param speedup the median, over the rounds, of the baseline's time over ours
 * @param ratios how far the rounds agree on that
 * @param sides ours, the baseline, and in the sweep the others
 */
record Measurement(
    String name,
    double ours,
    double baseline,
    String unit,
    double speedup,
    Speedup ratios,
    @Nullable Double target,
    List<Timing> sides,
    String options,
    String machine) {
  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
          .defaultPropertyInclusion(JsonInclude.Value.construct(JsonInclude.Include.NON_NULL, null))
          .build();

  static Measurement of(Comparison comparison, List<Timing> sides, Settings settings)
      throws IOException {
    Speedup ratios = Speedup.of(sides.get(0), sides.get(1));
    return new Measurement(
        comparison.name(),
        sides.get(0).median(),
        sides.get(1).median(),
        "ns/op",
        ratios.median(),
        ratios,
        comparison.target(),
        sides,
        settings.toString(),
        Machine.describe());
  }

  static Measurement parse(String line) throws IOException {
    return JSON.readValue(line, Measurement.class);
  }

  String toJson() throws IOException {
    return JSON.writeValueAsString(this);
  }

  String verdict() {
    return target == null
        ? "none"
        : Units.number(target) + (speedup >= target ? ", met" : ", missed");
  }

  @Override
  public String toString() {
    return String.format(
            Locale.ROOT,
            "%-31s speedup %s, target %s: ours %s; baseline %s",
            name,
            ratios,
            verdict(),
            sides.get(0),
            sides.get(1))
        + sides.stream()
            .skip(2)
            .map(side -> "; " + side.label() + " " + side)
            .collect(Collectors.joining());
  }
}
