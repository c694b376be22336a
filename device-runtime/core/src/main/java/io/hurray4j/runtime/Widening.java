package io.hurray4j.runtime;

import io.hurray4j.codec.ElementType;
import java.util.function.LongToDoubleFunction;
import java.util.function.LongUnaryOperator;

/** Says which Java types hold every value of an element type, and turns bits into those values. */
final class Widening {
  private static final int FLOAT_PRECISION_BITS = 24;
  private static final int DOUBLE_PRECISION_BITS = 53;

  private Widening() {}

  /** Returns whether every value of {@code type} fits {@code primitive}. */
  static boolean fits(ElementType type, Class<?> primitive) {
    if (!(type instanceof ElementType.Named named)) {
      return false;
    }
    return switch (named) {
      case BOOL -> primitive == boolean.class;
      case FLOAT64 -> primitive == double.class;
      case FLOAT32, FLOAT16, BFLOAT16, FLOAT8_E4M3, FLOAT8_E5M2 ->
          primitive == float.class || primitive == double.class;
      case INT2, INT4, INT8, INT16, INT32, INT64 ->
          primitive != char.class && type.bitWidth() - 1 <= magnitudeBits(primitive);
      case UINT2, UINT4, UINT8, UINT16, UINT32 -> type.bitWidth() <= magnitudeBits(primitive);
      case UINT64 -> primitive == long.class; // Nothing is wider, so each element is checked.
      case FLOAT4_E2M1, FLOAT6_E2M3, FLOAT6_E3M2, FLOAT8_E8M0, FLOAT128, COMPLEX64, COMPLEX128 ->
          false;
    };
  }

  private static int magnitudeBits(Class<?> primitive) {
    return switch (primitive.getName()) {
      case "byte" -> Byte.SIZE - 1;
      case "short" -> Short.SIZE - 1;
      case "char" -> Character.SIZE;
      case "int" -> Integer.SIZE - 1;
      case "long" -> Long.SIZE - 1;
      case "float" -> FLOAT_PRECISION_BITS;
      case "double" -> DOUBLE_PRECISION_BITS;
      default -> 0;
    };
  }

  /** Returns the value of an element's bits, for an integer type. */
  static LongUnaryOperator toLong(ElementType type) {
    long unused = Long.SIZE - type.bitWidth();
    return switch ((ElementType.Named) type) {
      case INT2, INT4, INT8, INT16, INT32 -> bits -> bits << unused >> unused;
      case UINT64 -> Widening::requireSigned;
      default -> bits -> bits;
    };
  }

  private static long requireSigned(long bits) {
    if (bits < 0) {
      throw new IllegalStateException(
          "a long cannot hold the uint64 element " + Long.toUnsignedString(bits));
    }
    return bits;
  }

  /** Returns the value of an element's bits, for a type that fits a {@code double}. */
  static LongToDoubleFunction toDouble(ElementType type) {
    return switch ((ElementType.Named) type) {
      case FLOAT64 -> Double::longBitsToDouble;
      case FLOAT32 -> bits -> Float.intBitsToFloat((int) bits);
      case FLOAT16 -> bits -> Float.float16ToFloat((short) bits);
      // These two are the upper halves of a float32 and of a float16.
      case BFLOAT16 -> bits -> Float.intBitsToFloat((int) bits << Short.SIZE);
      case FLOAT8_E5M2 -> bits -> Float.float16ToFloat((short) (bits << Byte.SIZE));
      case FLOAT8_E4M3 -> Widening::fromE4m3;
      default -> {
        LongUnaryOperator integer = toLong(type);
        yield bits -> (double) integer.applyAsLong(bits);
      }
    };
  }

  // Moved into a float16's fields, the number is too small by the difference of the biases, 15 - 7.
  private static double fromE4m3(long bits) {
    long magnitude = bits & 0x7F;
    return magnitude == 0x7F
        ? Double.NaN
        : Float.float16ToFloat((short) ((bits & 0x80) << 8 | magnitude << 7)) * 0x1p8;
  }
}
