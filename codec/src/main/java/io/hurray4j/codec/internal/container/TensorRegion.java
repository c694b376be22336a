package io.hurray4j.codec.internal.container;

import static io.hurray4j.codec.internal.container.FileLayout.SECTION_ALIGNMENT;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.HurrayFile;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.codec.internal.bytes.CountingSink;
import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.bytes.Sources;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.codec.internal.descriptor.DecodedDescriptor;
import io.hurray4j.codec.internal.descriptor.DescriptorDecoder;
import io.hurray4j.codec.internal.descriptor.DescriptorHeader;
import io.hurray4j.codec.internal.handle.HandleLayout;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Walks a file's tensors in the order they lie, and checks each against its entry and neighbours.
 */
final class TensorRegion {
  private static final int USUAL_DESCRIPTOR_BYTES = 1 << 10;
  private final ByteSource source;
  private final FileLayout layout;
  private final Limits limits;
  private final ContentSink sink;
  private final CompositeRules composites;

  // Where the last region ended, and where a writer would start the next descriptor. The second is
  // negative after a fault, when there is no telling.
  private long end;
  private long due;
  private boolean irregularReported;

  TensorRegion(ByteSource source, FileLayout layout, Limits limits, ContentSink sink) {
    this.source = source;
    this.layout = layout;
    this.limits = limits;
    this.sink = sink;
    this.composites = new CompositeRules(limits, sink);
    this.end = layout.firstDescriptor();
    this.due = end;
  }

  void read(List<IndexEntry> inFileOrder, Consumer<HurrayFile.Entry> tensors) throws IOException {
    sink.onPadding(FileLayout.HEADER_BYTES, end);
    for (IndexEntry entry : inFileOrder) {
      DescriptorDecoder.Outcome outcome = readDescriptor(entry);
      if (outcome == null) {
        composites.addUnknown(true);
        due = -1;
        continue;
      }
      composites.add(outcome, entry.descriptorOffset());
      long[] sizes = outcome.bufferSizes();
      long[] offsets = sizes == null ? null : locateBuffers(entry, sizes);
      DecodedDescriptor descriptor = outcome.descriptor();
      if (offsets == null) {
        due = -1;
      } else if (descriptor != null) {
        checkHandles(descriptor, entry.descriptorOffset());
        sink.onTensor(descriptor, offsets);
        tensors.accept(
            new HurrayFile.Entry(
                entry.name(), descriptor, Arrays.stream(offsets).boxed().toList()));
      }
    }
    checkGapBefore(layout.metadataOffset());
    composites.end(layout.metadataOffset());
  }

  private DescriptorDecoder.@Nullable Outcome readDescriptor(IndexEntry entry) throws IOException {
    long offset = entry.descriptorOffset();
    String what = "the descriptor of " + entry.quoted();
    FileLayout.checkAligned(what, offset, SECTION_ALIGNMENT, entry.at(), sink);
    if (!checkPlace(what, offset, entry.descriptorLength(), entry.at())) {
      return null;
    }
    if (end == layout.firstDescriptor()
        && due == end
        && offset != end
        && !isDescriptorAt(end, offset)) {
      sink.report(
          Rule.REGION_OUT_OF_BOUNDS,
          FileLayout.FIRST_DESCRIPTOR,
          "first_descriptor_offset is " + end + "; the first descriptor is at " + offset);
    } else {
      checkGapBefore(offset);
    }
    FindingSink local = new CountingSink(sink, offset);
    // One read serves for a usual descriptor. A long one is read once its length has been checked.
    long listed = entry.descriptorLength();
    boolean isUsual = listed >= DescriptorHeader.PREFIX_BYTES && listed <= USUAL_DESCRIPTOR_BYTES;
    byte[] bytes = Sources.read(source, offset, isUsual ? listed : DescriptorHeader.PREFIX_BYTES);
    int length = DescriptorHeader.length(bytes, limits, local);
    if (length < 0) {
      return null;
    }
    if (length != entry.descriptorLength()) {
      sink.report(
          Rule.INDEX_LENGTH_MISMATCH,
          entry.at() + IndexEntry.DESCRIPTOR_LENGTH,
          "the index gives "
              + what
              + " "
              + entry.descriptorLength()
              + " bytes; it declares "
              + length);
      return null;
    }
    end = offset + length;
    return DescriptorDecoder.decodeWhole(
        isUsual ? bytes : Sources.read(source, offset, length), local);
  }

  /** Returns where each buffer starts, or null after reporting why that cannot be told. */
  private long @Nullable [] locateBuffers(IndexEntry entry, long[] sizes) throws IOException {
    String what = "the data of " + entry.quoted();
    long start = entry.dataOffset();
    long field = entry.at() + IndexEntry.DATA_OFFSET;
    long[] offsets = new long[sizes.length];
    if (!checkDataLength(entry, what, sizes, offsets)) {
      return null;
    }
    if (Arrays.stream(sizes).allMatch(size -> size == 0)) {
      if (sizes.length > 0 && start % layout.dataAlignment() != 0) {
        irregular(field, what + " is empty, and its offset should still be aligned");
      }
      // A head's offset means nothing, and an empty tensor's need only be in the file.
      due = Unsigned.alignUp(end, sizes.length == 0 ? SECTION_ALIGNMENT : layout.dataAlignment());
      return sizes.length == 0
              || FileLayout.checkWithin(what, start, 0, 0, source.size(), field, sink)
          ? offsets
          : null;
    }
    FileLayout.checkAligned(what, start, layout.dataAlignment(), field, sink);
    if (!checkPlace(what, start, entry.dataLength(), field)) {
      return null;
    }
    if (start > Unsigned.alignUp(end, layout.dataAlignment())) {
      irregular(end, what + " starts at " + start + ", past the next aligned offset");
    }
    for (int i = 0; i < sizes.length; i++) {
      offsets[i] = sizes[i] == 0 ? start : start + offsets[i];
      if (sizes[i] != 0) {
        sink.onPadding(end, offsets[i]);
        end = offsets[i] + sizes[i];
      }
    }
    due = Unsigned.alignUp(end, layout.dataAlignment());
    return offsets;
  }

  /**
   * Fills {@code offsets} from the start of the data, and checks the entry's length against them.
   */
  private boolean checkDataLength(IndexEntry entry, String what, long[] sizes, long[] offsets) {
    long length = 0;
    long withEmptyTail = 0;
    for (int i = 0; i < sizes.length; i++) {
      offsets[i] = Unsigned.alignUp(length, layout.dataAlignment());
      if (sizes[i] != 0 && !Unsigned.fits(offsets[i], sizes[i], source.size())) {
        sink.report(
            Rule.REGION_OUT_OF_BOUNDS,
            entry.descriptorOffset(),
            "buffer "
                + i
                + " of "
                + entry.quoted()
                + " needs "
                + Unsigned.text(sizes[i])
                + " bytes; the file has "
                + source.size());
        return false;
      }
      withEmptyTail = offsets[i] + sizes[i];
      length = sizes[i] == 0 ? length : withEmptyTail;
    }
    // The padding before an empty last buffer may be counted or not.
    if (entry.dataLength() == length || entry.dataLength() == withEmptyTail) {
      return true;
    }
    sink.report(
        Rule.INDEX_LENGTH_MISMATCH,
        entry.at() + IndexEntry.DATA_LENGTH,
        "the index gives "
            + what
            + " "
            + Unsigned.text(entry.dataLength())
            + " bytes; its buffers take "
            + withEmptyTail);
    return false;
  }

  private boolean checkPlace(String what, long offset, long length, long field) {
    if (!FileLayout.checkWithin(
        what, offset, length, layout.firstDescriptor(), layout.metadataOffset(), field, sink)) {
      return false;
    }
    if (offset < end) {
      sink.report(
          Rule.REGION_OVERLAP,
          field,
          what + " starts at " + offset + "; the region before it ends at " + end);
    }
    return offset >= end;
  }

  private void checkGapBefore(long next) throws IOException {
    if (due < 0) {
      return;
    }
    // Writers pad either to 8 or to the data alignment, so a lost tensor starts at one of the two.
    for (long at :
        new long[] {
          Unsigned.alignUp(end, SECTION_ALIGNMENT), Unsigned.alignUp(end, layout.dataAlignment())
        }) {
      if (isDescriptorAt(at, next)) {
        sink.report(
            Rule.TENSOR_NOT_INDEXED, at, "a descriptor starts here; the index must list it");
        return;
      }
    }
    if (next != due) {
      irregular(end, "padding runs from here to " + next + "; it should run to " + due);
    }
    sink.onPadding(end, next);
  }

  private boolean isDescriptorAt(long offset, long next) throws IOException {
    return offset + DescriptorHeader.BYTES <= next
        && DescriptorHeader.isStart(Sources.read(source, offset, DescriptorHeader.PREFIX_BYTES));
  }

  // A writer that pads its own way does so throughout.
  private void irregular(long offset, String message) {
    if (!irregularReported) {
      irregularReported = true;
      sink.report(Rule.PADDING_IRREGULAR, offset, message);
    }
  }

  private void checkHandles(DecodedDescriptor descriptor, long offset) {
    for (int i = 0; i < descriptor.buffers().size(); i++) {
      BufferHandle handle = descriptor.buffers().get(i);
      long at = offset + descriptor.handleOffset(i);
      if (handle.byteSize() != 0 && handle.alignment() > layout.dataAlignment()) {
        sink.report(
            Rule.HANDLE_NOT_FOR_FILE,
            at + HandleLayout.ALIGNMENT,
            "alignment is "
                + handle.alignment()
                + "; the file gives only "
                + layout.dataAlignment());
      }
      if (handle.syncMode() != SyncMode.PRODUCER_SYNCED) {
        sink.report(
            Rule.HANDLE_NOT_FOR_FILE,
            at + HandleLayout.SYNC_MODE,
            "sync mode is " + handle.syncMode() + "; in a file it should be producer_synced");
      }
    }
  }
}
