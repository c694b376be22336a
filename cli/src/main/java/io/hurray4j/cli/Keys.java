package io.hurray4j.cli;

/** The keys of tensors that have no name. */
final class Keys {
  private Keys() {}

  /**
   * Returns {@code base} with the tensor's position added, unless it is the first of an input that
   * has no other but its members.
   */
  static String ofUnnamed(String base, int position, boolean isLoneTensor) {
    return position == 0 && isLoneTensor ? base : base + "." + position;
  }
}
