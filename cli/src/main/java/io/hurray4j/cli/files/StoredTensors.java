package io.hurray4j.cli.files;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.HurrayFile;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.StreamReader;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.formats.NpyFile;
import io.hurray4j.formats.SafetensorsFile;
import java.io.IOException;
import java.nio.channels.ReadableByteChannel;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The tensors of an input, in the order they were written, with buffers that can be read in any
 * order until the input is closed. A pipe is first copied to a temporary file.
 */
public record StoredTensors(List<Entry> entries, Map<String, MetadataValue> metadata) {
  /** A tensor, and its name if its format has names. */
  public record Entry(
      @Nullable String name, TensorDescriptor descriptor, List<ByteSource> buffers) {}

  public static StoredTensors read(Input input, InputFormat kind) throws IOException {
    return switch (kind) {
      case FILE -> of(HurrayFile.open(input.source(), Limits.defaults()));
      case NPY -> of(NpyFile.open(input.source(), Limits.defaults()));
      case SAFETENSORS -> of(SafetensorsFile.open(input.source(), Limits.defaults()));
      case DESCRIPTOR, STREAM -> ofStream(input.source());
      case HANDLE, TABLE -> throw new IllegalArgumentException("a " + kind + " has no tensors");
    };
  }

  private static StoredTensors of(HurrayFile file) {
    List<Entry> entries = new ArrayList<>();
    for (HurrayFile.Entry entry : file.entries()) {
      List<ByteSource> buffers =
          IntStream.range(0, entry.bufferOffsets().size())
              .mapToObj(i -> file.buffer(entry, i))
              .toList();
      entries.add(new Entry(entry.name(), entry.descriptor(), buffers));
    }
    return new StoredTensors(entries, file.metadata());
  }

  private static StoredTensors of(NpyFile file) {
    return new StoredTensors(
        List.of(new Entry(null, file.descriptor(), List.of(file.buffer()))), Map.of());
  }

  private static StoredTensors of(SafetensorsFile file) {
    Map<String, MetadataValue> metadata = new LinkedHashMap<>();
    file.metadata().forEach((key, text) -> metadata.put(key, new MetadataValue.Utf8(text)));
    return new StoredTensors(
        file.entries().stream()
            .map(entry -> new Entry(entry.name(), entry.descriptor(), List.of(entry.buffer())))
            .toList(),
        metadata);
  }

  private static StoredTensors ofStream(ByteSource source) throws IOException {
    // Once the reader has reached the end, every buffer is known to lie within the source.
    List<TensorDescriptor> descriptors = new ArrayList<>();
    StreamReader reader = StreamReader.wrap(source.newChannel(), Limits.defaults());
    for (TensorDescriptor next = reader.next(); next != null; next = reader.next()) {
      descriptors.add(next);
      checkCount(descriptors.size());
    }
    List<Entry> entries = new ArrayList<>();
    long at = 0;
    for (TensorDescriptor descriptor : descriptors) {
      at += descriptor.encodedLength();
      List<ByteSource> buffers = new ArrayList<>();
      for (BufferHandle handle : descriptor.buffers()) {
        buffers.add(source.slice(at, handle.byteSize()));
        at += handle.byteSize();
      }
      entries.add(new Entry(null, descriptor, buffers));
    }
    return new StoredTensors(entries, Map.of());
  }

  /** Refuses more items than a command that holds a list of them all may take. */
  public static void checkCount(int count) throws CommandException {
    int most = Limits.defaults().maxTensors();
    if (count > most) {
      throw CommandException.invalid(
          Rule.LIMIT_EXCEEDED + ": this command takes at most " + most + " items");
    }
  }

  /** Returns how many tensors follow this one as its members: 0 unless it is a head. */
  public static long memberCount(TensorDescriptor descriptor) {
    return descriptor.layout() instanceof Layout.Composite head ? head.memberCount() : 0;
  }

  /** Returns the tensor at {@code position}, and its members if it has any. */
  public List<Entry> withMembers(int position) {
    int end = position;
    for (long wanted = 1; wanted > 0; wanted--) {
      wanted += memberCount(entries.get(end++).descriptor());
    }
    return entries.subList(position, end);
  }

  /** Returns the tensors one at a time. */
  TensorInput inOrder() {
    Iterator<Entry> rest = entries.iterator();
    return new TensorInput() {
      private Iterator<ByteSource> buffers = Collections.emptyIterator();

      @Override
      public @Nullable Item next() {
        if (!rest.hasNext()) {
          return null;
        }
        Entry entry = rest.next();
        buffers = entry.buffers().iterator();
        return new Item(entry.name(), entry.descriptor());
      }

      @Override
      public ReadableByteChannel nextBuffer() {
        return buffers.next().newChannel();
      }

      @Override
      public Map<String, MetadataValue> metadata() {
        return metadata;
      }
    };
  }
}
