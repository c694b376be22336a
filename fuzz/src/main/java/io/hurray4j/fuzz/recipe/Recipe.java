package io.hurray4j.fuzz.recipe;

import java.util.List;
import java.util.function.Function;

/** An input read as a series of choices. A zero, and the end of the input, choose the simplest. */
public final class Recipe {
  /** The first byte of an input that is a recipe. Any other input is wire bytes. */
  public static final byte MARK = (byte) 0xA5;

  private final byte[] input;
  private final int step;
  private int at;

  /** Reads choices from the first byte on. */
  public Recipe(byte[] input) {
    this(input, 0, 1);
  }

  private Recipe(byte[] input, int at, int step) {
    this.input = input;
    this.at = at;
    this.step = step;
  }

  /**
   * Returns the wire bytes that an input stands for: itself, or what {@code writer} makes of it.
   */
  public static byte[] expand(byte[] input, Function<Recipe, byte[]> writer) {
    return input.length > 0 && input[0] == MARK ? writer.apply(new Recipe(input, 1, 1)) : input;
  }

  /** Returns choices read from the last byte back, which stay put when the others change. */
  public Recipe fromEnd() {
    return new Recipe(input, input.length - 1, -1);
  }

  /** Returns the next {@code count} bytes as choices to be made later. */
  public Recipe take(int count) {
    byte[] taken = new byte[count];
    for (int i = 0; i < count; i++) {
      taken[i] = (byte) bytes(1);
    }
    return new Recipe(taken);
  }

  public boolean hasMore() {
    return at >= 0 && at < input.length;
  }

  public long bytes(int count) {
    long value = 0;
    for (int i = 0; i < count && hasMore(); i++, at += step) {
      value |= Byte.toUnsignedLong(input[at]) << (8 * i);
    }
    return value;
  }

  public int below(int bound) {
    return (int) (bytes(bound > 256 ? 2 : 1) % bound);
  }

  public boolean oneIn(int odds) {
    return below(odds) == odds - 1;
  }

  public long pick(long... choices) {
    return choices[below(choices.length)];
  }

  public <T> T pick(List<T> choices) {
    return choices.get(below(choices.size()));
  }

  /** Returns {@code usual}, or once in a while an {@link #edge} of it. */
  public long mostly(long usual) {
    return oneIn(32) ? edge(usual) : usual;
  }

  /** Returns a value next to {@code usual}, or one where ranges end and arithmetic wraps. */
  public long edge(long usual) {
    return switch (below(8)) {
      case 0 -> usual + 1;
      case 1 -> usual - 1;
      case 2 ->
          pick(
              0,
              -1,
              -2,
              0xEF,
              0xF0,
              0xFE,
              usual * 2,
              usual / 2,
              -usual,
              usual + 8,
              usual - 8,
              usual + 4096,
              usual - 4096);
      case 3 -> (1L << below(64)) + pick(0, -1, 1);
      case 4 -> usual + (1L << pick(63, 62, 61, 32, 31, 16));
      case 5 -> usual ^ (1L << below(64));
      case 6 -> bytes(1);
      default -> bytes(8);
    };
  }
}
