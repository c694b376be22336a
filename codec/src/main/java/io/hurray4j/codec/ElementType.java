package io.hurray4j.codec;

import io.hurray4j.codec.internal.bytes.TagSpace;
import java.util.Locale;

/** How one element is stored. Immutable, equal by value. */
public sealed interface ElementType {
  ElementType FLOAT16 = Named.FLOAT16;
  ElementType BFLOAT16 = Named.BFLOAT16;
  ElementType FLOAT32 = Named.FLOAT32;
  ElementType FLOAT64 = Named.FLOAT64;
  ElementType INT8 = Named.INT8;
  ElementType UINT8 = Named.UINT8;
  ElementType INT16 = Named.INT16;
  ElementType UINT16 = Named.UINT16;
  ElementType INT32 = Named.INT32;
  ElementType UINT32 = Named.UINT32;
  ElementType INT64 = Named.INT64;
  ElementType UINT64 = Named.UINT64;
  ElementType BOOL = Named.BOOL;

  /** Returns the type tag, from 1 to 254. */
  int toByte();

  /** Returns the bits in one element. Narrower than 8, they are packed from the lowest bit up. */
  long bitWidth();

  /** Returns whether an element is one floating-point number. */
  boolean isFloat();

  /** The types that the specification names. The core ones are also constants of the interface. */
  enum Named implements ElementType {
    FLOAT16(0x01, 16),
    BFLOAT16(0x02, 16),
    FLOAT32(0x03, 32),
    FLOAT64(0x04, 64),
    INT8(0x10, 8),
    UINT8(0x11, 8),
    INT16(0x12, 16),
    UINT16(0x13, 16),
    INT32(0x14, 32),
    UINT32(0x15, 32),
    INT64(0x16, 64),
    UINT64(0x17, 64),
    BOOL(0x20, 1),
    FLOAT8_E4M3(0x40, 8),
    FLOAT8_E5M2(0x41, 8),
    FLOAT8_E8M0(0x42, 8),
    FLOAT4_E2M1(0x43, 4),
    FLOAT6_E2M3(0x44, 6),
    FLOAT6_E3M2(0x45, 6),
    FLOAT128(0x46, 128),
    INT4(0x48, 4),
    UINT4(0x49, 4),
    INT2(0x4A, 2),
    UINT2(0x4B, 2),
    COMPLEX64(0x50, 64),
    COMPLEX128(0x51, 128);

    private final int tag;
    private final int bitWidth;

    Named(int tag, int bitWidth) {
      this.tag = tag;
      this.bitWidth = bitWidth;
    }

    @Override
    public int toByte() {
      return tag;
    }

    @Override
    public long bitWidth() {
      return bitWidth;
    }

    @Override
    public boolean isFloat() {
      return name().contains("FLOAT");
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * A private type, tag 0xF0 to 0xFE, which a descriptor spells out in its extension section. The
   * fields from {@code signBits} on are for floats. They are checked when a descriptor is built.
   */
  record Private(
      int toByte,
      long bitWidth,
      boolean isFloat,
      boolean isSigned,
      int signBits,
      int exponentBits,
      int mantissaBits,
      long exponentBias,
      boolean hasNan,
      boolean hasInfinity)
      implements ElementType {
    public Private {
      TagSpace.requirePrivate(toByte);
    }

    /** Returns a private integer type. */
    public static Private integer(int tag, long bitWidth, boolean isSigned) {
      return new Private(tag, bitWidth, false, isSigned, 0, 0, 0, 0, false, false);
    }

    @Override
    public String toString() {
      return TagSpace.privateName(toByte);
    }
  }
}
