package io.hurray4j.benchmarks;

import java.time.Duration;

/** How long to measure. */
enum Effort {
  /** Enough to show that everything runs and passes its checks. The times mean nothing. */
  SMOKE(1, 1, 2, 0.01),
  QUICK(2, 3, 5, 0.25),
  FULL(5, 4, 9, 1);

  /** The fresh JVMs for each side of a JMH comparison. */
  final int forks;

  /** The samples that JMH takes in each. */
  final int iterations;

  /** The fewest turns that each side of any other comparison gets. */
  final int leastRounds;

  private final double share;

  Effort(int forks, int iterations, int leastRounds, double share) {
    this.forks = forks;
    this.iterations = iterations;
    this.leastRounds = leastRounds;
    this.share = share;
  }

  /** Returns this effort's part of what a full run spends. */
  Duration of(Duration full) {
    return Duration.ofNanos((long) (full.toNanos() * share));
  }

  /** The same for what a quick run must not cut short, such as warming up. */
  Duration needed(Duration full) {
    return this == SMOKE ? of(full) : full;
  }
}
