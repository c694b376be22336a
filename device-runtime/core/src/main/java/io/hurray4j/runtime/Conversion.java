package io.hurray4j.runtime;

import static io.hurray4j.runtime.ElementBlock.INT;
import static io.hurray4j.runtime.ElementBlock.LONG;
import static io.hurray4j.runtime.ElementBlock.SHORT;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.hurray4j.codec.ElementType;
import java.lang.foreign.MemorySegment;

/**
 * Turns the bits of one element type into values. Every pair of types has a loop of its own, since
 * the JIT compiler vectorizes no loop that chooses or calls for each element.
 */
final class Conversion {
  /** Converts the first {@code n} elements of a block, and stores them from index {@code at}. */
  interface Loop<A> {
    void store(MemorySegment in, A out, int at, int n);
  }

  /** How the bits of a block are read. */
  private enum Source {
    INT8,
    UINT8,
    INT16,
    UINT16,
    INT32,
    UINT32,
    INT64,
    UINT64,
    FLOAT8_E4M3,
    FLOAT8_E5M2,
    FLOAT16,
    BFLOAT16,
    FLOAT32,
    FLOAT64
  }

  private static final float[] E4M3 = new float[256];
  private static final float[] E5M2 = new float[256];

  static {
    for (int bits = 0; bits < 256; bits++) {
      E5M2[bits] = Float.float16ToFloat((short) (bits << Byte.SIZE)); // A float16's upper half.
      // In a float16's fields, the number is too small by the difference of the biases, 15 - 7.
      int magnitude = bits & 0x7F;
      E4M3[bits] =
          magnitude == 0x7F
              ? Float.NaN
              : Float.float16ToFloat((short) ((bits & 0x80) << 8 | magnitude << 7)) * 0x1p8f;
    }
  }

  private final ElementType type;
  private final Source source;

  /** A conversion from a type that {@linkplain Widening#fits fits} some array. */
  Conversion(ElementType type) {
    this.type = type;

    this.source =
        switch ((ElementType.Named) type) {
          case INT2, INT4 -> Source.INT8;
          case BOOL, UINT2, UINT4 -> Source.UINT8;

          default -> Source.valueOf(((ElementType.Named) type).name());
        };
  }

  static void toBooleans(MemorySegment in, boolean[] out, int at, int n) {
    for (int i = 0; i < n; i++) {
      out[at + i] = (in.getAtIndex(JAVA_BYTE, i) & 1) != 0;
    }
  }

  static void toBytes(MemorySegment in, byte[] out, int at, int n) {
    MemorySegment.copy(in, JAVA_BYTE, 0, out, at, n);
  }

  Loop<char[]> toChars() {
    return switch (source) {
      case UINT8 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = (char) (in.getAtIndex(JAVA_BYTE, i) & 0xFF);
            }
          };
      case UINT16 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = (char) in.getAtIndex(SHORT, i);
            }
          };
      default -> throw new IllegalArgumentException(type + " does not fit");
    };
  }

  Loop<short[]> toShorts() {
    return switch (source) {
      case INT8 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(JAVA_BYTE, i);
            }
          };
      case UINT8 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = (short) (in.getAtIndex(JAVA_BYTE, i) & 0xFF);
            }
          };
      case INT16 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(SHORT, i);
            }
          };
      default -> throw new IllegalArgumentException(type + " does not fit");
    };
  }

  Loop<int[]> toInts() {
    return switch (source) {
      case INT8 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(JAVA_BYTE, i);
            }
          };
      case UINT8 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(JAVA_BYTE, i) & 0xFF;
            }
          };
      case INT16 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(SHORT, i);
            }
          };
      case UINT16 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(SHORT, i) & 0xFFFF;
            }
          };
      case INT32 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(INT, i);
            }
          };
      default -> throw new IllegalArgumentException(type + " does not fit");
    };
  }

  Loop<long[]> toLongs() {
    return switch (source) {
      case INT8 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(JAVA_BYTE, i);
            }
          };
      case UINT8 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(JAVA_BYTE, i) & 0xFF;
            }
          };
      case INT16 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(SHORT, i);
            }
          };
      case UINT16 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(SHORT, i) & 0xFFFF;
            }
          };
      case INT32 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(INT, i);
            }
          };
      case UINT32 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(INT, i) & 0xFFFF_FFFFL;
            }
          };
      case INT64 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(LONG, i);
            }
          };
      case UINT64 -> Conversion::storeUnsigned;
      default -> throw new IllegalArgumentException(type + " does not fit");
    };
  }

  Loop<float[]> toFloats() {
    return switch (source) {
      case INT8 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(JAVA_BYTE, i);
            }
          };
      case UINT8 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(JAVA_BYTE, i) & 0xFF;
            }
          };
      case INT16 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(SHORT, i);
            }
          };
      case UINT16 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(SHORT, i) & 0xFFFF;
            }
          };
      case FLOAT8_E4M3 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = E4M3[in.getAtIndex(JAVA_BYTE, i) & 0xFF];
            }
          };
      case FLOAT8_E5M2 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = E5M2[in.getAtIndex(JAVA_BYTE, i) & 0xFF];
            }
          };
      case FLOAT16 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = Float.float16ToFloat(in.getAtIndex(SHORT, i));
            }
          };
      case BFLOAT16 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = Float.intBitsToFloat(in.getAtIndex(SHORT, i) << Short.SIZE);
            }
          };
      case FLOAT32 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = Float.intBitsToFloat(in.getAtIndex(INT, i));
            }
          };
      default -> throw new IllegalArgumentException(type + " does not fit");
    };
  }

  Loop<double[]> toDoubles() {
    return switch (source) {
      case INT8 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(JAVA_BYTE, i);
            }
          };
      case UINT8 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(JAVA_BYTE, i) & 0xFF;
            }
          };
      case INT16 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(SHORT, i);
            }
          };
      case UINT16 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(SHORT, i) & 0xFFFF;
            }
          };
      case INT32 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(INT, i);
            }
          };
      case UINT32 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = in.getAtIndex(INT, i) & 0xFFFF_FFFFL;
            }
          };
      case FLOAT8_E4M3 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = E4M3[in.getAtIndex(JAVA_BYTE, i) & 0xFF];
            }
          };
      case FLOAT8_E5M2 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = E5M2[in.getAtIndex(JAVA_BYTE, i) & 0xFF];
            }
          };
      case FLOAT16 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = Float.float16ToFloat(in.getAtIndex(SHORT, i));
            }
          };
      case BFLOAT16 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = Float.intBitsToFloat(in.getAtIndex(SHORT, i) << Short.SIZE);
            }
          };
      case FLOAT32 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = Float.intBitsToFloat(in.getAtIndex(INT, i));
            }
          };
      case FLOAT64 ->
          (in, out, at, n) -> {
            for (int i = 0; i < n; i++) {
              out[at + i] = Double.longBitsToDouble(in.getAtIndex(LONG, i));
            }
          };
      default -> throw new IllegalArgumentException(type + " does not fit");
    };
  }

  private static void storeUnsigned(MemorySegment in, long[] out, int at, int n) {
    MemorySegment.copy(in, LONG, 0, out, at, n);
    for (int i = at; i < at + n; i++) {
      if (out[i] < 0) {
        throw new IllegalStateException(
            "a long cannot hold the uint64 element " + Long.toUnsignedString(out[i]));
      }
    }
  }
}
