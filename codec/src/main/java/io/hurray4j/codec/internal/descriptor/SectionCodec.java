package io.hurray4j.codec.internal.descriptor;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MemberRole;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.Shard;
import io.hurray4j.codec.internal.bytes.Cursor;
import io.hurray4j.codec.internal.bytes.Output;
import io.hurray4j.codec.internal.bytes.TagSpace;
import io.hurray4j.codec.internal.bytes.Unsigned;
import org.jspecify.annotations.Nullable;

/**
 * The shard, extension type and member sections.
 *
 * <pre>
 * shard      parent shape u64[rank], offset u64[rank]
 * extension  bits u32, packing u8, float u8, signed u8, sign bits u8, exponent bits u8,
 *            mantissa bits u8, 2 reserved, bias u32, NaN u8, infinity u8, 2 reserved
 * member     role u8, 15 reserved
 * </pre>
 */
final class SectionCodec {
  private SectionCodec() {}

  static void writeShard(Output out, Shard shard, int rank) {
    out.u64s("parent_shape", shard.parentShape().toArray(), rank);
    out.u64s("shard_offset", shard.offset(), rank);
  }

  static Shard readShard(Cursor in, Shape shape) {
    int at = in.position();
    int rank = shape.rank();
    Shard shard = new Shard(Shape.of(in.u64s(rank)), in.u64List(rank));
    for (int k = 0; k < rank; k++) {
      long parent = shard.parentShape().size(k);
      long offset = shard.offset().get(k);
      if (shape.size(k) == Shape.DYNAMIC || parent == Shape.DYNAMIC) {
        in.report(
            Rule.SHARD_DYNAMIC,
            at + 8L * k,
            "dimension " + k + " is dynamic; a shard's must be known");
      } else if (!Unsigned.fits(offset, shape.size(k), parent)) {
        String found = Unsigned.text(shape.size(k)) + " elements from " + Unsigned.text(offset);
        in.report(
            Rule.SHARD_OUT_OF_BOUNDS,
            at + 8L * (rank + k),
            "dimension " + k + " has " + found + "; the parent has " + Unsigned.text(parent));
      }
    }
    return shard;
  }

  static void writeExtensionType(Output out, ElementType.Private type) {
    out.u32(type.bitWidth()).u8(packingFactor(type.bitWidth()));
    out.bool(type.isFloat()).bool(type.isSigned());
    out.u8(type.signBits()).u8(type.exponentBits()).u8(type.mantissaBits()).zeros(2);
    out.u32(type.exponentBias()).bool(type.hasNan()).bool(type.hasInfinity()).zeros(2);
  }

  /** Returns the type, or null if its tag is not private or its width is unusable. */
  static @Nullable ElementType readExtensionType(Cursor in, int tag) {
    int at = in.position();
    long width = in.u32();
    boolean sized = checkWidth(in, width, in.u8(), at);
    boolean isFloat = in.bool("is_float");
    boolean isSigned = in.bool("is_signed");
    if (isFloat && isSigned) {
      in.report(Rule.EXTENSION_TYPE_INVALID, at + 6, "is_signed is 1; a float's must be 0");
    }
    int signBits = (int) floatField(in, "sign_bits", in.u8(), isFloat, at + 7);
    if (isFloat && signBits > 1) {
      in.report(
          Rule.EXTENSION_TYPE_INVALID, at + 7, "sign_bits is " + signBits + "; it must be 0 or 1");
    }
    int exponentBits = (int) floatField(in, "exponent_bits", in.u8(), isFloat, at + 8);
    int mantissaBits = (int) floatField(in, "mantissa_bits", in.u8(), isFloat, at + 9);
    in.reserved(2);
    long bias = floatField(in, "exponent_bias", in.u32(), isFloat, at + 12);
    boolean hasNan = in.bool("has_nan");
    boolean hasInfinity = in.bool("has_inf");
    in.reserved(2);
    if (!sized || !TagSpace.isPrivate(tag)) {
      return null;
    }
    return new ElementType.Private(
        tag,
        width,
        isFloat,
        isSigned,
        signBits,
        exponentBits,
        mantissaBits,
        bias,
        hasNan,
        hasInfinity);
  }

  private static boolean checkWidth(Cursor in, long width, int packing, int at) {
    String found = "bit_width is " + width;
    if (width < Byte.SIZE && Long.bitCount(width) != 1) {
      in.report(Rule.EXTENSION_TYPE_INVALID, at, found + "; below 8 it must be 1, 2 or 4");
      return false;
    }
    if (packing != packingFactor(width)) {
      in.report(
          Rule.EXTENSION_TYPE_INVALID,
          at + 4,
          "packing_factor is " + packing + "; " + found + ", which needs " + packingFactor(width));
    }
    if (width > Byte.SIZE && width % Byte.SIZE != 0) {
      in.report(Rule.EXTENSION_WIDTH_ODD, at, found + "; past 8 it should be whole bytes");
    }
    return true;
  }

  private static long packingFactor(long width) {
    return width > 0 && width < Byte.SIZE ? Byte.SIZE / width : 1;
  }

  private static long floatField(Cursor in, String field, long value, boolean isFloat, int at) {
    if (!isFloat && value != 0) {
      in.report(
          Rule.EXTENSION_TYPE_INVALID, at, field + " is " + value + "; an integer's must be 0");
    }
    return value;
  }

  static void writeMemberRole(Output out, MemberRole role) {
    out.u8(role.toByte()).zeros(15);
  }

  static MemberRole readMemberRole(Cursor in) {
    int role = in.u8();
    if (role > 1) {
      in.report(
          Rule.MEMBER_ROLE_INVALID,
          in.position() - 1,
          "member_role is " + role + "; it must be 0 (correction) or 1 (base)");
    }
    in.reserved(15);
    return role == MemberRole.BASE.toByte() ? MemberRole.BASE : MemberRole.CORRECTION;
  }
}
