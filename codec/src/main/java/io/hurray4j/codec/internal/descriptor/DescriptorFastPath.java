package io.hurray4j.codec.internal.descriptor;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.bytes.LittleEndian;
import io.hurray4j.codec.internal.handle.HandleRules;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Recognizes the commonest descriptor without the general decoder's {@code BigInteger} arithmetic:
 * contiguous, in whole bytes, with no section, and one buffer of exactly the size that it needs.
 * Such bytes break no rule. It refuses nothing: whatever it does not recognize is decoded in full.
 */
final class DescriptorFastPath {
  private DescriptorFastPath() {}

  /** Returns null, having told {@code sink} nothing, unless the descriptor is plain. */
  static DescriptorDecoder.@Nullable Outcome decode(byte[] bytes, FindingSink sink) {
    long rank = LittleEndian.getUnsignedInt(bytes, DescriptorHeader.RANK);
    int layoutTag = bytes[DescriptorHeader.LAYOUT];
    ElementType type = DescriptorDecoder.findType(Byte.toUnsignedInt(bytes[DescriptorHeader.TYPE]));
    int handleAt = bytes.length - BufferHandle.BYTES;
    int tableAt = handleAt - 1;
    if (rank == 0 // Not every layout has scalars.
        || rank > Shape.MAX_RANK
        || tableAt != DescriptorHeader.BYTES + (rank + 1) * Long.BYTES
        || LittleEndian.getUnsignedInt(bytes, DescriptorHeader.FLAGS) != 0
        || (layoutTag != LayoutTags.ROW_MAJOR && layoutTag != LayoutTags.COLUMN_MAJOR)
        || type == null
        || type.bitWidth() < Byte.SIZE
        || LittleEndian.getLong(bytes, tableAt - Long.BYTES) != 0
        || bytes[tableAt] != 1) {
      return null;
    }
    long[] sizes = new long[(int) rank];
    long needed = type.bitWidth() / Byte.SIZE;
    for (int i = 0; i < sizes.length; i++) {
      sizes[i] = LittleEndian.getLong(bytes, DescriptorHeader.BYTES + i * Long.BYTES);
      if (sizes[i] <= 0 || Math.multiplyHigh(needed, sizes[i]) != 0 || needed * sizes[i] < 0) {
        return null;
      }
      needed *= sizes[i];
    }
    long fields = LittleEndian.getLong(bytes, handleAt + Long.BYTES);
    if (LittleEndian.getLong(bytes, handleAt) != needed
        || HandleRules.firstFaultOffset(needed, fields) >= 0) {
      return null;
    }
    Layout layout =
        layoutTag == LayoutTags.ROW_MAJOR
            ? Layout.Contiguous.ROW_MAJOR
            : Layout.Contiguous.COLUMN_MAJOR;
    List<BufferHandle> handles = List.of(BufferHandle.decode(bytes, handleAt));
    DescriptorParts parts =
        new DescriptorParts(type, Shape.of(sizes), 0, layout, handles, null, null, null, null);
    sink.onHandle(needed, fields, handleAt);
    return new DescriptorDecoder.Outcome(
        new DecodedDescriptor(bytes, tableAt, parts), bytes, tableAt);
  }
}
