package io.hurray4j.runtime;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.HurrayFile;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.FileSource;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.internal.host.DefaultBytes;
import io.hurray4j.runtime.internal.host.HostAllocator;
import io.hurray4j.runtime.internal.host.ImportedStorage;
import io.hurray4j.runtime.internal.host.Storage;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;

/**
 * A {@code .hrry} file whose tensors are read in place, at any size. Usable from any thread. The
 * file must not be changed or cut while a tensor of it is open; replacing it is safe.
 *
 * <pre>{@code
 * try (MappedFile file = MappedFile.open(path, Limits.defaults());
 *     Tensor weights = file.tensor("weights")) {
 *   ...
 * }
 * }</pre>
 */
public final class MappedFile implements AutoCloseable {
  private final HurrayFile index;
  private final DefaultBytes whole;

  private MappedFile(HurrayFile index, DefaultBytes whole) {
    this.index = index;
    this.whole = whole;
  }

  /** Opens a file under the default limits. */
  public static MappedFile open(Path file) throws IOException {
    return open(file, Limits.defaults());
  }

  /**
   * Checks the file as {@link HurrayFile} does, and maps it once. The caller closes it.
   *
   * @throws FormatException for the first rule broken
   */
  public static MappedFile open(Path file, Limits limits) throws IOException {
    try (FileChannel channel = FileChannel.open(file)) {
      ByteSource source = FileSource.forOneThread(channel);
      HurrayFile index = HurrayFile.open(source, limits);
      return new MappedFile(
          index, new DefaultBytes(ImportedStorage.map(channel, 0, source.size())));
    }
  }

  /** Returns the tensors in the order they were written. */
  public List<HurrayFile.Entry> entries() {
    return index.entries();
  }

  /** Returns the key-value section. */
  public Map<String, MetadataValue> metadata() {
    return index.metadata();
  }

  /**
   * Returns a tensor with no copy. It may outlive this file; the caller closes it. A write to it
   * copies. A handle that declares more alignment than the mapping has is lowered to 4096.
   *
   * @throws NoSuchElementException if there is no tensor of that name
   * @throws DeviceUnavailableException unless its handles say {@code cpu} and {@code standard}
   */
  public Tensor tensor(String name) {
    HurrayFile.Entry entry = find(name);
    for (BufferHandle handle : entry.descriptor().buffers()) {
      if (!handle.isPlainHostMemory()) {
        throw new DeviceUnavailableException(
            "the tensor is for "
                + handle.deviceTag()
                + ", "
                + handle.memoryClass()
                + "; a mapping is cpu, standard");
      }
    }
    return onHost(entry);
  }

  /** As {@link #tensor}, for any device and class: its handles are rewritten to the host's. */
  public Tensor tensorOnHost(String name) {
    return onHost(find(name));
  }

  private Tensor onHost(HurrayFile.Entry entry) {
    TensorDescriptor descriptor =
        entry
            .descriptor()
            .withBuffers(
                handle ->
                    BufferHandle.cpu(
                        handle.byteSize(),
                        Math.min(handle.alignment(), BufferHandle.PAGE_ALIGNMENT)));
    return Tensor.assemble(
        descriptor,
        i -> slice(entry.bufferOffsets().get(i), descriptor.buffers().get(i).byteSize()));
  }

  private HurrayFile.Entry find(String name) {
    return index
        .find(name)
        .orElseThrow(() -> new NoSuchElementException("no tensor is named " + Text.quote(name)));
  }

  private Bytes slice(long offset, long byteSize) {
    Storage file = whole.retainStorage();
    MemorySegment memory =
        byteSize == 0
            ? MemorySegment.NULL
            : file.memory(AccessPolicy.ZERO_COPY).asSlice(offset, byteSize);
    return new DefaultBytes(
        ImportedStorage.of(
            memory,
            BufferHandle.PAGE_ALIGNMENT,
            "a mapped file",
            HostAllocator.GLOBAL,
            file::release));
  }

  /** Unmaps the file once its last tensor has closed. */
  @Override
  public void close() {
    whole.close();
  }
}
