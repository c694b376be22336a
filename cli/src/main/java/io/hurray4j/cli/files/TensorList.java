package io.hurray4j.cli.files;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.StreamReader;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.TensorFile;
import io.hurray4j.codec.internal.bytes.HeapBudget;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A {@link TensorFile} over buffers that it does not own: a stream's, part of another file's, or
 * those of received tensors.
 */
public record TensorList(List<TensorFile.Item> tensors, Map<String, MetadataValue> keyValues)
    implements TensorFile {
  // An item, and each buffer's slice.
  private static final int ITEM_BYTES = 56;
  private static final int BUFFER_BYTES = 40;

  /** Lists the tensors of a stream. */
  static TensorList ofStream(ByteSource source) throws IOException {
    // Once the reader has reached the end, every buffer is known to lie within the source.
    List<TensorDescriptor> descriptors = new ArrayList<>();
    ItemLimit limit = new ItemLimit();
    StreamReader reader = StreamReader.wrap(source.newChannel(), Limits.defaults());
    for (TensorDescriptor next = reader.next(); next != null; next = reader.next()) {
      descriptors.add(next);
      limit.add(
          null,
          ITEM_BYTES + HeapBudget.bytesOf(next) + (long) BUFFER_BYTES * next.buffers().size());
    }
    List<Item> tensors = new ArrayList<>();
    long at = 0;
    for (TensorDescriptor descriptor : descriptors) {
      at += descriptor.encodedLength();
      List<ByteSource> buffers = new ArrayList<>();
      for (BufferHandle handle : descriptor.buffers()) {
        buffers.add(source.slice(at, handle.byteSize()));
        at += handle.byteSize();
      }
      tensors.add(new Item(null, descriptor, buffers));
    }
    return new TensorList(tensors, Map.of());
  }

  /** Returns how many tensors follow this one as its members: 0 unless it is a head. */
  public static long memberCount(TensorDescriptor descriptor) {
    return descriptor.layout() instanceof Layout.Composite head ? head.memberCount() : 0;
  }

  /** Returns the tensor of {@code file} at {@code position}, and its members if it has any. */
  public static TensorList withMembers(TensorFile file, int position) {
    List<Item> all = file.tensors();
    int end = position;
    for (long wanted = 1; wanted > 0; wanted--) {
      wanted += memberCount(all.get(end++).descriptor());
    }
    return new TensorList(all.subList(position, end), file.keyValues());
  }

  @Override
  public void close() {}
}
