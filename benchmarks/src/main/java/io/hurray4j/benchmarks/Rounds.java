package io.hurray4j.benchmarks;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Times sides in turns, so that what disturbs the machine falls on all of them. */
final class Rounds {
  private static final Duration TURN = Duration.ofMillis(100);

  /** Something that can be repeated. */
  @FunctionalInterface
  interface Work {
    /** Returns the nanoseconds that each of {@code count} repeats took. */
    double time(int count) throws Exception;
  }

  /** Work, with the repeats that fill a turn. */
  static final class Side {
    private final Work work;
    private final int leastCount;
    private int count;

    Side(int leastCount, Work work) {
      this.work = work;
      this.leastCount = leastCount;
      this.count = leastCount;
    }

    private double turn(Duration length) throws Exception {
      long start = System.nanoTime();
      double nanos = work.time(count);
      long fitting = length.toNanos() * count / (System.nanoTime() - start);
      count = (int) Math.clamp(fitting, leastCount, Math.min(10L * count, Integer.MAX_VALUE));
      return nanos;
    }
  }

  private Rounds() {}

  /**
   * Returns each side's samples, from {@code leastRounds} or as many more as fit in {@code total}.
   */
  static List<List<Double>> take(List<Side> sides, int leastRounds, Duration total)
      throws Exception {
    Duration turn =
        Collections.min(List.of(TURN, total.dividedBy((long) leastRounds * sides.size())));
    List<List<Double>> samples =
        sides.stream().<List<Double>>map(ignored -> new ArrayList<>()).toList();
    long start = System.nanoTime();
    for (int round = 0;
        round < leastRounds || System.nanoTime() - start < total.toNanos();
        round++) {
      for (int i = 0; i < sides.size(); i++) {
        int next = round % 2 == 0 ? i : sides.size() - 1 - i; // No side always follows another.
        samples.get(next).add(sides.get(next).turn(turn));
      }
    }
    return samples;
  }

  /** Warms the sides up for a third of {@code full}, and then takes the samples that count. */
  static List<List<Double>> measure(List<Side> sides, Effort effort, Duration full)
      throws Exception {
    take(sides, effort.leastRounds / 2, effort.needed(full.dividedBy(3)));
    return take(sides, effort.leastRounds, effort.of(full));
  }
}
