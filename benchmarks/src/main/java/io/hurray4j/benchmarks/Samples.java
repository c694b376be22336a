package io.hurray4j.benchmarks;

import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;

/** The times of both sides, in nanoseconds an operation. */
final class Samples {
  final List<Double> ours = new ArrayList<>();
  final List<Double> baseline = new ArrayList<>();

  /** The heap that our side allocates for one operation, where that was measured. */
  OptionalDouble allocatedBytes = OptionalDouble.empty();

  static double median(List<Double> samples) {
    List<Double> sorted = samples.stream().sorted().toList();
    return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
  }

  double speedup() {
    return median(baseline) / median(ours);
  }
}
