package io.hurray4j.codec.internal.descriptor;

import static java.math.BigInteger.ONE;
import static java.math.BigInteger.ZERO;

import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.internal.bytes.Unsigned;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The range of elements that a dense layout addresses, relative to the element at index zero.
 *
 * @param before how many lie before it, which only negative strides cause
 * @param from how many lie from it on, with the padding that the layout demands
 */
record Extent(BigInteger before, BigInteger from) {
  private static final Extent NOTHING = new Extent(ZERO, ZERO);

  /** Returns the extent of a static shape in a dense layout whose fields passed their checks. */
  static Extent of(Layout layout, Shape shape) {
    long[] sizes = shape.toArray();
    if (shape.isEmpty()) {
      return NOTHING;
    } else if (layout instanceof Layout.Strided || layout instanceof Layout.Tiled) {
      return ofSteps(layout, sizes);
    } else if (layout instanceof Layout.Morton morton) {
      return new Extent(ZERO, mortonElements(morton.bits(), sizes));
    }
    return new Extent(ZERO, Unsigned.product(sizes));
  }

  /** Returns whether any level's strides span more, or less, than what they order. */
  static boolean hasLooseStrides(Layout layout, long[] sizes) {
    if (layout instanceof Layout.Tiled tiled) {
      long[] tile = tiled.tile().toArray();
      return hasLooseStrides(tiled.outer(), grid(sizes, tile))
          || hasLooseStrides(tiled.inner(), tile);
    }
    BigInteger count = Unsigned.product(sizes);
    if (!(layout instanceof Layout.Strided) || count.signum() == 0) {
      return false;
    }
    Extent extent = ofSteps(layout, sizes);
    return !extent.before.add(extent.from).equals(count);
  }

  private static long[] grid(long[] sizes, long[] tile) {
    long[] grid = new long[sizes.length];
    Arrays.setAll(grid, k -> Unsigned.divideUp(sizes[k], tile[k]));
    return grid;
  }

  // With unequal bits the interleaving skips positions, so the last index can pass 2^sum.
  private static BigInteger mortonElements(List<Long> bits, long[] sizes) {
    BigInteger last = ZERO;
    for (int k = 0; k < sizes.length; k++) {
      for (long rest = sizes[k] - 1; rest != 0; rest &= rest - 1) {
        last = last.setBit(Long.numberOfTrailingZeros(rest) * sizes.length + k);
      }
    }
    return Unsigned.powerOfTwo(bits.stream().mapToLong(Long::longValue).sum()).max(last.add(ONE));
  }

  /**
   * One level of an address. Along dimension {@code k} an index is divided by {@code unit[k]}; the
   * quotient moves by {@code step[k]} elements, and the remainder goes to the next level.
   */
  @SuppressWarnings("ArrayRecordComponent") // Private, and never compared.
  private record Level(long[] unit, BigInteger[] step) {}

  // An address is a sum with one term for each dimension, so each one's extremes are found alone.
  private static Extent ofSteps(Layout layout, long[] sizes) {
    List<Level> levels = new ArrayList<>();
    BigInteger padded = ZERO;
    long[] within = sizes;
    while (layout instanceof Layout.Tiled tiled) {
      long[] tile = tiled.tile().toArray();
      long[] grid = grid(within, tile);
      BigInteger tileElements = Unsigned.product(tile);
      if (levels.isEmpty()) {
        padded = tileElements.multiply(Unsigned.product(grid));
      }
      levels.add(new Level(tile, steps(tiled.outer(), grid, tileElements)));
      within = tile;
      layout = tiled.inner();
    }
    long[] ones = new long[sizes.length];
    Arrays.fill(ones, 1);
    levels.add(new Level(ones, steps(layout, within, ONE)));

    BigInteger before = ZERO;
    BigInteger last = ZERO;
    for (int k = 0; k < sizes.length; k++) {
      before = before.add(farthest(levels, k, sizes[k], ONE.negate()));
      last = last.add(farthest(levels, k, sizes[k], ONE));
    }
    return new Extent(before, last.add(ONE).max(padded.subtract(before)));
  }

  private static BigInteger[] steps(Layout order, long[] sizes, BigInteger unit) {
    BigInteger[] steps = new BigInteger[sizes.length];
    BigInteger step = unit;
    for (int i = 0; i < sizes.length; i++) {
      int k = order == Layout.Contiguous.ROW_MAJOR ? sizes.length - 1 - i : i;
      steps[k] =
          order instanceof Layout.Strided strided
              ? unit.multiply(BigInteger.valueOf(strided.strides().get(k)))
              : step;
      step = Unsigned.times(step, sizes[k]);
    }
    return steps;
  }

  /** Returns how far an index below {@code size} can move in {@code direction}, 1 or -1. */
  private static BigInteger farthest(List<Level> levels, int k, long size, BigInteger direction) {
    // whole[i] is the answer for one full unit of level i, which the levels below it divide.
    BigInteger[] whole = new BigInteger[levels.size()];
    whole[levels.size() - 1] = ZERO;
    for (int i = levels.size() - 2; i >= 0; i--) {
      whole[i] = farthest(levels, i + 1, k, levels.get(i).unit()[k], direction, whole);
    }
    return farthest(levels, 0, k, size, direction, whole);
  }

  private static BigInteger farthest(
      List<Level> levels, int i, int k, long size, BigInteger direction, BigInteger[] whole) {
    long unit = levels.get(i).unit()[k];
    BigInteger step = levels.get(i).step()[k].multiply(direction);
    long full = Long.divideUnsigned(size, unit);
    long rest = Long.remainderUnsigned(size, unit);
    BigInteger farthest =
        full == 0 ? ZERO : step.max(ZERO).multiply(Unsigned.big(full - 1)).add(whole[i]);
    if (rest != 0) {
      BigInteger inLast = farthest(levels, i + 1, k, rest, direction, whole);
      farthest = farthest.max(step.multiply(Unsigned.big(full)).add(inLast));
    }
    return farthest;
  }
}
