package io.hurray4j.codec.internal.descriptor;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.OpaqueBytes;
import io.hurray4j.codec.Quantization;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.internal.bytes.Cursor;
import io.hurray4j.codec.internal.bytes.Output;
import io.hurray4j.codec.internal.bytes.TagSpace;
import io.hurray4j.codec.internal.bytes.Text;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * The quantization section: a 32-bit length, then tag u8, version u8, flags u16, then
 *
 * <pre>
 * per_tensor   scale f32, zero point i32, 4 reserved
 * per_channel  axis u32, scale buffer u32, zero-point buffer u32, scale type u8, 3 reserved
 * per_block    axis u32, block size u32, then as per_channel after its axis
 * nf4, mxfp    axis u32, block size u32, scale buffer u32
 * </pre>
 */
public final class QuantizationCodec {
  public static final int PER_TENSOR = 1;
  public static final int PER_CHANNEL = 2;
  public static final int PER_BLOCK = 3;
  public static final int NF4 = 4;
  public static final int MXFP = 5;

  static final int AXIS = 4;
  static final int BLOCK_SIZE = 8;

  private static final int SYMMETRIC = 1;

  private static final TagSpace<String> NAMES =
      TagSpace.ofNames(
          "scheme tag",
          Rule.RESERVED_SCHEME_TAG,
          Rule.INVALID_SCHEME_TAG,
          "0x01-0x05 and, by agreement, 0xF0-0xFE",
          Map.of(
              "per_tensor", PER_TENSOR,
              "per_channel", PER_CHANNEL,
              "per_block", PER_BLOCK,
              "nf4", NF4,
              "mxfp", MXFP));

  private QuantizationCodec() {}

  static String name(int tag) {
    return NAMES.name(tag);
  }

  /** Returns where the scale buffer's index lies within a scheme; the zero points' follows it. */
  static int scaleBufferOffset(Quantization.AlongAxis scheme) {
    return scheme instanceof Quantization.Blocked ? 12 : 8;
  }

  static byte[] encode(Quantization quantization) {
    Output out = new Output().u8(quantization.toByte());
    if (quantization instanceof Quantization.Private scheme) {
      out.u8(scheme.version()).u16(scheme.flags()).bytes(scheme.data().toArray());
    } else if (quantization instanceof Quantization.PerTensor scheme) {
      out.u8(1).u16(0).u32(Integer.toUnsignedLong(Float.floatToRawIntBits(scheme.scale())));
      out.u32(Integer.toUnsignedLong(scheme.zeroPoint())).zeros(4);
    } else if (quantization instanceof Quantization.AlongAxis scheme) {
      boolean affine = isAffine(scheme.toByte());
      OptionalInt zeroPoints = scheme.zeroPointBuffer();
      out.u8(1).u16(affine && zeroPoints.isEmpty() ? SYMMETRIC : 0).u32(scheme.axis());
      if (scheme instanceof Quantization.Blocked blocked) {
        out.u32(blocked.blockSize());
      }
      out.u32(scheme.scaleBuffer());
      if (affine) {
        out.u32(zeroPoints.isEmpty() ? LayoutDecoder.NONE : zeroPoints.getAsInt());
        out.u8(scheme.scaleType().toByte()).zeros(3);
      }
    }
    return out.toArray();
  }

  /** Returns the scheme, or null if it reported an error. */
  static @Nullable Quantization read(
      Cursor descriptor, int typeTag, Shape shape, @Nullable Layout layout) {
    Cursor in =
        descriptor.region(
            descriptor.u32(), "the quantization section", Rule.QUANTIZATION_LENGTH_TOO_SMALL);
    int at = in.position();
    int errors = in.errors();
    Quantization scheme;
    try {
      scheme = readScheme(in);
    } catch (Cursor.Stop reported) {
      return null; // The section's length still leads to the next one.
    }
    if (scheme != null) {
      new QuantizationRules(in.sink(), at, shape, layout).check(scheme, typeTag);
    }
    return in.errors() == errors ? scheme : null;
  }

  private static @Nullable Quantization readScheme(Cursor in) {
    int at = in.position();
    int tag = in.u8();
    int version = in.u8();
    int flags = in.u16();
    if (!NAMES.check(tag, at, in.sink())) {
      return null;
    }
    if (TagSpace.isPrivate(tag)) {
      return new Quantization.Private(
          tag, version, flags, OpaqueBytes.copyOf(in.bytes(in.remaining())));
    }
    if (version != 1) {
      throw in.stop(
          Rule.UNSUPPORTED_SCHEME_VERSION, at + 1, "scheme_version is " + version + "; we read 1");
    }
    in.checkFlags("the scheme's flags", flags, isAffine(tag) ? SYMMETRIC : 0, at + 2);
    Quantization scheme =
        switch (tag) {
          case PER_TENSOR -> readPerTensor(in);
          case NF4 -> new Quantization.Nf4((int) in.u32(), in.u32(), (int) in.u32());
          case MXFP -> new Quantization.Mxfp((int) in.u32(), in.u32(), (int) in.u32());
          default -> readAffine(in, tag, (flags & SYMMETRIC) != 0);
        };
    if (in.remaining() > 0) {
      in.report(
          Rule.QUANTIZATION_SPARE_BYTES,
          in.position(),
          in.remaining() + " bytes follow the fields of " + name(tag) + "; there should be none");
    }
    return scheme;
  }

  private static boolean isAffine(int tag) {
    return tag == PER_CHANNEL || tag == PER_BLOCK;
  }

  private static Quantization readPerTensor(Cursor in) {
    Quantization scheme =
        new Quantization.PerTensor(Float.intBitsToFloat((int) in.u32()), (int) in.u32());
    in.reserved(4);
    return scheme;
  }

  private static Quantization readAffine(Cursor in, int tag, boolean symmetric) {
    int axis = (int) in.u32();
    long blockSize = tag == PER_BLOCK ? in.u32() : 0;
    int scales = (int) in.u32();
    long zeroPointIndex = in.u32();
    if (symmetric && zeroPointIndex != LayoutDecoder.NONE) {
      in.report(
          Rule.PARAMETER_BUFFER_INVALID,
          in.position() - 4,
          "zero_point_buffer_index is " + zeroPointIndex + "; a symmetric scheme needs 0xFFFFFFFF");
    }
    OptionalInt zeroPoints = symmetric ? OptionalInt.empty() : OptionalInt.of((int) zeroPointIndex);
    ElementType scaleType = readScaleType(in, tag);
    in.reserved(3);
    return tag == PER_BLOCK
        ? new Quantization.PerBlock(axis, blockSize, scaleType, scales, zeroPoints)
        : new Quantization.PerChannel(axis, scales, zeroPoints);
  }

  private static ElementType readScaleType(Cursor in, int tag) {
    List<ElementType> allowed =
        tag == PER_BLOCK
            ? List.of(ElementType.FLOAT16, ElementType.BFLOAT16, ElementType.FLOAT32)
            : List.of(ElementType.FLOAT32);
    int typeTag = in.u8();
    ElementType type = DescriptorDecoder.findType(typeTag);
    if (type != null && allowed.contains(type)) {
      return type;
    }
    in.report(
        Rule.SCALE_TYPE_INVALID,
        in.position() - 1,
        "scale_type_tag is " + Text.hex(typeTag) + "; " + name(tag) + " allows " + allowed);
    return ElementType.FLOAT32;
  }
}
