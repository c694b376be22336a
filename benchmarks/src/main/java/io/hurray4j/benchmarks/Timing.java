package io.hurray4j.benchmarks;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One side's samples, in nanoseconds an operation.
 *
 * @param turns the samples, in the order of their rounds
 * @param chunkBytes the chunk size that suited it best, if it had to choose one
 * @param allocatedBytes the heap that one operation takes, where that was measured
 */
record Timing(
    String label,
    double median,
    double least,
    double lowerQuartile,
    double upperQuartile,
    double most,
    List<Double> turns,
    @Nullable Integer chunkBytes,
    @Nullable Double allocatedBytes) {
  static Timing of(String label, List<Double> samples) {
    return new Timing(
        label,
        median(samples),
        quantile(samples, 0),
        quantile(samples, 0.25),
        quantile(samples, 0.75),
        quantile(samples, 1),
        List.copyOf(samples),
        null,
        null);
  }

  static double median(List<Double> samples) {
    return quantile(samples, 0.5);
  }

  static double quantile(List<Double> samples, double share) {
    List<Double> sorted = samples.stream().sorted().toList();
    double place = share * (sorted.size() - 1);
    double below = sorted.get((int) place);
    return below + (sorted.get((int) Math.ceil(place)) - below) * (place % 1);
  }

  Timing withChunkBytes(int bytes) {
    return new Timing(
        label, median, least, lowerQuartile, upperQuartile, most, turns, bytes, allocatedBytes);
  }

  Timing withAllocatedBytes(double bytes) {
    return new Timing(
        label, median, least, lowerQuartile, upperQuartile, most, turns, chunkBytes, bytes);
  }

  /** Returns the median and the middle half of the samples, for people. */
  @Override
  public String toString() {
    return Units.time(median)
        + " ("
        + Units.time(lowerQuartile)
        + " to "
        + Units.time(upperQuartile)
        + ")"
        + (chunkBytes == null ? "" : " in chunks of " + Units.size(chunkBytes))
        + (allocatedBytes == null ? "" : ", " + Math.round(allocatedBytes) + " B of heap");
  }
}
