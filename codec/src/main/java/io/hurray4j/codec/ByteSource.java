package io.hurray4j.codec;

import io.hurray4j.codec.internal.bytes.FileSource;
import io.hurray4j.codec.internal.bytes.SourceChannel;
import io.hurray4j.codec.internal.bytes.Sources;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Objects;

/**
 * Bytes that can be read at any position, past 2 GiB too. The sources made here are usable from any
 * thread, and interrupting one fails only its own read. Whoever opens one closes it.
 */
public interface ByteSource extends Closeable {
  /** Returns a view of {@code bytes}, with no copy. */
  static ByteSource wrap(byte[] bytes) {
    return wrap(ByteBuffer.wrap(bytes));
  }

  /** Returns a view of the bytes from the buffer's position to its limit, with no copy. */
  static ByteSource wrap(ByteBuffer bytes) {
    return new Sources.InMemory(bytes.slice());
  }

  /**
   * Returns a view of a file as large as it is now. Closing it closes the channel. Each read passes
   * through a helper thread, so {@link #open} is faster.
   */
  static ByteSource wrap(FileChannel file) throws IOException {
    return FileSource.wrap(file);
  }

  /** Opens a regular file. */
  static ByteSource open(Path file) throws IOException {
    return FileSource.open(file, StandardOpenOption.READ);
  }

  /**
   * Reads a pipe to its end, into a temporary file that goes when the source is closed. The pipe
   * stays open.
   */
  static ByteSource copyOf(ReadableByteChannel pipe) throws IOException {
    return FileSource.copyOf(pipe);
  }

  /** Returns the number of bytes. */
  long size();

  /**
   * Fills what remains of {@code target} with the bytes from {@code position} on.
   *
   * @throws IndexOutOfBoundsException if they would pass {@link #size()}
   */
  void read(long position, ByteBuffer target) throws IOException;

  /** Returns a view of a range. Closing it does nothing. */
  default ByteSource slice(long position, long length) {
    return new Sources.Slice(this, Objects.checkFromIndexSize(position, length, size()), length);
  }

  /**
   * Returns a channel that reads from the start, for one thread at a time. Closing it leaves this
   * source open.
   */
  default ReadableByteChannel newChannel() {
    return new SourceChannel(this);
  }

  @Override
  default void close() throws IOException {}
}
