package io.hurray4j.conformance.internal;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hurray4j.codec.DescriptorBuilder;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MemberRole;
import io.hurray4j.codec.Shard;
import io.hurray4j.codec.TensorDescriptor;

/** Descriptors, with their element type and their shard and member sections. */
final class DescriptorJson {
  private DescriptorJson() {}

  static ObjectNode write(TensorDescriptor tensor) {
    ObjectNode json =
        JsonLines.object()
            .put("version_minor", tensor.minorVersion())
            .put("type_tag", tensor.elementType().toByte())
            .put("layout_tag", tensor.layout().toByte())
            .put("byte_offset", Long.toUnsignedString(tensor.byteOffset()));
    JsonLines.putUnsigned(json, "shape", tensor.shape().toArray());
    LayoutJson.write(tensor.layout(), json.putObject("layout"));
    json.setAll(HandleJson.writeAll(tensor.buffers()));
    tensor.quantization().ifPresent(q -> QuantizationJson.write(q, json.putObject("quantization")));
    tensor.shard().ifPresent(shard -> write(shard, json.putObject("shard")));
    tensor.statistics().ifPresent(s -> StatisticsJson.write(s, json.putObject("statistics")));
    if (tensor.elementType() instanceof ElementType.Private type) {
      write(type, json.putObject("extension_type"));
    }
    tensor.memberRole().ifPresent(role -> json.put("member_role", role.toByte()));
    return json;
  }

  static TensorDescriptor read(Fields tensor) {
    DescriptorBuilder builder =
        TensorDescriptor.builder(elementType(tensor), tensor.shape("shape"))
            .byteOffset(tensor.unsigned("byte_offset"))
            .layout(LayoutJson.read(tensor.int32("layout_tag"), tensor.object("layout")))
            .buffers(HandleJson.readAll(tensor));
    tensor
        .optional("quantization", Fields::object)
        .map(QuantizationJson::read)
        .ifPresent(builder::quantization);
    tensor.optional("shard", Fields::object).map(DescriptorJson::shard).ifPresent(builder::shard);
    tensor
        .optional("statistics", Fields::object)
        .map(StatisticsJson::read)
        .ifPresent(builder::statistics);
    if (tensor.has("member_role")) {
      builder.memberRole(tensor.tagged("member_role", MemberRole.values(), MemberRole::toByte));
    }
    return builder.build();
  }

  private static void write(Shard shard, ObjectNode json) {
    JsonLines.putUnsigned(json, "parent_shape", shard.parentShape().toArray());
    JsonLines.putUnsigned(
        json, "shard_offset", shard.offset().stream().mapToLong(Long::longValue).toArray());
  }

  private static Shard shard(Fields shard) {
    return new Shard(shard.shape("parent_shape"), shard.each("shard_offset", Fields::unsigned));
  }

  private static void write(ElementType.Private type, ObjectNode json) {
    json.put("bit_width", type.bitWidth())
        .put("is_float", type.isFloat())
        .put("is_signed", type.isSigned())
        .put("sign_bits", type.signBits())
        .put("exponent_bits", type.exponentBits())
        .put("mantissa_bits", type.mantissaBits())
        .put("exponent_bias", type.exponentBias())
        .put("has_nan", type.hasNan())
        .put("has_inf", type.hasInfinity());
  }

  private static ElementType elementType(Fields tensor) {
    if (!tensor.has("extension_type")) {
      return tensor.tagged("type_tag", ElementType.Named.values(), ElementType::toByte);
    }
    Fields type = tensor.object("extension_type");
    return new ElementType.Private(
        tensor.int32("type_tag"),
        type.number("bit_width"),
        type.bool("is_float"),
        type.bool("is_signed"),
        type.int32("sign_bits"),
        type.int32("exponent_bits"),
        type.int32("mantissa_bits"),
        type.number("exponent_bias"),
        type.bool("has_nan"),
        type.bool("has_inf"));
  }
}
