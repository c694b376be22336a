package io.hurray4j.cli.check;

import io.hurray4j.cli.files.Input;
import io.hurray4j.cli.files.InputFormat;
import io.hurray4j.cli.files.Sha256;
import io.hurray4j.cli.files.StoredTensors;
import io.hurray4j.cli.files.TensorInput;
import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.BufferTable;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.TensorDescriptor;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What {@code inspect} found in an input. Bare handles and tables have no tensors. Nothing is
 * printed until all has been read, so that a bad input never looks like a short one.
 */
record Inspection(
    InputFormat kind,
    List<BufferHandle> handles,
    List<Entry> tensors,
    Map<String, MetadataValue> metadata) {
  /** A tensor, with the digest of each buffer if they were asked for and there is data. */
  record Entry(@Nullable String name, TensorDescriptor descriptor, @Nullable List<String> sha256) {}

  static Inspection read(Input input, InputFormat kind, boolean sha256) throws IOException {
    return switch (kind) {
      case HANDLE -> new Inspection(kind, readHandles(input.binaryOrHex()), List.of(), Map.of());
      case TABLE -> {
        byte[] table = input.binaryOrHex().readNBytes(TensorInput.PAST_ANY_TABLE);
        yield new Inspection(kind, BufferTable.decode(table, 0).handles(), List.of(), Map.of());
      }
      case DESCRIPTOR -> {
        TensorDescriptor descriptor = TensorDescriptor.decode(input.peekDescriptor(), 0);
        yield new Inspection(kind, List.of(), List.of(new Entry(null, descriptor, null)), Map.of());
      }
      case STREAM, FILE, NPY, SAFETENSORS ->
          readTensors(kind, TensorInput.open(input, kind), sha256);
    };
  }

  private static List<BufferHandle> readHandles(InputStream in) throws IOException {
    List<BufferHandle> handles = new ArrayList<>();
    InputStream buffered = new BufferedInputStream(in);
    byte[] bytes = buffered.readNBytes(BufferHandle.BYTES);
    do {
      try {
        handles.add(BufferHandle.decode(bytes, 0));
      } catch (FormatException e) {
        throw new FormatException(
            e.finding().shiftedBy((long) handles.size() * BufferHandle.BYTES));
      }
      StoredTensors.checkCount(handles.size());
      bytes = buffered.readNBytes(BufferHandle.BYTES);
    } while (bytes.length > 0);
    return handles;
  }

  private static Inspection readTensors(InputFormat kind, TensorInput input, boolean sha256)
      throws IOException {
    List<Entry> tensors = new ArrayList<>();
    for (TensorInput.Item item = input.next(); item != null; item = input.next()) {
      List<String> digests = new ArrayList<>();
      for (BufferHandle handle : sha256 ? item.descriptor().buffers() : List.<BufferHandle>of()) {
        digests.add(Sha256.of(input.nextBuffer(), handle.byteSize()));
      }
      tensors.add(new Entry(item.name(), item.descriptor(), sha256 ? digests : null));
      StoredTensors.checkCount(tensors.size());
    }
    return new Inspection(kind, List.of(), tensors, input.metadata());
  }
}
