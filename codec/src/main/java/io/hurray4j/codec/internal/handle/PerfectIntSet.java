package io.hurray4j.codec.internal.handle;

import java.util.Arrays;

/**
 * A fixed set of ints with a slot for each, so that a lookup is one multiply, load and compare. The
 * hash is searched for when the set is made, so any values will do. It is a record because the JIT
 * treats the fields of a constant record as constants.
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and never shown outside the package.
record PerfectIntSet(int multiplier, int shift, int[] slots) {
  // The search starts where it is known to end at once for the tags of today's specification.
  private static final int FIRST_MULTIPLIER = 0x82E6_6B1D;
  private static final int NEXT_MULTIPLIER = 0x9E37_79B8;
  private static final int TRIES_FOR_EACH_SIZE = 64;

  /** Returns the set of one or more distinct {@code values}. */
  static PerfectIntSet of(int[] values) {
    for (int size = 4 * Integer.highestOneBit(values.length); ; size *= 2) {
      for (int i = 0; i < TRIES_FOR_EACH_SIZE; i++) {
        PerfectIntSet set =
            new PerfectIntSet(
                FIRST_MULTIPLIER + i * NEXT_MULTIPLIER,
                Integer.numberOfLeadingZeros(size) + 1,
                new int[size]);
        if (set.fill(values)) {
          return set;
        }
      }
    }
  }

  boolean contains(int value) {
    return slots[slot(value)] == value;
  }

  /** Returns whether each value found a slot of its own. */
  private boolean fill(int[] values) {
    Arrays.fill(slots, values[0]); // A member, so an unused slot matches no stranger.
    for (int value : values) {
      slots[slot(value)] = value;
    }
    for (int value : values) {
      if (!contains(value)) {
        return false;
      }
    }
    return true;
  }

  private int slot(int value) {
    return (value * multiplier) >>> shift;
  }
}
