package io.hurray4j.runtime.internal.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** C's arrays and strings. The JDK's own methods for them changed their names after JDK 21. */
public final class CValues {
  private CValues() {}

  public static MemorySegment bytes(Arena arena, byte[] values) {
    return copy(arena, MemorySegment.ofArray(values), Byte.BYTES);
  }

  public static MemorySegment ints(Arena arena, int... values) {
    return copy(arena, MemorySegment.ofArray(values), Integer.BYTES);
  }

  public static MemorySegment longs(Arena arena, long... values) {
    return copy(arena, MemorySegment.ofArray(values), Long.BYTES);
  }

  /** Returns {@code text} in UTF-8, followed by a zero byte. */
  public static MemorySegment string(Arena arena, String text) {
    byte[] encoded = text.getBytes(UTF_8);
    return bytes(arena, Arrays.copyOf(encoded, encoded.length + 1));
  }

  /** Returns the UTF-8 text before the first zero byte. */
  public static String readString(MemorySegment text) {
    long length = 0;
    while (text.get(JAVA_BYTE, length) != 0) {
      length++;
    }
    return new String(text.asSlice(0, length).toArray(JAVA_BYTE), UTF_8);
  }

  private static MemorySegment copy(Arena arena, MemorySegment values, int alignment) {
    return arena.allocate(values.byteSize(), alignment).copyFrom(values);
  }
}
