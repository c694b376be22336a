package io.hurray4j.codec.internal.container;

import static io.hurray4j.codec.internal.container.FileLayout.SECTION_ALIGNMENT;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.HurrayFileWriter;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.bytes.Output;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.codec.internal.bytes.Unsigned;
import java.io.IOException;
import java.nio.channels.WritableByteChannel;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Writes a file from front to back, keeping only its index in memory. */
public final class FileEncoder {
  private static final int MAX_NAME_BYTES = 0xFFFF;

  private final TensorOutput out;
  private final HurrayFileWriter.Options options;
  private final byte[] metadata;
  private final Map<String, IndexEntry> index = new LinkedHashMap<>();

  public FileEncoder(WritableByteChannel channel, HurrayFileWriter.Options options)
      throws IOException {
    this.out = new TensorOutput(channel);
    this.options = options;
    this.metadata =
        options.metadata().isEmpty() ? new byte[0] : MetadataCodec.encode(options.metadata());
    int flags =
        FileLayout.HAS_INDEX_CRC
            | (metadata.length > 0 ? FileLayout.HAS_METADATA : 0)
            | (options.sortedIndex() ? FileLayout.SORTED_INDEX : 0);
    out.write(FileLayout.encodeHeader(flags, options.dataAlignment()));
  }

  public void write(String name, TensorDescriptor tensor, List<? extends ByteSource> buffers)
      throws IOException {
    checkName(name);
    TensorDescriptor descriptor = tensor.withBuffers(this::asStored);
    long start = out.position();
    out.write(descriptor, buffers, options.dataAlignment());
    int alignment = buffers.isEmpty() ? SECTION_ALIGNMENT : options.dataAlignment();
    long dataOffset = Unsigned.alignUp(start + descriptor.encodedLength(), alignment);
    long dataLength = Math.max(0, out.position() - dataOffset);
    out.padTo(alignment);
    index.put(
        name, new IndexEntry(name, 0, start, descriptor.encodedLength(), dataOffset, dataLength));
  }

  private void checkName(String name) {
    int length = Text.encode(name).length;
    if (length == 0) {
      FindingSink.THROWING.report(
          Rule.NAME_EMPTY, out.position(), "the name is empty; it needs 1 byte or more");
    } else if (length > MAX_NAME_BYTES) {
      FindingSink.THROWING.report(
          Rule.FIELD_OUT_OF_RANGE,
          out.position(),
          "the name has " + length + " bytes; the most is " + MAX_NAME_BYTES);
    } else if (index.containsKey(name)) {
      FindingSink.THROWING.report(
          Rule.NAME_DUPLICATE, out.position(), "the name " + Text.quote(name) + " is taken");
    }
  }

  private BufferHandle asStored(BufferHandle handle) {
    return BufferHandle.of(
        handle.byteSize(),
        Math.min(handle.alignment(), options.dataAlignment()),
        handle.deviceTag(),
        SyncMode.PRODUCER_SYNCED,
        handle.memoryClass());
  }

  public void finish() throws IOException {
    out.finish();
    long metadataOffset = metadata.length == 0 ? 0 : out.position();
    out.write(metadata);
    out.padTo(SECTION_ALIGNMENT);

    List<IndexEntry> entries = new ArrayList<>(index.values());
    if (options.sortedIndex()) {
      entries.sort(IndexEntry.BY_NAME);
    }
    Output encoded = new Output().u64(entries.size());
    entries.forEach(entry -> entry.write(encoded));
    byte[] bytes = encoded.toArray();
    long indexOffset = out.position();
    out.write(bytes);
    out.write(FileLayout.encodeTrailer(indexOffset, bytes, metadataOffset, metadata.length));
  }
}
