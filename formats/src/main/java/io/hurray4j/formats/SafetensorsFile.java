package io.hurray4j.formats;

import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.PendingFile;
import java.io.Closeable;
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
public final class SafetensorsFile implements Closeable {
  /**
   * One tensor.
   *
   * @param buffer its buffer 0 as Hurray stores it, so with booleans packed to bits. That of an
   *     opened file can be read until the file is closed
   */
  public record Entry(String name, TensorDescriptor descriptor, ByteSource buffer) {}

  private final ByteSource source;
  private final Map<String, Entry> byName = new LinkedHashMap<>();
  private final Map<String, String> metadata = new LinkedHashMap<>();
  private final List<Entry> entries;

  private SafetensorsFile(ByteSource source, Limits limits) throws IOException {
    this.source = source;
    this.entries = SafetensorsDecoder.read(source, limits, metadata);
    entries.forEach(entry -> byName.put(entry.name(), entry));
  }

  /**
   * Opens a file under the default {@link Limits}.
   *
   * @throws MalformedFileException if it is damaged, or passes the limit on metadata or on tensors
   * @throws NotRepresentableException if a tensor has a type or a shape that Hurray lacks
   */
  public static SafetensorsFile open(Path file) throws IOException {
    return open(ByteSource.open(file), Limits.defaults());
  }

  /** Opens {@code source}, which it takes over and closes, also if this throws. */
  public static SafetensorsFile open(ByteSource source, Limits limits) throws IOException {
    try {
      return new SafetensorsFile(source, limits);
    } catch (IOException | RuntimeException | Error failure) {
      source.close();
      throw failure;
    }
  }

  /** Returns the tensors in the order of the header. */
  public List<Entry> entries() {
    return entries;
  }

  /** Returns the tensor of exactly this name. */
  public Optional<Entry> find(String name) {
    return Optional.ofNullable(byName.get(name));
  }

  /** Returns the header's {@code __metadata__}, in its order. */
  public Map<String, String> metadata() {
    return Collections.unmodifiableMap(metadata);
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
