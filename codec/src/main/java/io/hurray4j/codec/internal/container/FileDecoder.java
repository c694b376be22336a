package io.hurray4j.codec.internal.container;

import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.HurrayFile;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.CountingSink;
import io.hurray4j.codec.internal.bytes.Cursor;
import io.hurray4j.codec.internal.bytes.HeapBudget;
import io.hurray4j.codec.internal.bytes.Sources;
import io.hurray4j.codec.internal.bytes.Unsigned;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads a file by its index, and reports every rule that it breaks outside its buffers. */
public final class FileDecoder {
  private static final int INDEX_ENTRY_BYTES = 64;
  private static final int KEPT_ENTRY_BYTES = 48 + HeapBudget.MAP_ENTRY_BYTES;

  private final ByteSource source;
  private final FileLayout layout;
  private final Limits limits;
  private final ContentSink sink;
  private final HeapBudget heap;

  private FileDecoder(ByteSource source, FileLayout layout, Limits limits, ContentSink sink) {
    this.source = source;
    this.layout = layout;
    this.limits = limits;
    this.sink = sink;
    this.heap = new HeapBudget(limits);
  }

  /**
   * Passes each valid tensor on in write order, and fills {@code metadata}. A caller that keeps
   * neither passes null.
   *
   * @return the file's data alignment, or 0 if its header or trailer was unusable
   */
  public static int read(
      ByteSource source,
      Limits limits,
      ContentSink sink,
      @Nullable Consumer<HurrayFile.Entry> tensors,
      @Nullable Map<String, MetadataValue> metadata)
      throws IOException {
    FileLayout layout = FileLayout.read(source, sink);
    if (layout == null) {
      return 0;
    }
    FileDecoder decoder = new FileDecoder(source, layout, limits, sink);
    List<IndexEntry> index = decoder.readIndex();
    decoder.readMetadata(metadata);
    if (index != null) {
      index.sort((a, b) -> Long.compareUnsigned(a.descriptorOffset(), b.descriptorOffset()));
      new TensorRegion(source, layout, limits, sink)
          .read(index, entry -> decoder.keep(entry, tensors));
    }
    sink.onPadding(layout.metadataOffset() + layout.metadataLength(), layout.indexOffset());
    sink.onPadding(
        layout.indexOffset() + layout.indexLength(), source.size() - FileLayout.TRAILER_BYTES);
    return layout.dataAlignment();
  }

  private void keep(HurrayFile.Entry entry, @Nullable Consumer<HurrayFile.Entry> tensors) {
    if (tensors == null) {
      return;
    }
    long offsets = 24L * entry.bufferOffsets().size();
    if (!heap.take(KEPT_ENTRY_BYTES + offsets + HeapBudget.bytesOf(entry.descriptor()))) {
      throw new FormatException(
          new Finding(Rule.LIMIT_EXCEEDED, layout.indexOffset(), heap.refusal("the tensors")));
    }
    tensors.accept(entry);
  }

  private @Nullable List<IndexEntry> readIndex() throws IOException {
    byte[] bytes = load("the index", layout.indexOffset(), layout.indexLength());
    if (bytes == null) {
      return null;
    }
    layout.checkCrc(bytes, source.size(), sink);
    List<IndexEntry> index = new ArrayList<>();
    boolean whole = parse("the index", layout.indexOffset(), bytes, in -> readEntries(in, index));
    heap.release((long) index.size() * HeapBudget.MAP_ENTRY_BYTES); // The set of names has gone.
    return whole ? index : null;
  }

  private void readEntries(Cursor in, List<IndexEntry> index) {
    long count = in.u64();
    if (Unsigned.less(limits.maxTensors(), count)) {
      throw in.stop(
          Rule.LIMIT_EXCEEDED,
          0,
          "the index has "
              + Unsigned.text(count)
              + " entries; the limit is "
              + limits.maxTensors());
    }
    if (layout.countHint() != FileLayout.COUNT_UNKNOWN && layout.countHint() != count) {
      sink.report(
          Rule.TENSOR_COUNT_HINT_WRONG,
          FileLayout.COUNT_HINT,
          "tensor_count_hint is " + Unsigned.text(layout.countHint()) + "; the index has " + count);
    }
    Set<String> names = new HashSet<>();
    for (int i = 0; i < count; i++) {
      int at = in.position();
      IndexEntry entry = IndexEntry.read(in, layout.indexOffset(), names);
      if (layout.has(FileLayout.SORTED_INDEX)
          && i > 0
          && IndexEntry.BY_NAME.compare(index.get(i - 1), entry) > 0) {
        in.report(
            Rule.INDEX_NOT_SORTED,
            at,
            entry.quoted()
                + " follows "
                + index.get(i - 1).quoted()
                + " in an index flagged as sorted");
      }
      index.add(entry);
      if (!heap.take(
          INDEX_ENTRY_BYTES + HeapBudget.MAP_ENTRY_BYTES + HeapBudget.bytesOf(entry.name()))) {
        throw in.stop(Rule.LIMIT_EXCEEDED, at, heap.refusal("an index of " + count + " entries"));
      }
    }
  }

  private void readMetadata(@Nullable Map<String, MetadataValue> metadata) throws IOException {
    if (layout.metadataLength() != 0) {
      byte[] bytes = load("the metadata", layout.metadataOffset(), layout.metadataLength());
      if (bytes != null) {
        parse(
            "the metadata",
            layout.metadataOffset(),
            bytes,
            in -> MetadataCodec.read(in, metadata, heap));
      }
    }
  }

  private byte @Nullable [] load(String section, long offset, long length) throws IOException {
    if (length > limits.maxMetadataBytes()) {
      sink.report(
          Rule.LIMIT_EXCEEDED,
          offset,
          section + " has " + length + " bytes; the limit is " + limits.maxMetadataBytes());
      return null;
    }
    if (length > heap.remaining()) {
      sink.report(Rule.LIMIT_EXCEEDED, offset, heap.refusal(section));
      return null;
    }
    return Sources.read(source, offset, length);
  }

  /** Returns whether the section could be read to the end of its entries. */
  private boolean parse(String section, long offset, byte[] bytes, Consumer<Cursor> entries) {
    Cursor in =
        new Cursor(bytes, section, Rule.SECTION_LENGTH_MISMATCH, new CountingSink(sink, offset));
    heap.take(bytes.length);
    try {
      entries.accept(in);
    } catch (Cursor.Stop reported) {
      return false;
    } finally {
      heap.release(bytes.length);
    }
    // A newer minor version may append fields, which we skip.
    if (in.remaining() > 0 && layout.minorVersion() == 0) {
      in.report(
          Rule.SECTION_LENGTH_MISMATCH,
          in.position(),
          section + " is " + bytes.length + " bytes long; its entries need " + in.position());
    }
    return true;
  }
}
