package io.hurray4j.codec.internal.bytes;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.Objects;

/** Little-endian loads and stores at any offset, whatever order a buffer is set to. */
public final class LittleEndian {
  private static final VarHandle ARRAY_LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, LITTLE_ENDIAN);
  private static final VarHandle ARRAY_INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, LITTLE_ENDIAN);
  private static final VarHandle BUFFER_LONG =
      MethodHandles.byteBufferViewVarHandle(long[].class, LITTLE_ENDIAN);

  private LittleEndian() {}

  public static long getLong(byte[] source, int offset) {
    return (long) ARRAY_LONG.get(source, offset);
  }

  public static long getLong(ByteBuffer source, int index) {
    return (long) BUFFER_LONG.get(source, index);
  }

  public static long getUnsignedInt(byte[] source, int offset) {
    return Integer.toUnsignedLong((int) ARRAY_INT.get(source, offset));
  }

  public static void putLong(byte[] target, int offset, long value) {
    ARRAY_LONG.set(target, offset, value);
  }

  public static void putLong(ByteBuffer target, int index, long value) {
    BUFFER_LONG.set(target, index, value);
  }

  public static void putInt(byte[] target, int offset, int value) {
    ARRAY_INT.set(target, offset, value);
  }

  /**
   * Returns the bytes from {@code offset} to {@code end}; an offset outside is the caller's bug.
   */
  public static int remaining(int offset, int end) {
    return end - Objects.checkFromToIndex(offset, end, end);
  }
}
