package io.hurray4j.cli.files;

/** Makes keys for tensors whose format has no names. */
public final class Keys {
  private Keys() {}

  /**
   * Returns {@code base} with the tensor's position added, unless it is the first of an input that
   * has no other but its members.
   */
  public static String ofUnnamed(String base, int position, boolean isLoneTensor) {
    return position == 0 && isLoneTensor ? base : base + "." + position;
  }
}
