package io.hurray4j.codec.internal.container;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.codec.internal.bytes.Cursor;
import io.hurray4j.codec.internal.bytes.Output;
import io.hurray4j.codec.internal.bytes.Text;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Set;

/**
 * One entry of a file's index: a name, then descriptor offset u64, descriptor length u32, data
 * offset u64, data length u64 and flags u32.
 *
 * @param at where the descriptor offset is stored in the file
 */
record IndexEntry(
    String name,
    long at,
    long descriptorOffset,
    long descriptorLength,
    long dataOffset,
    long dataLength) {
  static final int DESCRIPTOR_LENGTH = 8;
  static final int DATA_OFFSET = 12;
  static final int DATA_LENGTH = 20;

  /** The order of a sorted index, which is not that of Java's strings. */
  static final Comparator<IndexEntry> BY_NAME =
      Comparator.comparing(entry -> entry.name.getBytes(UTF_8), Arrays::compareUnsigned);

  /** Reads an entry from an index that starts at {@code indexOffset}. */
  static IndexEntry read(Cursor in, long indexOffset, Set<String> names) {
    IndexEntry entry =
        new IndexEntry(
            in.name("the name", names),
            indexOffset + in.position(),
            in.u64(),
            in.u32(),
            in.u64(),
            in.u64());
    in.checkFlags("an entry's flags", in.u32(), 0, in.position() - Integer.BYTES);
    return entry;
  }

  void write(Output out) {
    out.name(Text.encode(name)).u64(descriptorOffset).u32(descriptorLength);
    out.u64(dataOffset).u64(dataLength).u32(0);
  }

  String quoted() {
    return Text.quote(name);
  }
}
