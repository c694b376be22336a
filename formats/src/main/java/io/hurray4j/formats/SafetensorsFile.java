package io.hurray4j.formats;

import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.TensorFile;
import io.hurray4j.codec.internal.bytes.HeapBudget;
import io.hurray4j.codec.internal.bytes.MappedList;
import io.hurray4j.codec.internal.bytes.PendingFile;
import java.io.IOException;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A {@code .safetensors} file, seen as Hurray tensors. Opening it reads only the header, and checks
 * that the tensors cover the data exactly. Usable from any thread; whoever opens it closes it.
 *
 * <pre>{@code
 * try (SafetensorsFile model = SafetensorsFile.open(path)) {
 *   for (SafetensorsFile.Entry entry : model.entries()) {
 *     writer.write(entry.name(), entry.descriptor(), List.of(entry.buffer()));
 *   }
 * }
 * }</pre>
 */
public final class SafetensorsFile implements TensorFile {
  /**
   * One tensor.
   *
   * @param buffer its buffer 0 as Hurray stores it, so with booleans packed to bits. That of an
   *     opened file can be read until the file is closed
   */
  public record Entry(String name, TensorDescriptor descriptor, ByteSource buffer) {}

  private final ByteSource source;
  private final SafetensorsDecoder.Header header;
  private final List<Entry> entries;

  private SafetensorsFile(ByteSource source, SafetensorsDecoder.Header header) {
    this.source = source;
    this.header = header;
    this.entries = List.copyOf(header.tensors().values());
  }

  /**
   * Opens a file under the default {@link Limits}.
   *
   * @throws MalformedFileException if it is damaged, or passes a limit
   * @throws NotRepresentableException if a tensor has a type or a shape that Hurray lacks
   */
  public static SafetensorsFile open(Path file) throws IOException {
    return open(ByteSource.open(file), Limits.defaults());
  }

  /**
   * Opens {@code source}, which it takes over and closes, also if this throws. Where the limits on
   * metadata and on tensors are the default ones, the format's own holds instead: a header of
   * 100,000,000 bytes.
   */
  public static SafetensorsFile open(ByteSource source, Limits limits) throws IOException {
    SafetensorsFile file = openRepresentable(source, limits);
    requireNoneRefused(file);
    return file;
  }

  /**
   * Opens {@code source} as {@link #open(ByteSource, Limits)} does, for a caller that needs only
   * some of its tensors. Those that Hurray cannot represent are left out, and listed by {@link
   * #refused()}.
   */
  public static SafetensorsFile openRepresentable(ByteSource source, Limits limits)
      throws IOException {
    return read(source, limits, new HeapBudget(limits));
  }

  static SafetensorsFile read(ByteSource source, Limits limits, HeapBudget heap)
      throws IOException {
    try {
      return new SafetensorsFile(source, SafetensorsDecoder.read(source, limits, heap));
    } catch (IOException | RuntimeException | Error failure) {
      source.close();
      throw failure;
    }
  }

  /** Closes {@code file} and throws, if it has a tensor that was refused. */
  static void requireNoneRefused(TensorFile file) throws IOException {
    if (!file.refused().isEmpty()) {
      file.close();
      throw new NotRepresentableException(file.refused().values().iterator().next());
    }
  }

  @Override
  public Map<String, String> refused() {
    return Collections.unmodifiableMap(header.refused());
  }

  @Override
  public List<Item> tensors() {
    return new MappedList<>(entries, SafetensorsFile::item);
  }

  static Item item(Entry entry) {
    return new Item(entry.name(), entry.descriptor(), List.of(entry.buffer()));
  }

  @Override
  public Map<String, MetadataValue> keyValues() {
    Map<String, MetadataValue> typed = new LinkedHashMap<>();
    header.metadata().forEach((key, text) -> typed.put(key, new MetadataValue.Utf8(text)));
    return Collections.unmodifiableMap(typed);
  }

  /** Returns the tensors in the order of the header. */
  public List<Entry> entries() {
    return entries;
  }

  /** Returns the tensor of exactly this name. */
  public Optional<Entry> find(String name) {
    return Optional.ofNullable(header.tensors().get(name));
  }

  /** Returns the header's {@code __metadata__}, in its order. */
  public Map<String, String> metadata() {
    return Collections.unmodifiableMap(header.metadata());
  }

  /**
   * Writes dense row-major tensors to a file that appears whole or not at all. Statistics and the
   * handles' placement are not written.
   *
   * @throws NotRepresentableException before anything is written, if the format has no such tensor
   */
  public static void write(Path file, List<Entry> tensors, Map<String, String> metadata)
      throws IOException {
    try (PendingFile pending = PendingFile.create(file)) {
      write(pending.channel(), tensors, metadata);
      pending.commit();
    }
  }

  /** As the other {@code write}, to a blocking channel that the caller closes. */
  public static void write(
      WritableByteChannel out, List<Entry> tensors, Map<String, String> metadata)
      throws IOException {
    Dense.copy(SafetensorsEncoder.parts(tensors, metadata), out);
  }

  @Override
  public void close() throws IOException {
    source.close();
  }
}
