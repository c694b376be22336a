package io.hurray4j.cli.convert;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.files.Descriptions;
import io.hurray4j.cli.files.InputFormat;
import io.hurray4j.cli.files.ItemLimit;
import io.hurray4j.cli.files.Keys;
import io.hurray4j.cli.files.TensorList;
import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.HurrayFileWriter;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.OpaqueBytes;
import io.hurray4j.codec.StreamWriter;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.TensorFile;
import io.hurray4j.codec.internal.bytes.HeapBudget;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.codec.internal.container.FileLayout;
import io.hurray4j.formats.NpyFile;
import io.hurray4j.formats.SafetensorsFile;
import java.io.IOException;
import java.nio.channels.WritableByteChannel;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Writes tensors in one file format. What would change their meaning is refused, and whatever else
 * the format has no place for is among the {@link #losses()}.
 *
 * @param key the name of tensors that have none
 */
public record Conversion(TensorFile input, String key, InputFormat target) {
  private static final int KEYS_SHOWN = 8;
  private static final int ENTRY_BYTES = 240;
  private static final int ENCODED_COPIES = 6;
  private static final long INDEX_ENTRY_BYTES = 34;

  public void write(WritableByteChannel out) throws IOException {
    checkHeap();
    if (target == InputFormat.FILE || target == InputFormat.STREAM) {
      checkValues();
    }
    switch (target) {
      case FILE -> writeFile(out);
      case STREAM -> writeStream(out);
      case NPY -> writeNpy(out);
      case SAFETENSORS -> writeSafetensors(out);
      case HANDLE, TABLE, DESCRIPTOR ->
          throw new IllegalStateException("a " + target + " has no data");
    }
  }

  private void checkValues() throws IOException {
    for (int i = 0; i < input.tensors().size(); i++) {
      Optional<Finding> reserved = ReservedValues.in(input.tensors().get(i));
      if (reserved.isPresent()) {
        throw CommandException.invalid(
            target.ending()
                + " cannot hold tensor "
                + Text.quote(name(i))
                + ": "
                + reserved.get().rule()
                + ": "
                + reserved.get().message()
                + ". A .safetensors file can");
      }
    }
  }

  // A writer holds the whole index or header, and copies it several times as it encodes it.
  private void checkHeap() throws CommandException {
    if (target != InputFormat.FILE && target != InputFormat.SAFETENSORS) {
      return;
    }
    // The input's tensors are counted again, so this budget stands for the reader's as well.
    Limits limits = Limits.defaults();
    HeapBudget heap = new HeapBudget(limits.withMaxHeapBytes(limits.maxHeapBytes() / 3 * 4));
    long bytes = ENCODED_COPIES * metadataBytes();
    for (int i = 0; i < input.tensors().size(); i++) {
      TensorDescriptor tensor = input.tensors().get(i).descriptor();
      long fields =
          target == InputFormat.FILE ? INDEX_ENTRY_BYTES : 80 + 4L * tensor.shape().rank();
      bytes +=
          ENTRY_BYTES + HeapBudget.bytesOf(tensor) + ENCODED_COPIES * (name(i).length() + fields);
    }
    if (!heap.take(bytes)) {
      throw ItemLimit.exceeded(
          heap.refusal("writing " + input.tensors().size() + " tensors and their metadata"));
    }
  }

  private long metadataBytes() {
    return input.keyValues().entrySet().stream()
        .mapToLong(pair -> 3 + pair.getKey().length() + storedBytes(pair.getValue()))
        .sum();
  }

  private static long storedBytes(MetadataValue value) {
    return switch (value) {
      case MetadataValue.Utf8(String text) -> 4L + text.length();
      case MetadataValue.Binary(OpaqueBytes bytes) -> 4L + bytes.toArray().length;
      case MetadataValue.Array array ->
          5 + array.values().stream().mapToLong(Conversion::storedBytes).sum();
      case MetadataValue.Bool ignored -> 1;
      case MetadataValue.Int64 ignored -> Long.BYTES;
      case MetadataValue.Uint64 ignored -> Long.BYTES;
      case MetadataValue.Float64 ignored -> Long.BYTES;
    };
  }

  private void writeFile(WritableByteChannel out) throws IOException {
    HurrayFileWriter.Options options =
        new HurrayFileWriter.Options(input.keyValues(), dataAlignment(), true);
    try (HurrayFileWriter writer = HurrayFileWriter.wrap(out, options)) {
      for (int i = 0; i < input.tensors().size(); i++) {
        TensorFile.Item entry = input.tensors().get(i);
        writer.write(name(i), entry.descriptor(), entry.buffers());
      }
      writer.commit();
    }
  }

  // A stream or a .safetensors file can hold more than a reader of this file would take.
  private Optional<String> whyUnreadable() {
    Limits limits = Limits.defaults();
    int count = input.tensors().size();
    long indexBytes =
        Long.BYTES
            + IntStream.range(0, count)
                .mapToLong(i -> INDEX_ENTRY_BYTES + name(i).getBytes(UTF_8).length)
                .sum();
    if (count > limits.maxTensors()
        || Math.max(indexBytes, metadataBytes()) > limits.maxMetadataBytes()) {
      return Optional.of(
          "the output passes the default limits, so only a reader that raises them will open it: "
              + limits.maxTensors()
              + " tensors, and "
              + limits.maxMetadataBytes()
              + " bytes of index and of metadata");
    }
    return Optional.empty();
  }

  private int dataAlignment() {
    long most = handles().mapToLong(BufferHandle::alignment).max().orElse(0);
    return Math.clamp(most, FileLayout.MIN_DATA_ALIGNMENT, FileLayout.MAX_DATA_ALIGNMENT);
  }

  private void writeStream(WritableByteChannel out) throws IOException {
    StreamWriter writer = StreamWriter.wrap(out);
    for (TensorFile.Item entry : input.tensors()) {
      writer.write(entry.descriptor(), entry.buffers());
    }
    writer.finish();
  }

  private void writeNpy(WritableByteChannel out) throws IOException {
    int count = input.tensors().size();
    if (count != 1) {
      throw CommandException.invalid(
          ".npy holds one tensor; found " + count + (count == 0 ? "" : ". --tensor chooses one"));
    }
    TensorFile.Item entry = input.tensors().getFirst();
    NpyFile.write(out, entry.descriptor(), elements(entry));
  }

  private void writeSafetensors(WritableByteChannel out) throws IOException {
    List<SafetensorsFile.Entry> entries = new ArrayList<>();
    for (TensorFile.Item entry : input.tensors()) {
      entries.add(
          new SafetensorsFile.Entry(name(entries.size()), entry.descriptor(), elements(entry)));
    }
    Map<String, String> metadata = new LinkedHashMap<>();
    input.keyValues().forEach((name, value) -> metadata.put(name, Descriptions.inFull(value)));
    SafetensorsFile.write(out, entries, metadata);
  }

  // The head of a composite has no buffer. The writers refuse it by name.
  private static ByteSource elements(TensorFile.Item entry) {
    return entry.buffers().isEmpty() ? ByteSource.wrap(new byte[0]) : entry.buffers().getFirst();
  }

  private String name(int position) {
    String own = input.tensors().get(position).name();
    return own != null
        ? own
        : Keys.ofUnnamed(
            key,
            position,
            position == 0
                && TensorList.withMembers(input, 0).tensors().size() == input.tensors().size());
  }

  /** Returns a sentence for each kind of thing that the input has and the output lacks. */
  public List<String> losses() {
    List<String> lost = new ArrayList<>();
    if (target == InputFormat.STREAM || target == InputFormat.NPY) {
      note(
          lost,
          "has no names; left out",
          input.tensors().stream().map(TensorFile.Item::name).filter(Objects::nonNull));
      note(lost, "has no metadata; left out", input.keyValues().keySet().stream());
    } else if (target == InputFormat.SAFETENSORS) {
      note(
          lost,
          "has only text for metadata; written as text",
          input.keyValues().entrySet().stream()
              .filter(pair -> !(pair.getValue() instanceof MetadataValue.Utf8))
              .map(Map.Entry::getKey));
    }
    if (target == InputFormat.NPY || target == InputFormat.SAFETENSORS) {
      note(
          lost, "has no statistics; left out of", names(tensor -> tensor.statistics().isPresent()));
      note(
          lost,
          "has no devices, memory classes or sync modes; left out of",
          namesWithHandle(
              handle -> !handle.equals(BufferHandle.cpu(handle.byteSize(), handle.alignment()))));
    } else if (target == InputFormat.FILE) {
      whyUnreadable().ifPresent(lost::add);
      note(
          lost,
          "has only producer_synced buffers, aligned to 2 MiB at most; rewrote the handles of",
          namesWithHandle(
              handle ->
                  handle.syncMode() != SyncMode.PRODUCER_SYNCED
                      || handle.alignment() > FileLayout.MAX_DATA_ALIGNMENT));
    }
    return lost;
  }

  private void note(List<String> lost, String why, Stream<String> names) {
    List<String> all = names.toList();
    if (!all.isEmpty()) {
      lost.add(
          target.ending()
              + " "
              + why
              + ": "
              + all.stream().limit(KEYS_SHOWN).map(Text::quote).collect(Collectors.joining(", "))
              + (all.size() > KEYS_SHOWN ? " and " + (all.size() - KEYS_SHOWN) + " more" : ""));
    }
  }

  private Stream<String> names(Predicate<TensorDescriptor> test) {
    return IntStream.range(0, input.tensors().size())
        .filter(i -> test.test(input.tensors().get(i).descriptor()))
        .mapToObj(this::name);
  }

  private Stream<String> namesWithHandle(Predicate<BufferHandle> test) {
    return names(tensor -> tensor.buffers().stream().anyMatch(test));
  }

  private Stream<BufferHandle> handles() {
    return input.tensors().stream().flatMap(entry -> entry.descriptor().buffers().stream());
  }
}
