package io.hurray4j.codec.internal.descriptor;

import static io.hurray4j.codec.internal.descriptor.DescriptorHeader.HAS_EXTENSION_TYPE;
import static io.hurray4j.codec.internal.descriptor.DescriptorHeader.HAS_MEMBER_ROLE;
import static io.hurray4j.codec.internal.descriptor.DescriptorHeader.HAS_QUANTIZATION;
import static io.hurray4j.codec.internal.descriptor.DescriptorHeader.HAS_SHARD;
import static io.hurray4j.codec.internal.descriptor.DescriptorHeader.HAS_STATISTICS;

import io.hurray4j.codec.BufferTable;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.internal.bytes.LittleEndian;
import io.hurray4j.codec.internal.bytes.Output;

/** Writes a descriptor's fields as they are. The decoder then says whether they are valid. */
public final class DescriptorEncoder {
  private DescriptorEncoder() {}

  public static byte[] encode(DescriptorParts parts) {
    int rank = parts.shape().rank();
    Output out = new Output();
    out.u32(DescriptorHeader.MAGIC).u8(1).u8(0).u32(0).u32(0);
    out.u8(parts.elementType().toByte()).u8(parts.layout().toByte()).u32(rank);
    out.u64s("the shape", parts.shape().toArray(), rank).u64(parts.byteOffset());
    LayoutEncoder.write(out, parts.layout(), rank);
    out.bytes(new BufferTable(parts.buffers()).encode());

    int flags = 0;
    if (parts.quantization() != null) {
      flags |= HAS_QUANTIZATION;
      out.sized(QuantizationCodec.encode(parts.quantization()));
    }
    if (parts.shard() != null) {
      flags |= HAS_SHARD;
      SectionCodec.writeShard(out, parts.shard(), rank);
    }
    if (parts.statistics() != null) {
      flags |= HAS_STATISTICS;
      StatisticsCodec.write(out, parts.statistics());
    }
    if (parts.elementType() instanceof ElementType.Private type) {
      flags |= HAS_EXTENSION_TYPE;
      SectionCodec.writeExtensionType(out, type);
    }
    if (parts.memberRole() != null) {
      flags |= HAS_MEMBER_ROLE;
      SectionCodec.writeMemberRole(out, parts.memberRole());
    }

    byte[] bytes = out.toArray();
    LittleEndian.putInt(bytes, DescriptorHeader.LENGTH, bytes.length);
    LittleEndian.putInt(bytes, DescriptorHeader.FLAGS, flags);
    return bytes;
  }
}
