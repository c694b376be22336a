package io.hurray4j.codec.internal.bytes;

import java.math.BigInteger;

/** Arithmetic on unsigned 64-bit wire values that cannot overflow. */
public final class Unsigned {
  private static final BigInteger TWO_TO_64 = BigInteger.ONE.shiftLeft(Long.SIZE);

  // Far more elements than any buffer holds. Stopping here keeps hostile exponents cheap.
  private static final int HUGE_BITS = 128;
  private static final BigInteger HUGE = BigInteger.ONE.shiftLeft(HUGE_BITS);

  private Unsigned() {}

  public static BigInteger big(long unsigned) {
    return unsigned >= 0
        ? BigInteger.valueOf(unsigned)
        : BigInteger.valueOf(unsigned).add(TWO_TO_64);
  }

  public static boolean less(long a, long b) {
    return Long.compareUnsigned(a, b) < 0;
  }

  /** Returns whether {@code length} from {@code offset} stays within {@code size}. */
  public static boolean fits(long offset, long length, long size) {
    return !less(size, offset) && !less(size - offset, length);
  }

  /** Rounds an offset, a size or an address up to a multiple of a power of two. */
  public static long alignUp(long offset, long alignment) {
    return (offset + alignment - 1) & -alignment;
  }

  /** Returns {@code a / b}, rounded up. */
  public static long divideUp(long a, long b) {
    return a == 0 ? 0 : Long.divideUnsigned(a - 1, b) + 1;
  }

  /** Returns {@code a * b}, or some number past any buffer's element count if that is smaller. */
  public static BigInteger times(BigInteger a, long b) {
    return a.multiply(big(b)).min(HUGE);
  }

  /** Returns 2 to the power of {@code exponent}, capped as {@link #times} is. */
  public static BigInteger powerOfTwo(long exponent) {
    return less(exponent, HUGE_BITS) ? BigInteger.ONE.shiftLeft((int) exponent) : HUGE;
  }

  /** Returns the product of a shape's sizes, capped as {@link #times} is. */
  public static BigInteger product(long[] sizes) {
    BigInteger product = BigInteger.ONE;
    for (long size : sizes) {
      product = times(product, size);
    }
    return product;
  }

  /** Scatters the bits of {@code value}, one to one: the finalizer of SplitMix64. */
  public static long mix(long value) {
    long mixed = (value ^ (value >>> 30)) * 0xBF58_476D_1CE4_E5B9L;
    mixed = (mixed ^ (mixed >>> 27)) * 0x94D0_49BB_1331_11EBL;
    return mixed ^ (mixed >>> 31);
  }

  public static String text(long unsigned) {
    return Long.toUnsignedString(unsigned);
  }

  public static String text(BigInteger size) {
    return size.bitLength() > Long.SIZE ? "2^64 or more" : size.toString();
  }
}
