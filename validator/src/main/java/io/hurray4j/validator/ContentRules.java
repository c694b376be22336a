package io.hurray4j.validator;

import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Quantization;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.codec.internal.container.ContentSink;
import io.hurray4j.codec.internal.descriptor.BufferNeeds;
import io.hurray4j.codec.internal.descriptor.DecodedDescriptor;
import io.hurray4j.codec.internal.descriptor.QuantizationRules;
import java.io.IOException;
import java.math.BigInteger;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Implements the deep check, which validates the contents of buffers and padding. */
final class ContentRules implements ContentSink {
  private final ByteSource source;
  private final Limits limits;
  private final FindingSink next;
  private boolean paddingReported;

  ContentRules(ByteSource source, Limits limits, FindingSink next) {
    this.source = source;
    this.limits = limits;
    this.next = next;
  }

  @Override
  public void report(Finding finding) {
    next.report(finding);
  }

  @Override
  public void onHandle(long byteSize, long fields, long offset) {
    next.onHandle(byteSize, fields, offset);
  }

  @Override
  public void onPrivateTag(String what, long offset) {
    next.onPrivateTag(what, offset);
  }

  @Override
  public void onPadding(long start, long end) throws IOException {
    Entries padding = new Entries(source, start, Math.max(0, end - start), 1);
    while (!paddingReported && padding.hasNext()) {
      long value = padding.next();
      if (value != 0) {
        paddingReported = true;
        report(
            Rule.PADDING_NOT_ZERO,
            padding.offset(),
            "a padding byte is " + Text.hex(value) + "; it should be 0");
      }
    }
  }

  @Override
  public void onTensor(DecodedDescriptor tensor, long[] offsets) throws IOException {
    checkElements(tensor, offsets);
    new IndexRules(source, tensor, offsets, limits, next).check();
    if (tensor.parts().quantization() instanceof Quantization.AlongAxis scheme) {
      checkParameters(tensor, scheme, offsets);
    }
  }

  private void checkElements(TensorDescriptor tensor, long[] offsets) throws IOException {
    BigInteger count = packedElements(tensor);
    if (count == null
        || count.signum() == 0
        || !(tensor.elementType() instanceof ElementType.Named type)) {
      return;
    }
    long start = offsets[0] + tensor.byteOffset();
    long length = BufferNeeds.bytesFor(type, count).longValueExact();
    if (type == ElementType.Named.FLOAT8_E8M0) {
      checkExponents(new Entries(source, start, length, 1), Rule.ELEMENT_RESERVED);
    } else if (type.bitWidth() < Byte.SIZE) {
      // At most 18 bits are spare, so the low bits of the product are enough.
      int spare = (int) (length * Byte.SIZE - count.longValue() * type.bitWidth());
      int tailBytes = (spare + 7) / Byte.SIZE;
      Entries tail = new Entries(source, start + length - tailBytes, tailBytes, 1);
      for (int used = tailBytes * Byte.SIZE - spare; tail.hasNext(); used = 0) {
        if (tail.next() >>> used != 0) {
          report(
              Rule.PADDING_BITS_SET,
              tail.offset(),
              "the " + spare + " bits after the last element are not all 0");
          return;
        }
      }
    }
  }

  /** Returns how many elements follow each other with no gap, or null in a layout that has gaps. */
  private static @Nullable BigInteger packedElements(TensorDescriptor tensor) {
    if (tensor.layout() instanceof Layout.Sparse sparse) {
      return Unsigned.big(sparse.nnz());
    }
    boolean gapless =
        tensor.layout() instanceof Layout.Contiguous || tensor.layout() instanceof Layout.Hilbert;
    // Where the elements of a partial block lie is not settled.
    boolean partial =
        tensor.quantization().orElse(null) instanceof Quantization.Blocked scheme
            && tensor.shape().size(scheme.axis()) % scheme.blockSize() != 0;
    return gapless && !partial && !tensor.shape().isDynamic()
        ? tensor.shape().elementCount()
        : null;
  }

  private void checkParameters(
      DecodedDescriptor tensor, Quantization.AlongAxis scheme, long[] offsets) throws IOException {
    BigInteger known = BufferNeeds.parameterCount(tensor.parts());
    int width = (int) scheme.scaleType().bitWidth() / Byte.SIZE;
    boolean shared = scheme.zeroPointBuffer().equals(OptionalInt.of(scheme.scaleBuffer()));
    // Under a dynamic shape, the buffer's size tells how many there are.
    long count =
        known != null
            ? known.longValueExact()
            : tensor.buffers().get(scheme.scaleBuffer()).byteSize()
                / (width + (shared ? Integer.BYTES : 0));
    Entries scales = new Entries(source, offsets[scheme.scaleBuffer()], count, width);
    if (scheme instanceof Quantization.Mxfp) {
      checkExponents(scales, Rule.SCALE_INVALID);
    } else {
      checkScales(scales, scheme);
    }
    // Only the per-channel scheme limits the zero points in its buffer.
    if (scheme instanceof Quantization.PerChannel && scheme.zeroPointBuffer().isPresent()) {
      int buffer = scheme.zeroPointBuffer().getAsInt();
      long start = offsets[buffer] + (shared ? count * width : 0);
      Entries zeroPoints = new Entries(source, start, count, Integer.BYTES);
      FirstOfEach once = new FirstOfEach(next);
      while (zeroPoints.hasNext() && once.isNew(Rule.ZERO_POINT_OUT_OF_RANGE)) {
        QuantizationRules.checkZeroPoint(
            (int) zeroPoints.next(), tensor.elementType(), zeroPoints.offset(), once);
      }
    }
  }

  private void checkScales(Entries scales, Quantization.AlongAxis scheme) throws IOException {
    FirstOfEach once = new FirstOfEach(next);
    while (scales.hasNext() && once.isNew(Rule.SCALE_INVALID)) {
      float scale = toFloat((int) scales.next(), scheme.scaleType());
      if (!(scheme instanceof Quantization.Nf4)) {
        QuantizationRules.checkAffineScale(scale, scales.offset(), once);
      } else if (!Float.isFinite(scale) || scale < 0) {
        once.report(
            Rule.SCALE_INVALID,
            scales.offset(),
            "a scale is " + scale + "; it must be finite and not negative");
      }
    }
  }

  private static float toFloat(int bits, ElementType type) {
    if (type == ElementType.Named.FLOAT16) {
      // Shifted into a float's fields, a half is 2^112 too small; its top exponent is a float's.
      int magnitude = (bits & 0x7FFF) << 13;
      float value =
          (bits & 0x7C00) == 0x7C00
              ? Float.intBitsToFloat(magnitude | 0x7F80_0000)
              : Float.intBitsToFloat(magnitude) * 0x1p112f;
      return (bits & 0x8000) == 0 ? value : -value;
    }
    return Float.intBitsToFloat(type == ElementType.Named.BFLOAT16 ? bits << 16 : bits);
  }

  private void checkExponents(Entries exponents, Rule rule) throws IOException {
    while (exponents.hasNext()) {
      long value = exponents.next();
      if (value == 0 || value == 0xFF) {
        report(
            rule,
            exponents.offset(),
            "a float8_e8m0 is " + Text.hex(value) + "; it must be 0x01 to 0xFE");
        return;
      }
    }
  }
}
