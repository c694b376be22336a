package io.hurray4j.benchmarks;

import java.util.List;
import java.util.stream.IntStream;

/**
 * The baseline's time over ours, taken within each round. The two turns of a round lie close
 * together, so what changes the machine's speed for longer cancels out.
 *
 * @param unsteady whether the rounds disagree, so that the median says little
 */
record Speedup(double median, double lowerQuartile, double upperQuartile, boolean unsteady) {
  /** How far apart the quartiles of the ratios may be. */
  private static final double STEADY = 1.5;

  static Speedup of(Timing ours, Timing baseline) {
    List<Double> ratios =
        IntStream.range(0, ours.turns().size())
            .mapToObj(round -> baseline.turns().get(round) / ours.turns().get(round))
            .toList();
    double lower = Timing.quantile(ratios, 0.25);
    double upper = Timing.quantile(ratios, 0.75);
    return new Speedup(Timing.median(ratios), lower, upper, upper > STEADY * lower);
  }

  @Override
  public String toString() {
    return Units.number(median)
        + " ("
        + Units.number(lowerQuartile)
        + " to "
        + Units.number(upperQuartile)
        + (unsteady ? ", unsteady)" : ")");
  }
}
