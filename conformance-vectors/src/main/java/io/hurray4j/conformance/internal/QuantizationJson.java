package io.hurray4j.conformance.internal;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.OpaqueBytes;
import io.hurray4j.codec.Quantization;
import java.util.OptionalInt;

/** The quantization section. */
final class QuantizationJson {
  /** The zero-point index of a symmetric scheme, 0xFFFFFFFF. */
  private static final int NO_BUFFER = -1;

  private QuantizationJson() {}

  static void write(Quantization scheme, ObjectNode json) {
    json.put("scheme_tag", scheme.toByte());
    switch (scheme) {
      case Quantization.PerTensor whole ->
          json.put("scale", (double) whole.scale()).put("zero_point", whole.zeroPoint());
      case Quantization.AlongAxis along -> writeParameters(along, json);
      case Quantization.Private extension ->
          json.put("scheme_version", extension.version())
              .put("scheme_flags", extension.flags())
              .put("scheme_data", extension.data().toString());
    }
  }

  private static void writeParameters(Quantization.AlongAxis scheme, ObjectNode json) {
    json.put("axis", scheme.axis()).put("scale_buffer_index", scheme.scaleBuffer());
    if (scheme instanceof Quantization.Blocked blocked) {
      json.put("block_size", blocked.blockSize());
    }
    if (scheme instanceof Quantization.PerChannel || scheme instanceof Quantization.PerBlock) {
      json.put(
              "zero_point_buffer_index",
              Integer.toUnsignedLong(scheme.zeroPointBuffer().orElse(NO_BUFFER)))
          .put("scale_type_tag", scheme.scaleType().toByte());
    }
  }

  static Quantization read(Fields scheme) {
    int tag = scheme.int32("scheme_tag");
    return switch (tag) {
      case 0x01 ->
          new Quantization.PerTensor((float) scheme.real("scale"), scheme.int32("zero_point"));
      case 0x02, 0x03, 0x04, 0x05 -> readAlongAxis(tag, scheme);
      default ->
          new Quantization.Private(
              tag,
              scheme.int32("scheme_version"),
              scheme.int32("scheme_flags"),
              OpaqueBytes.copyOf(scheme.bytes("scheme_data")));
    };
  }

  private static Quantization readAlongAxis(int tag, Fields scheme) {
    int axis = scheme.int32("axis");
    int scales = scheme.int32("scale_buffer_index");
    return switch (tag) {
      case 0x02 -> new Quantization.PerChannel(axis, scales, zeroPoints(scheme));
      case 0x03 ->
          new Quantization.PerBlock(
              axis,
              scheme.number("block_size"),
              scheme.tagged("scale_type_tag", ElementType.Named.values(), ElementType::toByte),
              scales,
              zeroPoints(scheme));
      case 0x04 -> new Quantization.Nf4(axis, scheme.number("block_size"), scales);
      default -> new Quantization.Mxfp(axis, scheme.number("block_size"), scales);
    };
  }

  private static OptionalInt zeroPoints(Fields scheme) {
    int index = scheme.int32("zero_point_buffer_index");
    return index == NO_BUFFER ? OptionalInt.empty() : OptionalInt.of(index);
  }
}
