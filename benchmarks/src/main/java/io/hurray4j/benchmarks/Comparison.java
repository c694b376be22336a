package io.hurray4j.benchmarks;

/**
 * Two things to time.
 *
 * @param target the least speedup, the baseline's time over ours, that meets the aim
 */
record Comparison(String name, double target, Method method) {
  /** Measures both sides in turns. */
  @FunctionalInterface
  interface Method {
    Samples measure(boolean quick) throws Exception;
  }
}
