package io.hurray4j.benchmarks;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.hurray4j.codec.ElementType;
import java.nio.ByteBuffer;

/** A tensor's bits in a Java array, and the loops that a user would write to convert them. */
final class PlainLoops {
  private final ElementType.Named type;
  private final int length;
  private final byte[] bytes;
  private final short[] shorts;
  private final int[] ints;
  private final long[] longs;
  private final float[] table;

  /** Loops over these little-endian bytes. An 8-bit float is looked up in {@code table}. */
  PlainLoops(ElementType.Named type, int length, byte[] bytes, float[] table) {
    this.type = type;
    this.length = length;
    this.bytes = bytes;
    this.table = table;
    ByteBuffer buffer = ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN);
    this.shorts = new short[type.bitWidth() == Short.SIZE ? length : 0];
    buffer.asShortBuffer().get(shorts);
    this.ints = new int[type.bitWidth() == Integer.SIZE ? length : 0];
    buffer.asIntBuffer().get(ints);
    this.longs = new long[type.bitWidth() == Long.SIZE ? length : 0];
    buffer.asLongBuffer().get(longs);
  }

  boolean[] toBooleans() {
    boolean[] out = new boolean[length];
    for (int i = 0; i < out.length; i++) {
      out[i] = ((bytes[i >> 3] >> (i & 7)) & 1) != 0;
    }
    return out;
  }

  byte[] toBytes() {
    byte[] out = new byte[length];
    switch (type) {
      case INT2 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = (byte) (bytes[i >> 2] << (30 - 2 * (i & 3)) >> 30);
        }
      }
      case UINT2 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = (byte) ((bytes[i >> 2] >> (2 * (i & 3))) & 3);
        }
      }
      case INT4 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = (byte) (bytes[i >> 1] << (28 - 4 * (i & 1)) >> 28);
        }
      }
      case UINT4 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = (byte) ((bytes[i >> 1] >> (4 * (i & 1))) & 15);
        }
      }
      case INT8 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = bytes[i];
        }
      }
      default -> throw new IllegalArgumentException(type.toString());
    }
    return out;
  }

  char[] toChars() {
    char[] out = new char[length];
    switch (type) {
      case UINT8 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = (char) (bytes[i] & 0xFF);
        }
      }
      case UINT16 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = (char) (shorts[i] & 0xFFFF);
        }
      }
      default -> throw new IllegalArgumentException(type.toString());
    }
    return out;
  }

  short[] toShorts() {
    short[] out = new short[length];
    switch (type) {
      case INT8 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = bytes[i];
        }
      }
      case UINT8 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = (short) (bytes[i] & 0xFF);
        }
      }
      case INT16 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = shorts[i];
        }
      }
      default -> throw new IllegalArgumentException(type.toString());
    }
    return out;
  }

  int[] toInts() {
    int[] out = new int[length];
    switch (type) {
      case INT8 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = bytes[i];
        }
      }
      case UINT8 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = bytes[i] & 0xFF;
        }
      }
      case INT16 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = shorts[i];
        }
      }
      case UINT16 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = shorts[i] & 0xFFFF;
        }
      }
      case INT32 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = ints[i];
        }
      }
      default -> throw new IllegalArgumentException(type.toString());
    }
    return out;
  }

  long[] toLongs() {
    long[] out = new long[length];
    switch (type) {
      case INT8 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = bytes[i];
        }
      }
      case UINT8 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = bytes[i] & 0xFF;
        }
      }
      case INT16 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = shorts[i];
        }
      }
      case UINT16 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = shorts[i] & 0xFFFF;
        }
      }
      case INT32 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = ints[i];
        }
      }
      case UINT32 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = ints[i] & 0xFFFF_FFFFL;
        }
      }
      case INT64 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = longs[i];
        }
      }
      case UINT64 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = requireSigned(longs[i]);
        }
      }
      default -> throw new IllegalArgumentException(type.toString());
    }
    return out;
  }

  float[] toFloats() {
    float[] out = new float[length];
    switch (type) {
      case INT4 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = bytes[i >> 1] << (28 - 4 * (i & 1)) >> 28;
        }
      }
      case INT8 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = bytes[i];
        }
      }
      case UINT8 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = bytes[i] & 0xFF;
        }
      }
      case INT16 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = shorts[i];
        }
      }
      case UINT16 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = shorts[i] & 0xFFFF;
        }
      }
      case FLOAT8_E4M3, FLOAT8_E5M2 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = table[bytes[i] & 0xFF];
        }
      }
      case FLOAT16 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = Float.float16ToFloat(shorts[i]);
        }
      }
      case BFLOAT16 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = Float.intBitsToFloat(shorts[i] << 16);
        }
      }
      case FLOAT32 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = Float.intBitsToFloat(ints[i]);
        }
      }
      default -> throw new IllegalArgumentException(type.toString());
    }
    return out;
  }

  double[] toDoubles() {
    double[] out = new double[length];
    switch (type) {
      case INT8 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = bytes[i];
        }
      }
      case UINT8 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = bytes[i] & 0xFF;
        }
      }
      case INT16 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = shorts[i];
        }
      }
      case UINT16 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = shorts[i] & 0xFFFF;
        }
      }
      case INT32 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = ints[i];
        }
      }
      case UINT32 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = ints[i] & 0xFFFF_FFFFL;
        }
      }
      case FLOAT8_E4M3, FLOAT8_E5M2 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = table[bytes[i] & 0xFF];
        }
      }
      case FLOAT16 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = Float.float16ToFloat(shorts[i]);
        }
      }
      case BFLOAT16 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = Float.intBitsToFloat(shorts[i] << 16);
        }
      }
      case FLOAT32 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = Float.intBitsToFloat(ints[i]);
        }
      }
      case FLOAT64 -> {
        for (int i = 0; i < out.length; i++) {
          out[i] = Double.longBitsToDouble(longs[i]);
        }
      }
      default -> throw new IllegalArgumentException(type.toString());
    }
    return out;
  }

  static byte[] pack(boolean[] values) {
    byte[] out = new byte[values.length / 8];
    for (int i = 0; i < values.length; i++) {
      out[i >> 3] |= (byte) ((values[i] ? 1 : 0) << (i & 7));
    }
    return out;
  }

  private static long requireSigned(long bits) {
    if (bits < 0) {
      throw new IllegalStateException("too large");
    }
    return bits;
  }
}
