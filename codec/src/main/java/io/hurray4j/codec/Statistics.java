package io.hurray4j.codec;

import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;

/**
 * Hints about a tensor's values; never rely on one for correctness. Each is absent if the writer
 * did not compute it.
 *
 * @param nnz the number of non-zero elements, unsigned
 * @param sparsity the fraction of elements that are zero
 */
public record Statistics(
    OptionalLong nnz,
    OptionalDouble sparsity,
    Optional<Range> range,
    Optional<Moments> moments,
    Optional<Structure> structure,
    Optional<NonFinite> nonFinite) {
  /** The least value, the greatest, and the greatest magnitude. */
  public record Range(double min, double max, double absMax) {}

  /** The mean and the population standard deviation. */
  public record Moments(double mean, double standardDeviation) {}

  /** Structured sparsity: at most {@code n} non-zero elements in every {@code m}. */
  public record Structure(int n, int m) {}

  /** Whether any element is NaN, and whether any is infinite. */
  public record NonFinite(boolean hasNan, boolean hasInfinity) {}
}
