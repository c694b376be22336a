package io.hurray4j.runtime;

import io.hurray4j.codec.ElementType;

/** Says which Java types hold every value of an element type. */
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
}
