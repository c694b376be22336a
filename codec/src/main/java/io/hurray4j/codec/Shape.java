package io.hurray4j.codec;

import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.codec.internal.descriptor.DescriptorHeader;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The size of each dimension, unsigned, outermost first. Immutable. */
public final class Shape {
  /** The size of a dimension that is not known when the descriptor is written. */
  public static final long DYNAMIC = -1L;

  /** The most dimensions that a tensor may have. */
  public static final int MAX_RANK = 64;

  private final long[] sizes;

  private Shape(long[] sizes) {
    this.sizes = sizes;
  }

  /**
   * Returns the shape with these sizes; with none, a scalar's.
   *
   * @throws FormatException if there are more than 64
   */
  public static Shape of(long... sizes) {
    if (sizes.length > MAX_RANK) {
      throw new FormatException(DescriptorHeader.rankTooLarge(sizes.length));
    }
    return new Shape(sizes.clone());
  }

  /** Returns the number of dimensions. */
  public int rank() {
    return sizes.length;
  }

  /** Returns the size along {@code axis}, unsigned, or {@link #DYNAMIC}. */
  public long size(int axis) {
    return sizes[axis];
  }

  /** Returns a copy of the sizes. */
  public long[] toArray() {
    return sizes.clone();
  }

  /** Returns whether any dimension is {@link #DYNAMIC}. */
  public boolean isDynamic() {
    return contains(DYNAMIC);
  }

  /** Returns whether any dimension is 0. */
  public boolean isEmpty() {
    return contains(0);
  }

  /**
   * Returns the product of the sizes, which need not fit in 64 bits.
   *
   * @throws IllegalStateException if the shape is dynamic
   */
  public BigInteger elementCount() {
    if (isDynamic()) {
      throw new IllegalStateException("shape " + this + " is dynamic, so it has no element count");
    }
    long count = 1;
    for (long size : sizes) {
      if ((count | size) >>> 31 != 0) { // The product might not fit.
        return Arrays.stream(sizes)
            .mapToObj(Unsigned::big)
            .reduce(BigInteger.ONE, BigInteger::multiply);
      }
      count *= size;
    }
    return BigInteger.valueOf(count);
  }

  private boolean contains(long wanted) {
    for (long size : sizes) {
      if (size == wanted) {
        return true;
      }
    }
    return false;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Shape that && Arrays.equals(sizes, that.sizes);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(sizes);
  }

  /** Returns the sizes as {@code [?, 3, 4]}, where {@code ?} is dynamic. */
  @Override
  public String toString() {
    return Arrays.stream(sizes)
        .mapToObj(size -> size == DYNAMIC ? "?" : Long.toUnsignedString(size))
        .collect(Collectors.joining(", ", "[", "]"));
  }
}
