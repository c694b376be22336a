package io.hurray4j.codec;

import io.hurray4j.codec.internal.bytes.MappedList;
import io.hurray4j.codec.internal.container.ContentSink;
import io.hurray4j.codec.internal.container.FileDecoder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * A {@code .hrry} file, opened by its index. Opening checks everything but the contents of buffers,
 * which it does not read. Usable from any thread; whoever opens it closes it.
 *
 * <pre>{@code
 * try (HurrayFile file = HurrayFile.open(path)) {
 *   HurrayFile.Entry weights = file.find("weights").orElseThrow();
 *   ByteSource bytes = file.buffer(weights, 0);
 * }
 * }</pre>
 */
public final class HurrayFile implements TensorFile {
  /**
   * One tensor.
   *
   * @param bufferOffsets where each buffer starts in the file; of an empty one, anywhere
   */
  public record Entry(String name, TensorDescriptor descriptor, List<Long> bufferOffsets) {
    public Entry {
      bufferOffsets = List.copyOf(bufferOffsets);
    }
  }

  private final ByteSource source;
  private final Map<String, Entry> byName = new LinkedHashMap<>();
  private final Map<String, MetadataValue> metadata = new LinkedHashMap<>();
  private final List<Entry> entries;
  private final int dataAlignment;

  private HurrayFile(ByteSource source, Limits limits) throws IOException {
    this.source = source;
    this.dataAlignment =
        FileDecoder.read(
            source, limits, ContentSink.STRICT, entry -> byName.put(entry.name(), entry), metadata);
    this.entries = List.copyOf(byName.values());
  }

  /**
   * Opens a file under the default {@link Limits}.
   *
   * @throws FormatException for the first rule broken, with its offset in the file
   */
  public static HurrayFile open(Path file) throws IOException {
    return open(ByteSource.open(file), Limits.defaults());
  }

  /** Opens {@code source}, which it takes over and closes, also if this throws. */
  public static HurrayFile open(ByteSource source, Limits limits) throws IOException {
    try {
      return new HurrayFile(source, limits);
    } catch (IOException | RuntimeException | Error failure) {
      source.close();
      throw failure;
    }
  }

  /** Returns the tensors in the order they were written, so a head comes before its members. */
  public List<Entry> entries() {
    return entries;
  }

  /** Returns the tensor of exactly this name. */
  public Optional<Entry> find(String name) {
    return Optional.ofNullable(byName.get(name));
  }

  /** Returns the key-value section, in the file's order. */
  public Map<String, MetadataValue> metadata() {
    return Collections.unmodifiableMap(metadata);
  }

  /** Returns the power of two that every buffer's offset is a multiple of. */
  public int dataAlignment() {
    return dataAlignment;
  }

  /** Returns one buffer's bytes, which can be read until this file is closed. */
  public ByteSource buffer(Entry entry, int index) {
    return source.slice(
        entry.bufferOffsets().get(index), entry.descriptor().buffers().get(index).byteSize());
  }

  @Override
  public List<Item> tensors() {
    return new MappedList<>(entries, this::item);
  }

  private Item item(Entry entry) {
    return new Item(
        entry.name(),
        entry.descriptor(),
        IntStream.range(0, entry.bufferOffsets().size()).mapToObj(i -> buffer(entry, i)).toList());
  }

  @Override
  public Map<String, MetadataValue> keyValues() {
    return metadata();
  }

  @Override
  public void close() throws IOException {
    source.close();
  }
}
