package io.hurray4j.fuzz.naive;

import static io.hurray4j.fuzz.naive.Numbers.big;
import static io.hurray4j.fuzz.naive.Numbers.product;
import static java.math.BigInteger.ONE;
import static java.math.BigInteger.ZERO;

import io.hurray4j.codec.Layout;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.LongStream;

/** Where a dense layout puts its elements, counted in elements from the one at index zero. */
public final class NaiveAddresses {
  private static final int MOST_WALKED = 256;

  private NaiveAddresses() {}

  /**
   * Returns an element that lies outside buffer 0, if there is one among all those of a small
   * tensor, or among the first and last of a large one.
   */
  public static Optional<String> strayElement(NaiveDescriptor tensor) {
    long[] shape = tensor.shape().toArray();
    if (!isDense(tensor.layout()) || tensor.isDynamic() || Numbers.has(shape, 0)) {
      return Optional.empty();
    }
    BigInteger count = product(shape);
    // The odd widths past 8 are stored at the specification's whole-byte size.
    long width = NaiveTypes.bits(tensor.type());
    BigInteger bits = big(width < 8 ? width : width / 8 * 8);
    int walked = count.min(big(MOST_WALKED / Math.max(1, shape.length))).intValue();
    for (int i = 0; i < walked; i++) {
      long[] index = index(i % 2 == 0 ? big(i / 2) : count.subtract(big(i / 2 + 1)), shape);
      BigInteger start =
          address(tensor.layout(), shape, index)
              .multiply(bits)
              .add(product(tensor.byteOffset(), 8));
      if (start.signum() < 0 || start.add(bits).compareTo(product(tensor.bufferSize(0), 8)) > 0) {
        return Optional.of(Arrays.toString(index) + " is at bit " + start);
      }
    }
    return Optional.empty();
  }

  static boolean isDense(Layout layout) {
    return !(layout instanceof Layout.Sparse
        || layout instanceof Layout.BlockPaged
        || layout instanceof Layout.Composite
        || layout instanceof Layout.Private);
  }

  /** Returns the highest address for a direction of 1, and minus the lowest for -1. */
  static BigInteger reach(Layout layout, long[] shape, int direction) {
    if (layout instanceof Layout.Strided || layout instanceof Layout.Tiled) {
      BigInteger sum = ZERO;
      for (int k = 0; k < shape.length; k++) {
        sum = sum.add(reachAlong(layout, shape, k, shape[k], direction));
      }
      return sum;
    }
    return direction < 0
        ? ZERO
        : address(layout, shape, LongStream.of(shape).map(n -> n - 1).toArray());
  }

  /** Returns the elements that the layout's own size formula gives. */
  static BigInteger padded(Layout layout, long[] shape) {
    return switch (layout) {
      case Layout.Tiled tiled ->
          product(grid(shape, tiled)).multiply(product(tiled.tile().toArray()));
      // No buffer holds 2^100 elements, so more need not be told apart.
      case Layout.Morton morton ->
          ONE.shiftLeft((int) Math.min(100, morton.bits().stream().mapToLong(n -> n).sum()));
      default -> ZERO;
    };
  }

  // The extreme is in the last tile, which may be cut short, or in the first or last whole one.
  private static BigInteger reachAlong(
      Layout layout, long[] shape, int k, long size, int direction) {
    if (!(layout instanceof Layout.Tiled tiled)) {
      return stride(layout, shape, k)
          .multiply(big(size - 1))
          .multiply(BigInteger.valueOf(direction))
          .max(ZERO);
    }
    long[] tile = tiled.tile().toArray();
    BigInteger step =
        stride(tiled.outer(), grid(shape, tiled), k)
            .multiply(product(tile))
            .multiply(BigInteger.valueOf(direction));
    long last = Long.divideUnsigned(size - 1, tile[k]);
    BigInteger inLast =
        step.multiply(big(last))
            .add(reachAlong(tiled.inner(), tile, k, size - last * tile[k], direction));
    if (last == 0) {
      return inLast;
    }
    BigInteger inWhole = reachAlong(tiled.inner(), tile, k, tile[k], direction);
    return inLast.max(inWhole).max(step.multiply(big(last - 1)).add(inWhole));
  }

  private static BigInteger address(Layout layout, long[] shape, long[] index) {
    if (layout instanceof Layout.Tiled tiled) {
      long[] tile = tiled.tile().toArray();
      long[] which = new long[index.length];
      long[] within = new long[index.length];
      Arrays.setAll(which, k -> Long.divideUnsigned(index[k], tile[k]));
      Arrays.setAll(within, k -> Long.remainderUnsigned(index[k], tile[k]));
      return address(tiled.outer(), grid(shape, tiled), which)
          .multiply(product(tile))
          .add(address(tiled.inner(), tile, within));
    }
    BigInteger address = ZERO;
    for (int k = 0; k < shape.length; k++) {
      if (layout instanceof Layout.Morton) {
        for (int bit = 0; bit < big(index[k]).bitLength(); bit++) {
          address = address.add(big(index[k] >>> bit & 1).shiftLeft(bit * shape.length + k));
        }
      } else if (index[k] != 0) {
        address = address.add(stride(layout, shape, k).multiply(big(index[k])));
      }
    }
    return address;
  }

  // A Hilbert curve visits the same cells as row-major order does.
  private static BigInteger stride(Layout layout, long[] shape, int k) {
    if (layout instanceof Layout.Strided strided) {
      return BigInteger.valueOf(strided.strides().get(k));
    }
    return layout.equals(Layout.COLUMN_MAJOR)
        ? product(Arrays.copyOf(shape, k))
        : product(Arrays.copyOfRange(shape, k + 1, shape.length));
  }

  private static long[] grid(long[] shape, Layout.Tiled tiled) {
    long[] grid = new long[shape.length];
    Arrays.setAll(grid, k -> Long.divideUnsigned(shape[k] - 1, tiled.tile().size(k)) + 1);
    return grid;
  }

  private static long[] index(BigInteger number, long[] shape) {
    long[] index = new long[shape.length];
    for (int k = 0; k < shape.length; k++) {
      index[k] = number.mod(big(shape[k])).longValue();
      number = number.divide(big(shape[k]));
    }
    return index;
  }
}
