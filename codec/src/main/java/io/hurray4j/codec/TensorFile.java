package io.hurray4j.codec;

import java.io.Closeable;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An open file of tensors, whatever its format: a {@link HurrayFile}, or a {@code .npy} file, a
 * {@code .safetensors} file or a sharded checkpoint of the formats module. Usable from any thread;
 * whoever opens it closes it.
 *
 * <pre>{@code
 * for (TensorFile.Item tensor : file.tensors()) {
 *   stream.write(tensor.descriptor(), tensor.buffers());
 * }
 * }</pre>
 */
public interface TensorFile extends Closeable {
  /**
   * One tensor.
   *
   * @param name null if the format has no names
   * @param buffers as Hurray stores them. They can be read until the file is closed
   */
  record Item(@Nullable String name, TensorDescriptor descriptor, List<ByteSource> buffers) {
    public Item {
      buffers = List.copyOf(buffers);
    }
  }

  /** Returns the tensors in the file's order, so a composite's head comes before its members. */
  List<Item> tensors();

  /**
   * Returns the file's metadata as Hurray's key-value section would hold it, in the file's order.
   */
  Map<String, MetadataValue> keyValues();

  /**
   * Returns the name of each tensor that Hurray cannot represent, with a sentence that says why.
   * Such tensors are not among {@link #tensors()}. Only a file from {@code openRepresentable} has
   * any, since {@code open} refuses a file that has one.
   */
  default Map<String, String> refused() {
    return Map.of();
  }
}
