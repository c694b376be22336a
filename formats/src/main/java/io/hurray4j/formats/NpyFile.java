package io.hurray4j.formats;

import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.TensorFile;
import io.hurray4j.codec.internal.bytes.PendingFile;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * A NumPy {@code .npy} file of version 1, 2 or 3, seen as a Hurray tensor. Opening it reads only
 * the header, which is parsed and never evaluated. Usable from any thread; whoever opens it closes
 * it.
 *
 * <pre>{@code
 * try (NpyFile array = NpyFile.open(path)) {
 *   writer.write("weights", array.descriptor(), List.of(array.buffer()));
 * }
 * }</pre>
 */
public final class NpyFile implements TensorFile {
  private final ByteSource source;
  private final TensorDescriptor descriptor;
  private final ByteSource buffer;

  private NpyFile(ByteSource source, Limits limits) throws IOException {
    NpyHeader header = NpyHeader.read(source, limits);
    NpyType type = NpyType.parse(header.descr());
    BigInteger needed =
        header.shape().elementCount().multiply(BigInteger.valueOf(type.itemBytes()));
    long found = source.size() - header.length();
    int comparison = needed.compareTo(BigInteger.valueOf(found));
    if (comparison != 0) {
      throw NpyHeader.malformed(
          comparison > 0 ? source.size() : header.length() + needed.longValueExact(),
          type.element()
              + " "
              + header.shape()
              + " needs "
              + needed
              + " bytes of data; found "
              + found
              + (comparison > 0 ? "" : ". A file holds one array and nothing after it"));
    }
    ByteSource data = source.slice(header.length(), found);
    this.source = source;
    this.descriptor =
        Dense.describe(
            "the array",
            type.element(),
            header.shape(),
            header.fortranOrder() && header.shape().rank() > 0
                ? Layout.COLUMN_MAJOR
                : Layout.ROW_MAJOR);
    this.buffer =
        type.swappedBytes() > 1
            ? new Recoded.Swapped(data, type.swappedBytes())
            : Dense.packed(type.element(), data);
  }

  /**
   * Opens a file under the default {@link Limits}.
   *
   * @throws MalformedFileException if it is damaged, or its header is larger than a descriptor may
   *     be
   * @throws NotRepresentableException if it holds objects, text, dates, records or the like
   */
  public static NpyFile open(Path file) throws IOException {
    return open(ByteSource.open(file), Limits.defaults());
  }

  /** Opens {@code source}, which it takes over and closes, also if this throws. */
  public static NpyFile open(ByteSource source, Limits limits) throws IOException {
    try {
      return new NpyFile(source, limits);
    } catch (IOException | RuntimeException | Error failure) {
      source.close();
      throw failure;
    }
  }

  /** Returns what the array is: row-major, or column-major if it is in Fortran order. */
  public TensorDescriptor descriptor() {
    return descriptor;
  }

  /**
   * Returns the elements as Hurray stores them: little-endian, with booleans packed to bits. They
   * are converted as they are read, which they can be until this file is closed.
   */
  public ByteSource buffer() {
    return buffer;
  }

  /** Returns the one array, which has no name. */
  @Override
  public List<Item> tensors() {
    return List.of(new Item(null, descriptor, List.of(buffer)));
  }

  @Override
  public Map<String, MetadataValue> keyValues() {
    return Map.of();
  }

  /**
   * Writes a dense tensor to a file that appears whole or not at all. Statistics and the handle's
   * placement are not written.
   *
   * @param buffer the tensor's buffer 0, of the size that its handle declares
   * @throws NotRepresentableException before anything is written, if NumPy has no such tensor
   */
  public static void write(Path file, TensorDescriptor descriptor, ByteSource buffer)
      throws IOException {
    try (PendingFile pending = PendingFile.create(file)) {
      write(pending.channel(), descriptor, buffer);
      pending.commit();
    }
  }

  /** As the other {@code write}, to a blocking channel that the caller closes. */
  public static void write(WritableByteChannel out, TensorDescriptor descriptor, ByteSource buffer)
      throws IOException {
    Dense dense = new Dense(NpyHeader.FORMAT, "the tensor", descriptor);
    boolean fortranOrder = dense.order().equals(Layout.COLUMN_MAJOR);
    String descr = NpyType.descr(descriptor.elementType());
    if (descr == null) {
      throw dense.refusal("the type " + descriptor.elementType());
    }
    ByteSource header = ByteSource.wrap(NpyHeader.encode(descr, fortranOrder, descriptor.shape()));
    Dense.copy(List.of(header, dense.unpacked(buffer)), out);
  }

  @Override
  public void close() throws IOException {
    source.close();
  }
}
