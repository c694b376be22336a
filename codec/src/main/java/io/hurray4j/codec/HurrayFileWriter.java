package io.hurray4j.codec;

import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.bytes.PendingFile;
import io.hurray4j.codec.internal.container.FileEncoder;
import io.hurray4j.codec.internal.container.FileLayout;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes a {@code .hrry} file in one pass, with a CRC on its index. For one thread at a time;
 * whoever creates it closes it.
 *
 * <pre>{@code
 * try (HurrayFileWriter writer = HurrayFileWriter.create(path, HurrayFileWriter.Options.defaults())) {
 *   writer.write("bias", TensorDescriptor.of(ElementType.INT8, 3), List.of(ByteSource.wrap(bytes)));
 *   writer.commit();
 * }
 * }</pre>
 */
public final class HurrayFileWriter implements Closeable {
  /**
   * What the header has to say before the first tensor.
   *
   * @param metadata the key-value section, written in this map's order
   * @param dataAlignment a power of two from 4096 to 2 MiB
   * @param sortedIndex whether the index is sorted by name
   */
  public record Options(
      Map<String, MetadataValue> metadata, int dataAlignment, boolean sortedIndex) {
    public Options {
      metadata = Collections.unmodifiableMap(new LinkedHashMap<>(metadata));
      FileLayout.checkDataAlignment(dataAlignment, FindingSink.THROWING);
    }

    /** Returns no metadata, data aligned to 4096, and a sorted index. */
    public static Options defaults() {
      return new Options(Map.of(), FileLayout.MIN_DATA_ALIGNMENT, true);
    }

    /** Returns these options with other metadata. */
    public Options withMetadata(Map<String, MetadataValue> metadata) {
      return new Options(metadata, dataAlignment, sortedIndex);
    }
  }

  private final FileEncoder encoder;
  private final @Nullable PendingFile pending;

  private HurrayFileWriter(FileEncoder encoder, @Nullable PendingFile pending) {
    this.encoder = encoder;
    this.pending = pending;
  }

  /**
   * Starts a file that appears whole at {@link #commit()}, or not at all. Until then the bytes go
   * to a hidden file beside it, and a file that is already there stays as it is. The new file keeps
   * that one's owner, group and permissions.
   *
   * @throws java.nio.file.FileSystemException if that file is read-only, or its owner cannot be
   *     kept
   */
  public static HurrayFileWriter create(Path file, Options options) throws IOException {
    PendingFile pending = PendingFile.create(file);
    try {
      return new HurrayFileWriter(new FileEncoder(pending.channel(), options), pending);
    } catch (IOException | RuntimeException failure) {
      pending.close();
      throw failure;
    }
  }

  /** Starts a file on a blocking channel, such as a pipe, which the caller closes. */
  public static HurrayFileWriter wrap(WritableByteChannel channel, Options options)
      throws IOException {
    return new HurrayFileWriter(new FileEncoder(channel, options), null);
  }

  /**
   * Writes a tensor, as {@link StreamWriter#write} does. Its handles are made true of the file:
   * {@code producer_synced}, and aligned to no more than the data is.
   *
   * @throws FormatException if the name is empty, too long or taken; nothing is written then
   */
  public void write(String name, TensorDescriptor descriptor, List<? extends ByteSource> buffers)
      throws IOException {
    encoder.write(name, descriptor, buffers);
  }

  /**
   * Writes the index and makes the file appear, flushed to the disk.
   *
   * @throws FormatException if a composite still lacks members
   */
  public void commit() throws IOException {
    encoder.finish();
    if (pending != null) {
      pending.commit();
    }
  }

  /** Discards the file, unless it was committed. */
  @Override
  public void close() throws IOException {
    if (pending != null) {
      pending.close();
    }
  }
}
