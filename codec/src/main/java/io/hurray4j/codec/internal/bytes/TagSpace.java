package io.hurray4j.codec.internal.bytes;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.Finding;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Rule;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.IntFunction;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** Maps each value of a tag byte to its meaning, or to the rule that it breaks. */
public final class TagSpace<T> {
  private static final int FIRST_PRIVATE = 0xF0;
  private static final int LAST_PRIVATE = 0xFE;
  private static final int INVALID = 0xFF;

  private final @Nullable Object[] values = new Object[256];
  private final String field;
  private final Rule reserved;
  private final Rule invalid;
  private final String allowed;

  /**
   * A tag space of these values.
   *
   * @param field the field's name in messages
   * @param allowed the assigned bytes, as messages list them
   */
  public TagSpace(
      String field,
      Rule reserved,
      Rule invalid,
      String allowed,
      List<? extends T> values,
      ToIntFunction<T> toByte) {
    this.field = field;
    this.reserved = reserved;
    this.invalid = invalid;
    this.allowed = allowed;
    for (T value : values) {
      this.values[toByte.applyAsInt(value)] = value;
    }
  }

  /** Returns a tag space whose values are the names of its tags, the private ones aside. */
  public static TagSpace<String> ofNames(
      String field, Rule reserved, Rule invalid, String allowed, Map<String, Integer> tags) {
    return new TagSpace<>(
        field,
        reserved,
        invalid,
        allowed,
        List.copyOf(tags.keySet()),
        name -> requireNonNull(tags.get(name)));
  }

  /** Returns {@code named}, followed by one value for each private byte. */
  public static <T> List<T> withPrivateRange(T[] named, IntFunction<T> privateValue) {
    List<T> all = new ArrayList<>(List.of(named));
    for (int tag = FIRST_PRIVATE; tag <= LAST_PRIVATE; tag++) {
      all.add(privateValue.apply(tag));
    }
    return all;
  }

  public static boolean isPrivate(int tag) {
    return tag >= FIRST_PRIVATE && tag <= LAST_PRIVATE;
  }

  public static void requirePrivate(int tag) {
    if (!isPrivate(tag)) {
      throw new IllegalArgumentException(
          "tag is " + Text.hex(tag) + "; the private range is 0xF0 to 0xFE");
    }
  }

  public static String privateName(int tag) {
    return "private(" + Text.hex(tag) + ")";
  }

  /** Returns the value of an unsigned byte, or null if it has none. */
  @SuppressWarnings("unchecked") // The constructor stores nothing but T.
  public @Nullable T find(int tag) {
    return (T) values[tag];
  }

  /** Returns the value of a signed or unsigned byte. */
  public T require(int tag) {
    if (tag < Byte.MIN_VALUE || tag > INVALID) {
      throw new IllegalArgumentException(field + " is " + tag + ", which is not a byte");
    }
    T value = find(tag & 0xFF);
    if (value == null) {
      throw new FormatException(finding(tag & 0xFF, 0));
    }
    return value;
  }

  /** Returns the name of an assigned or private tag. */
  public String name(int tag) {
    return isPrivate(tag) ? privateName(tag) : require(tag).toString();
  }

  /**
   * Returns whether a tag is assigned or private, and tells the sink of any but an assigned one.
   */
  public boolean check(int tag, long offset, FindingSink sink) {
    if (isPrivate(tag)) {
      sink.onPrivateTag(field + " " + privateName(tag), offset);
    } else if (values[tag] == null) {
      sink.report(finding(tag, offset));
      return false;
    }
    return true;
  }

  /** Returns the rule that an unsigned byte breaks, or null if it has a value. */
  public @Nullable Rule fault(int tag) {
    return values[tag] != null ? null : unassigned(tag);
  }

  /** Describes an unsigned byte that has no value. */
  public Finding finding(int tag, long offset) {
    Rule rule = unassigned(tag);
    String verdict = rule == invalid ? " is never valid" : " is reserved";
    String message = field + " " + Text.hex(tag) + verdict + "; allowed are " + allowed;
    return new Finding(rule, offset, message, OptionalInt.of(tag));
  }

  // Where 0x00 is not assigned, the specification calls it invalid, like 0xFF.
  private Rule unassigned(int tag) {
    return tag == 0 || tag == INVALID ? invalid : reserved;
  }
}
