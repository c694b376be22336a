package io.hurray4j.cli.check;

import io.hurray4j.cli.files.Input;
import io.hurray4j.cli.files.InputFormat;
import io.hurray4j.cli.files.ItemLimit;
import io.hurray4j.cli.files.Sha256;
import io.hurray4j.cli.files.TensorInput;
import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.BufferTable;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.TensorFile;
import io.hurray4j.codec.internal.bytes.HeapBudget;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What {@code inspect} found in an input. Bare handles and tables have no tensors. Nothing is
 * printed until all has been read, so that a bad input never looks like a short one.
 *
 * @param refusals why each tensor that Hurray cannot represent is not among {@code tensors}
 */
record Inspection(
    InputFormat kind,
    List<BufferHandle> handles,
    List<Entry> tensors,
    Map<String, MetadataValue> metadata,
    Collection<String> refusals) {
  private static final int ENTRY_BYTES = 40;
  private static final int DIGEST_BYTES = 200;

  /** A tensor, with the digest of each buffer if they were asked for and there is data. */
  record Entry(@Nullable String name, TensorDescriptor descriptor, @Nullable List<String> sha256) {}

  static Inspection read(Input input, InputFormat kind, boolean sha256) throws IOException {
    return switch (kind) {
      case HANDLE ->
          new Inspection(kind, readHandles(input.binaryOrHex()), List.of(), Map.of(), List.of());
      case TABLE -> {
        byte[] table = input.binaryOrHex().readNBytes(TensorInput.PAST_ANY_TABLE);
        yield new Inspection(
            kind, BufferTable.decode(table, 0).handles(), List.of(), Map.of(), List.of());
      }
      case DESCRIPTOR -> {
        TensorDescriptor descriptor = TensorDescriptor.decode(input.peekDescriptor(), 0);
        yield new Inspection(
            kind, List.of(), List.of(new Entry(null, descriptor, null)), Map.of(), List.of());
      }
      case STREAM -> {
        List<Entry> tensors = readTensors(TensorInput.open(input, kind), sha256);
        yield new Inspection(kind, List.of(), tensors, Map.of(), List.of());
      }
      case FILE, NPY, SAFETENSORS -> {
        TensorFile file = input.tensorFile(kind);
        List<Entry> tensors = readTensors(TensorInput.of(file), sha256);
        yield new Inspection(kind, List.of(), tensors, file.keyValues(), file.refused().values());
      }
    };
  }

  private static List<BufferHandle> readHandles(InputStream in) throws IOException {
    List<BufferHandle> handles = new ArrayList<>();
    ItemLimit limit = new ItemLimit();
    InputStream buffered = new BufferedInputStream(in);
    byte[] bytes = buffered.readNBytes(BufferHandle.BYTES);
    do {
      try {
        handles.add(BufferHandle.decode(bytes, 0));
      } catch (FormatException e) {
        throw new FormatException(
            e.finding().shiftedBy((long) handles.size() * BufferHandle.BYTES));
      }
      limit.add(null, ENTRY_BYTES);
      bytes = buffered.readNBytes(BufferHandle.BYTES);
    } while (bytes.length > 0);
    return handles;
  }

  private static List<Entry> readTensors(TensorInput input, boolean sha256) throws IOException {
    List<Entry> tensors = new ArrayList<>();
    ItemLimit limit = new ItemLimit();
    for (TensorInput.Item item = input.next(); item != null; item = input.next()) {
      List<String> digests = new ArrayList<>();
      for (BufferHandle handle : sha256 ? item.descriptor().buffers() : List.<BufferHandle>of()) {
        digests.add(Sha256.of(input.nextBuffer(), handle.byteSize()));
      }
      tensors.add(new Entry(item.name(), item.descriptor(), sha256 ? digests : null));
      limit.add(
          item.name(),
          ENTRY_BYTES
              + HeapBudget.bytesOf(item.descriptor())
              + (long) DIGEST_BYTES * digests.size());
    }
    return tensors;
  }
}
