package io.hurray4j.codec.internal.descriptor;

import static io.hurray4j.codec.ElementType.Named.FLOAT4_E2M1;
import static io.hurray4j.codec.ElementType.Named.FLOAT6_E2M3;
import static io.hurray4j.codec.ElementType.Named.FLOAT6_E3M2;
import static io.hurray4j.codec.ElementType.Named.FLOAT8_E4M3;
import static io.hurray4j.codec.ElementType.Named.FLOAT8_E5M2;
import static io.hurray4j.codec.ElementType.Named.INT16;
import static io.hurray4j.codec.ElementType.Named.INT2;
import static io.hurray4j.codec.ElementType.Named.INT32;
import static io.hurray4j.codec.ElementType.Named.INT4;
import static io.hurray4j.codec.ElementType.Named.INT8;
import static io.hurray4j.codec.ElementType.Named.UINT16;
import static io.hurray4j.codec.ElementType.Named.UINT2;
import static io.hurray4j.codec.ElementType.Named.UINT32;
import static io.hurray4j.codec.ElementType.Named.UINT4;
import static io.hurray4j.codec.ElementType.Named.UINT8;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Quantization;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.codec.internal.bytes.Unsigned;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Checks a quantization scheme against the tensor's type, shape and layout. {@link BufferRules}
 * checks its buffers.
 */
public final class QuantizationRules {
  private static final List<ElementType> INTEGERS =
      List.of(INT8, UINT8, INT16, UINT16, INT32, UINT32, INT4, UINT4, INT2, UINT2);
  private static final List<ElementType> SIGNED = List.of(INT8, INT16, INT32, INT4, INT2);
  private static final List<ElementType> NARROW_INTEGERS =
      List.of(INT8, UINT8, INT4, UINT4, INT2, UINT2);
  private static final List<ElementType> MICROSCALED =
      List.of(FLOAT8_E4M3, FLOAT8_E5M2, FLOAT4_E2M1, FLOAT6_E2M3, FLOAT6_E3M2, INT8, INT4);

  private final FindingSink sink;
  private final int at;
  private final Shape shape;
  private final @Nullable Layout layout;

  QuantizationRules(FindingSink sink, int at, Shape shape, @Nullable Layout layout) {
    this.sink = sink;
    this.at = at;
    this.shape = shape;
    this.layout = layout;
  }

  /** Reports a zero point that the integer type {@code storage} cannot hold. */
  public static void checkZeroPoint(
      int zeroPoint, ElementType storage, long offset, FindingSink sink) {
    long least = SIGNED.contains(storage) ? -(1L << (storage.bitWidth() - 1)) : 0;
    long most = least + (1L << storage.bitWidth()) - 1;
    if (zeroPoint < least || zeroPoint > most) {
      sink.report(
          Rule.ZERO_POINT_OUT_OF_RANGE,
          offset,
          "a zero point is " + zeroPoint + "; " + storage + " holds " + least + " to " + most);
    }
  }

  /** Reports a scale of an affine scheme that is zero or not finite. */
  public static void checkAffineScale(float scale, long offset, FindingSink sink) {
    if (scale == 0 || !Float.isFinite(scale)) {
      sink.report(
          Rule.SCALE_INVALID, offset, "a scale is " + scale + "; it must be finite and not zero");
    }
  }

  void check(Quantization quantization, int typeTag) {
    if (quantization instanceof Quantization.Private) {
      return;
    }
    ElementType storage = checkStorageType(quantization.toByte(), typeTag);
    if (quantization instanceof Quantization.PerTensor scheme) {
      checkAffineScale(scheme.scale(), at + 4, sink);
      if (storage != null) {
        checkZeroPoint(scheme.zeroPoint(), storage, at + 8, sink);
      }
    } else if (quantization instanceof Quantization.AlongAxis scheme) {
      boolean axisSound = checkAxis(scheme.axis());
      if (scheme instanceof Quantization.Blocked blocked && checkBlockSize(blocked) && axisSound) {
        checkBlocksFit(blocked);
      }
      if (layout instanceof Layout.BlockPaged paged) {
        checkOnPages(scheme, paged);
      }
    }
  }

  private @Nullable ElementType checkStorageType(int scheme, int typeTag) {
    List<ElementType> allowed =
        switch (scheme) {
          case QuantizationCodec.PER_BLOCK -> NARROW_INTEGERS;
          case QuantizationCodec.NF4 -> List.of(UINT4);
          case QuantizationCodec.MXFP -> MICROSCALED;
          default -> INTEGERS;
        };
    ElementType type = DescriptorDecoder.findType(typeTag);
    if (type != null && allowed.contains(type)) {
      return type;
    }
    String found = "the element type is " + (type == null ? Text.hex(typeTag) : type);
    sink.report(
        Rule.STORAGE_TYPE_NOT_ON_SCHEME,
        DescriptorHeader.TYPE,
        found + "; " + QuantizationCodec.name(scheme) + " allows " + allowed);
    return null;
  }

  private boolean checkAxis(int axis) {
    String why;
    if (axis < 0 || axis >= shape.rank()) {
      why = "; it must be below the rank, " + shape.rank();
    } else if (shape.size(axis) == Shape.DYNAMIC) {
      why = ", which is dynamic; its size must be known";
    } else {
      return true;
    }
    sink.report(
        Rule.QUANTIZATION_AXIS_INVALID,
        at + QuantizationCodec.AXIS,
        "the axis is " + Integer.toUnsignedString(axis) + why);
    return false;
  }

  private boolean checkBlockSize(Quantization.Blocked scheme) {
    boolean microscaled = scheme instanceof Quantization.Mxfp;
    long least = microscaled ? 16 : scheme instanceof Quantization.Nf4 ? 8 : 2;
    long size = scheme.blockSize();
    if (Long.bitCount(size) == 1 && size >= least && (!microscaled || size <= 2048)) {
      return true;
    }
    blockFault(
        Rule.BLOCK_SIZE_INVALID,
        scheme,
        "it must be a power of two from " + least + (microscaled ? " to 2048" : " up"));
    return false;
  }

  private void checkBlocksFit(Quantization.Blocked scheme) {
    long size = shape.size(scheme.axis());
    boolean partial = Long.remainderUnsigned(size, scheme.blockSize()) != 0;
    String axis = "the axis has " + Unsigned.text(size) + " elements";
    if (scheme instanceof Quantization.Mxfp && (partial || size == 0)) {
      blockFault(
          Rule.BLOCK_SIZE_INVALID, scheme, axis + ", and mxfp needs one or more whole blocks");
    } else if (size != 0 && Unsigned.less(size, scheme.blockSize())) {
      blockFault(Rule.BLOCK_SIZE_INVALID, scheme, axis + ", and a block must not be longer");
    } else if (partial && !(layout instanceof Layout.BlockPaged)) {
      blockFault(Rule.BLOCK_PARTIAL, scheme, axis + ", so the last block is partial");
    }
  }

  private void checkOnPages(Quantization.AlongAxis scheme, Layout.BlockPaged paged) {
    int axisAt = at + QuantizationCodec.AXIS;
    if (scheme instanceof Quantization.PerChannel && scheme.axis() == 0) {
      sink.report(
          Rule.QUANTIZATION_NOT_ON_PAGES,
          axisAt,
          "the axis is 0; per_channel on pages needs 1 or 2");
    } else if (scheme instanceof Quantization.PerBlock blocks) {
      if (blocks.axis() != 0) {
        String found = "the axis is " + Integer.toUnsignedString(blocks.axis());
        sink.report(Rule.QUANTIZATION_NOT_ON_PAGES, axisAt, found + "; per_block on pages needs 0");
      }
      if (blocks.blockSize() != paged.pageSize()) {
        blockFault(
            Rule.QUANTIZATION_NOT_ON_PAGES,
            blocks,
            "it must be the page size, " + paged.pageSize());
      }
    }
  }

  private void blockFault(Rule rule, Quantization.Blocked scheme, String why) {
    sink.report(
        rule,
        at + QuantizationCodec.BLOCK_SIZE,
        "block_size is " + scheme.blockSize() + "; " + why);
  }
}
