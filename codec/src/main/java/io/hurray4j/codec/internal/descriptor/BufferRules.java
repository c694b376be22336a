package io.hurray4j.codec.internal.descriptor;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Quantization;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.bytes.LittleEndian;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.codec.internal.descriptor.BufferNeeds.Fit;
import io.hurray4j.codec.internal.descriptor.BufferNeeds.Need;
import io.hurray4j.codec.internal.handle.TableDecoder;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;

/** Checks a descriptor's buffer table and byte offset against what the tensor needs. */
final class BufferRules {
  private final DescriptorParts parts;
  private final byte[] bytes;
  private final int byteOffsetAt;
  private final int tableAt;
  private final int quantizationAt;
  private final FindingSink sink;
  private final int count;

  BufferRules(
      DescriptorParts parts,
      byte[] bytes,
      int byteOffsetAt,
      int tableAt,
      int quantizationAt,
      FindingSink sink) {
    this.parts = parts;
    this.bytes = bytes;
    this.byteOffsetAt = byteOffsetAt;
    this.tableAt = tableAt;
    this.quantizationAt = quantizationAt;
    this.sink = sink;
    this.count = Byte.toUnsignedInt(bytes[tableAt]);
  }

  /** A tensor that {@code isQuantized} and has no scheme had a fault in it. */
  void check(boolean isQuantized) {
    Quantization scheme = parts.quantization();
    boolean schemeOpen = isQuantized && (scheme == null || scheme instanceof Quantization.Private);
    List<Need> own = BufferNeeds.ofLayout(parts, i -> i < count ? size(i) : null);
    Map<Integer, Need> parameters = BufferNeeds.ofParameters(parts);
    boolean offsetSound = checkByteOffset();
    if (!checkParameterIndexes(own.size())
        || !checkCount(own.size(), parameters.size(), schemeOpen)) {
      return;
    }
    for (int i = 0; i < count; i++) {
      Need need = i < own.size() ? own.get(i) : parameters.get(i);
      if (need != null && need.bytes() != null && (i > 0 || offsetSound)) {
        checkSize(i, need, need.bytes());
      }
    }
  }

  // The size is read from the bytes, so that it is checked even if the rest of the handle is bad.
  private long size(int index) {
    return LittleEndian.getLong(bytes, tableAt + TableDecoder.length(index));
  }

  private boolean checkCount(int own, int parameters, boolean schemeOpen) {
    // What a private layout or scheme adds is its own affair.
    boolean open = parts.layout() instanceof Layout.Private || (schemeOpen && own > 0);
    if (open ? count >= own + parameters : count == own + parameters) {
      return true;
    }
    String needs = LayoutTags.name(parts.layout().toByte()) + " needs " + own;
    sink.report(
        Rule.BUFFER_COUNT_MISMATCH,
        tableAt,
        "buffer_count is "
            + count
            + "; "
            + needs
            + (parameters == 0 ? "" : " and its quantization " + parameters));
    return false;
  }

  private boolean checkParameterIndexes(int own) {
    if (!(parts.quantization() instanceof Quantization.AlongAxis scheme)) {
      return true;
    }
    int at = quantizationAt + QuantizationCodec.scaleBufferOffset(scheme);
    boolean sound = checkIndex("scale_buffer_index", scheme.scaleBuffer(), own, at);
    if (scheme.zeroPointBuffer().isPresent()) {
      int index = scheme.zeroPointBuffer().getAsInt();
      sound &= checkIndex("zero_point_buffer_index", index, own, at + 4);
      if (sound && index == scheme.scaleBuffer()) {
        sink.report(
            Rule.PARAMETER_BUFFER_SHARED,
            at + 4,
            "scales and zero points share buffer " + index + "; each should have its own");
      }
    }
    return sound;
  }

  private boolean checkIndex(String field, int index, int own, int at) {
    if (index >= own && index < count) {
      return true;
    }
    String allowed = "it must be below buffer_count, " + count + ", and past the layout's " + own;
    sink.report(
        Rule.PARAMETER_BUFFER_INVALID,
        at,
        field + " is " + Integer.toUnsignedString(index) + "; " + allowed);
    return false;
  }

  private boolean checkByteOffset() {
    long offset = parts.byteOffset();
    Layout layout = parts.layout();
    if (!BufferNeeds.isDense(layout) && !(layout instanceof Layout.Private)) {
      if (offset != 0) {
        offsetFault(Rule.BYTE_OFFSET_NOT_ZERO, LayoutTags.name(layout.toByte()) + " needs 0");
      }
      return true;
    }
    if (count > 0 && Unsigned.less(size(0), offset)) {
      offsetFault(
          Rule.BYTE_OFFSET_OUT_OF_BOUNDS, "buffer 0 has " + Unsigned.text(size(0)) + " bytes");
      return false;
    }
    BigInteger before = BufferNeeds.bytesBefore(parts);
    if (before.compareTo(Unsigned.big(offset)) > 0) {
      offsetFault(
          Rule.ELEMENT_BEFORE_BUFFER, "the strides reach back " + Unsigned.text(before) + " bytes");
      return false;
    }
    long alignment = elementAlignment(parts.elementType());
    if ((offset & (alignment - 1)) != 0) {
      offsetFault(
          Rule.BYTE_OFFSET_MISALIGNED, parts.elementType() + " should be aligned to " + alignment);
    }
    return true;
  }

  private static long elementAlignment(ElementType type) {
    if (!(type instanceof ElementType.Named named)) {
      return 1;
    }
    boolean pair = named == ElementType.Named.COMPLEX64 || named == ElementType.Named.COMPLEX128;
    return Math.max(1, named.bitWidth() / (pair ? 16 : 8));
  }

  private void offsetFault(Rule rule, String why) {
    sink.report(
        rule, byteOffsetAt, "byte_offset is " + Unsigned.text(parts.byteOffset()) + "; " + why);
  }

  private void checkSize(int index, Need need, BigInteger needed) {
    BigInteger size = Unsigned.big(size(index));
    int excess = size.compareTo(needed);
    if (need.fit() == Fit.ENTRIES) {
      if (size.mod(needed).signum() != 0) {
        sizeFault(Rule.BUFFER_SIZE_MISMATCH, index, need, "a multiple of " + needed);
      }
    } else if (excess != 0 && need.fit() == Fit.EXACTLY) {
      sizeFault(Rule.BUFFER_SIZE_MISMATCH, index, need, "exactly " + Unsigned.text(needed));
    } else if (excess < 0) {
      sizeFault(Rule.BUFFER_TOO_SMALL, index, need, Unsigned.text(needed));
    } else if (excess > 0) {
      sizeFault(Rule.BUFFER_OVERSIZED, index, need, "only " + needed);
    }
  }

  private void sizeFault(Rule rule, int index, Need need, String needed) {
    String buffer = "buffer " + index + " (" + need.name() + ")";
    sink.report(
        rule,
        tableAt + TableDecoder.length(index),
        buffer + " has " + Unsigned.text(size(index)) + " bytes; it needs " + needed);
  }
}
