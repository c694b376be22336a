package io.hurray4j.cli.convert;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.files.Descriptions;
import io.hurray4j.cli.files.InputFormat;
import io.hurray4j.cli.files.Keys;
import io.hurray4j.cli.files.StoredTensors;
import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.HurrayFileWriter;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.StreamWriter;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.codec.TensorDescriptor;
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
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Tensors on their way into one format. What would change their meaning is refused, and whatever
 * else the format has no place for is among the {@link #losses()}.
 *
 * @param key the name of tensors that have none
 */
public record Conversion(StoredTensors tensors, String key, InputFormat target) {
  private static final int KEYS_SHOWN = 8;

  public void write(WritableByteChannel out) throws IOException {
    switch (target) {
      case FILE -> writeFile(out);
      case STREAM -> writeStream(out);
      case NPY -> writeNpy(out);
      case SAFETENSORS -> writeSafetensors(out);
      case HANDLE, TABLE, DESCRIPTOR ->
          throw new IllegalStateException("a " + target + " has no data");
    }
  }

  private void writeFile(WritableByteChannel out) throws IOException {
    HurrayFileWriter.Options options =
        new HurrayFileWriter.Options(tensors.metadata(), dataAlignment(), true);
    try (HurrayFileWriter writer = HurrayFileWriter.wrap(out, options)) {
      for (int i = 0; i < tensors.entries().size(); i++) {
        StoredTensors.Entry entry = tensors.entries().get(i);
        writer.write(name(i), entry.descriptor(), entry.buffers());
      }
      writer.commit();
    }
  }

  private int dataAlignment() {
    long most = handles().mapToLong(BufferHandle::alignment).max().orElse(0);
    return Math.clamp(most, FileLayout.MIN_DATA_ALIGNMENT, FileLayout.MAX_DATA_ALIGNMENT);
  }

  private void writeStream(WritableByteChannel out) throws IOException {
    StreamWriter writer = StreamWriter.wrap(out);
    for (StoredTensors.Entry entry : tensors.entries()) {
      writer.write(entry.descriptor(), entry.buffers());
    }
    writer.finish();
  }

  private void writeNpy(WritableByteChannel out) throws IOException {
    int count = tensors.entries().size();
    if (count != 1) {
      throw CommandException.invalid(
          ".npy holds one tensor; found " + count + (count == 0 ? "" : ". --tensor chooses one"));
    }
    StoredTensors.Entry entry = tensors.entries().getFirst();
    NpyFile.write(out, entry.descriptor(), elements(entry));
  }

  private void writeSafetensors(WritableByteChannel out) throws IOException {
    List<SafetensorsFile.Entry> entries = new ArrayList<>();
    for (StoredTensors.Entry entry : tensors.entries()) {
      entries.add(
          new SafetensorsFile.Entry(name(entries.size()), entry.descriptor(), elements(entry)));
    }
    Map<String, String> metadata = new LinkedHashMap<>();
    tensors.metadata().forEach((name, value) -> metadata.put(name, Descriptions.inFull(value)));
    SafetensorsFile.write(out, entries, metadata);
  }

  // The head of a composite has no buffer. The writers refuse it by name.
  private static ByteSource elements(StoredTensors.Entry entry) {
    return entry.buffers().isEmpty() ? ByteSource.wrap(new byte[0]) : entry.buffers().getFirst();
  }

  private String name(int position) {
    String own = tensors.entries().get(position).name();
    return own != null
        ? own
        : Keys.ofUnnamed(
            key,
            position,
            position == 0 && tensors.withMembers(0).size() == tensors.entries().size());
  }

  /** Returns a sentence for each kind of thing that the input has and the output lacks. */
  List<String> losses() {
    List<String> lost = new ArrayList<>();
    if (target == InputFormat.STREAM || target == InputFormat.NPY) {
      note(
          lost,
          "has no names; left out",
          tensors.entries().stream().map(StoredTensors.Entry::name).filter(Objects::nonNull));
      note(lost, "has no metadata; left out", tensors.metadata().keySet().stream());
    } else if (target == InputFormat.SAFETENSORS) {
      note(
          lost,
          "has only text for metadata; written as text",
          tensors.metadata().entrySet().stream()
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
    return IntStream.range(0, tensors.entries().size())
        .filter(i -> test.test(tensors.entries().get(i).descriptor()))
        .mapToObj(this::name);
  }

  private Stream<String> namesWithHandle(Predicate<BufferHandle> test) {
    return names(tensor -> tensor.buffers().stream().anyMatch(test));
  }

  private Stream<BufferHandle> handles() {
    return tensors.entries().stream().flatMap(entry -> entry.descriptor().buffers().stream());
  }
}
