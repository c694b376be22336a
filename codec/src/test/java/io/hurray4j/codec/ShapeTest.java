package io.hurray4j.codec;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigInteger;
import org.junit.jupiter.api.Test;

class ShapeTest {
  @Test
  void countsElementsOnBothSidesOfSixtyFourBits() {
    long[] sizes = {
      0, 1, 3, (1L << 31) - 1, 1L << 31, 1L << 32, Long.MAX_VALUE, Long.MIN_VALUE, -2
    };
    assertThat(Shape.of().elementCount()).isOne();
    for (long a : sizes) {
      for (long b : sizes) {
        for (long c : sizes) {
          assertThat(Shape.of(a, b, c).elementCount())
              .isEqualTo(unsigned(a).multiply(unsigned(b)).multiply(unsigned(c)));
        }
      }
    }
  }

  private static BigInteger unsigned(long size) {
    return new BigInteger(Long.toUnsignedString(size));
  }
}
