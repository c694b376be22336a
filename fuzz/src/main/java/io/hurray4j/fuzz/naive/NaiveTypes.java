package io.hurray4j.fuzz.naive;

import static io.hurray4j.fuzz.naive.Refused.require;

import io.hurray4j.codec.ElementType;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** The element types of element-types.md, and the section that describes a private one. */
public final class NaiveTypes {
  // Tag, name and width in bits.
  private static final String TABLE =
      """
      01 FLOAT16 16, 02 BFLOAT16 16, 03 FLOAT32 32, 04 FLOAT64 64, 10 INT8 8, 11 UINT8 8,
      12 INT16 16, 13 UINT16 16, 14 INT32 32, 15 UINT32 32, 16 INT64 64, 17 UINT64 64, 20 BOOL 1,
      40 FLOAT8_E4M3 8, 41 FLOAT8_E5M2 8, 42 FLOAT8_E8M0 8, 43 FLOAT4_E2M1 4, 44 FLOAT6_E2M3 6,
      45 FLOAT6_E3M2 6, 46 FLOAT128 128, 48 INT4 4, 49 UINT4 4, 4A INT2 2, 4B UINT2 2,
      50 COMPLEX64 64, 51 COMPLEX128 128\
      """;

  private static final Map<Integer, ElementType> BY_TAG = new TreeMap<>();
  private static final Map<ElementType, Integer> BITS = new HashMap<>();

  static {
    for (String row : TABLE.split(",\\s", -1)) {
      String[] columns = row.split(" ", -1);
      ElementType type = ElementType.Named.valueOf(columns[1]);
      BY_TAG.put(Integer.parseInt(columns[0], 16), type);
      BITS.put(type, Integer.parseInt(columns[2]));
    }
  }

  private NaiveTypes() {}

  /** Returns the tags that a scheme may store; for no scheme, or a private one, all named tags. */
  public static List<Integer> storedBy(int scheme) {
    return switch (scheme) {
      case 1, 2 -> List.of(0x10, 0x11, 0x12, 0x13, 0x14, 0x15, 0x48, 0x49, 0x4A, 0x4B);
      case 3 -> List.of(0x10, 0x11, 0x48, 0x49, 0x4A, 0x4B);
      case 4 -> List.of(0x49);
      case 5 -> List.of(0x10, 0x40, 0x41, 0x43, 0x44, 0x45, 0x48);
      default -> List.copyOf(BY_TAG.keySet());
    };
  }

  static ElementType named(int tag) {
    ElementType type = BY_TAG.get(tag);
    if (type == null) {
      throw new Refused("the type is assigned");
    }
    return type;
  }

  public static long bits(ElementType type) {
    return type instanceof ElementType.Private extension
        ? extension.bitWidth()
        : Objects.requireNonNull(BITS.get(type));
  }

  static BigInteger bytes(ElementType type, BigInteger elements) {
    long bits = bits(type);
    if (bits == 6) {
      return Numbers.ceil(elements, 4).multiply(Numbers.big(3));
    }
    return bits < 8 ? Numbers.ceil(elements, 8 / bits) : elements.multiply(Numbers.big(bits / 8));
  }

  static boolean holds(ElementType integer, int value) {
    long values = 1L << bits(integer);
    boolean signed = integer.toString().startsWith("int");
    return signed ? value >= -values / 2 && value < values / 2 : value >= 0 && value < values;
  }

  static ElementType readExtension(In in, int tag) {
    long bits = in.u32();
    int packing = in.u8();
    require(bits >= 8 || bits == 1 || bits == 2 || bits == 4, "the width is a listed one");
    require(packing == (bits >= 8 ? 1 : 8 / bits), "the packing follows from the width");
    boolean isFloat = in.bool();
    boolean signed = in.bool();
    int sign = in.u8();
    int exponent = in.u8();
    int mantissa = in.u8();
    in.zeros(2);
    long bias = in.u32();
    require(
        isFloat ? !signed && sign <= 1 : bias + sign + exponent + mantissa == 0,
        "a float has the float fields, and an integer the sign");
    ElementType type =
        new ElementType.Private(
            tag, bits, isFloat, signed, sign, exponent, mantissa, bias, in.bool(), in.bool());
    in.zeros(2);
    return type;
  }
}
