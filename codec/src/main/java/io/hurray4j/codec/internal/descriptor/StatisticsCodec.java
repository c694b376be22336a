package io.hurray4j.codec.internal.descriptor;

import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.Statistics;
import io.hurray4j.codec.internal.bytes.Cursor;
import io.hurray4j.codec.internal.bytes.Output;
import io.hurray4j.codec.internal.bytes.Unsigned;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * The 72-byte statistics section. A field whose mask bit is clear is unknown, whatever it holds.
 *
 * <pre>
 *  0 mask u32   4 reserved   8 nnz u64  16 sparsity  24 min  32 max  40 abs max
 * 48 mean      56 stddev    64 n u8     65 m u8      66 NaN  67 inf  68 reserved
 * </pre>
 */
final class StatisticsCodec {
  private static final int NNZ = 1;
  private static final int SPARSITY = 1 << 1;
  private static final int RANGE = 1 << 2;
  private static final int MOMENTS = 1 << 3;
  private static final int STRUCTURE = 1 << 4;
  private static final int NON_FINITE = 1 << 5;
  private static final int KNOWN = (1 << 6) - 1;

  // A writer may have worked the ratio out in single precision.
  private static final double SPARSITY_TOLERANCE = 1e-6;

  private StatisticsCodec() {}

  static void write(Output out, Statistics statistics) {
    out.u32(
        (statistics.nnz().isPresent() ? NNZ : 0)
            | (statistics.sparsity().isPresent() ? SPARSITY : 0)
            | (statistics.range().isPresent() ? RANGE : 0)
            | (statistics.moments().isPresent() ? MOMENTS : 0)
            | (statistics.structure().isPresent() ? STRUCTURE : 0)
            | (statistics.nonFinite().isPresent() ? NON_FINITE : 0));
    out.zeros(4).u64(statistics.nnz().orElse(0)).f64(statistics.sparsity().orElse(0));
    Statistics.Range range = statistics.range().orElse(new Statistics.Range(0, 0, 0));
    out.f64(range.min()).f64(range.max()).f64(range.absMax());
    Statistics.Moments moments = statistics.moments().orElse(new Statistics.Moments(0, 0));
    out.f64(moments.mean()).f64(moments.standardDeviation());
    Statistics.Structure structure = statistics.structure().orElse(new Statistics.Structure(0, 0));
    out.u8(structure.n()).u8(structure.m());
    Statistics.NonFinite nonFinite =
        statistics.nonFinite().orElse(new Statistics.NonFinite(false, false));
    out.bool(nonFinite.hasNan()).bool(nonFinite.hasInfinity()).zeros(4);
  }

  static Statistics read(Cursor in, Shape shape, @Nullable Layout layout) {
    int at = in.position();
    long mask = in.u32();
    in.checkFlags("computed_mask", mask, KNOWN, at);
    in.reserved(4);
    long nnz = in.u64();
    double sparsity = in.f64();
    Statistics.Range range = new Statistics.Range(in.f64(), in.f64(), in.f64());
    Statistics.Moments moments = new Statistics.Moments(in.f64(), in.f64());
    Statistics.Structure structure = new Statistics.Structure(in.u8(), in.u8());
    Optional<Statistics.NonFinite> nonFinite = Optional.empty();
    if ((mask & NON_FINITE) != 0) {
      nonFinite = Optional.of(new Statistics.NonFinite(in.bool("has_nan"), in.bool("has_inf")));
    } else {
      in.skip(2);
    }
    in.reserved(4);
    Statistics statistics =
        new Statistics(
            (mask & NNZ) != 0 ? OptionalLong.of(nnz) : OptionalLong.empty(),
            (mask & SPARSITY) != 0 ? OptionalDouble.of(sparsity) : OptionalDouble.empty(),
            (mask & RANGE) != 0 ? Optional.of(range) : Optional.empty(),
            (mask & MOMENTS) != 0 ? Optional.of(moments) : Optional.empty(),
            (mask & STRUCTURE) != 0 ? Optional.of(structure) : Optional.empty(),
            nonFinite);
    checkCounts(in, statistics, shape, layout, at);
    checkValues(in, statistics, at);
    return statistics;
  }

  private static void checkCounts(
      Cursor in, Statistics statistics, Shape shape, @Nullable Layout layout, int at) {
    OptionalLong nnz = statistics.nnz();
    if (layout instanceof Layout.Sparse sparse) {
      if (nnz.isPresent() && nnz.getAsLong() != sparse.nnz()) {
        String found = "the statistics' nnz is " + Unsigned.text(nnz.getAsLong());
        in.report(
            Rule.STATISTICS_NNZ_MISMATCH,
            at + 8,
            found + "; the layout's is " + Unsigned.text(sparse.nnz()));
      }
      nnz = OptionalLong.of(sparse.nnz());
    }
    if (statistics.sparsity().isEmpty()) {
      return;
    }
    double sparsity = statistics.sparsity().getAsDouble();
    String found = "sparsity_ratio is " + sparsity;
    if (!(sparsity >= 0 && sparsity <= 1)) {
      in.report(Rule.STATISTICS_INCONSISTENT, at + 16, found + "; it should be from 0 to 1");
    } else if (nnz.isPresent() && !shape.isDynamic() && !shape.isEmpty()) {
      double expected =
          1 - Unsigned.big(nnz.getAsLong()).doubleValue() / shape.elementCount().doubleValue();
      if (Math.abs(sparsity - expected) > SPARSITY_TOLERANCE) {
        in.report(Rule.STATISTICS_INCONSISTENT, at + 16, found + "; nnz gives " + expected);
      }
    }
  }

  private static void checkValues(Cursor in, Statistics statistics, int at) {
    Statistics.Range range = statistics.range().orElse(null);
    if (range != null && range.min() > range.max()) {
      in.report(
          Rule.STATISTICS_INCONSISTENT,
          at + 24,
          "value_min is " + range.min() + ", above value_max, " + range.max());
    } else if (range != null && range.absMax() < Math.max(-range.min(), range.max())) {
      in.report(
          Rule.STATISTICS_INCONSISTENT,
          at + 40,
          "value_abs_max is " + range.absMax() + ", within the range of the values");
    }
    Statistics.Moments moments = statistics.moments().orElse(null);
    if (moments != null && !(moments.standardDeviation() >= 0)) {
      in.report(
          Rule.STATISTICS_INVALID,
          at + 56,
          "value_stddev is " + moments.standardDeviation() + "; it must be 0 or more");
    }
    Statistics.Structure structure = statistics.structure().orElse(null);
    if (structure != null && structure.n() > structure.m()) {
      in.report(
          Rule.STATISTICS_INVALID,
          at + 64,
          "nm_n is " + structure.n() + "; it must be at most nm_m, " + structure.m());
    }
  }
}
