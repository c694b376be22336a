package io.hurray4j.codec.internal.bytes;

import io.hurray4j.codec.ByteSource;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Objects;

/** The kinds of {@link ByteSource}. */
public final class Sources {
  private Sources() {}

  /** Prepares a file before it becomes a source. */
  @FunctionalInterface
  public interface Preparation {
    void apply(FileChannel file) throws IOException;
  }

  /** Returns a source that owns {@code file}, or closes it. */
  public static ByteSource own(FileChannel file, Preparation preparation) throws IOException {
    try {
      preparation.apply(file);
      return ByteSource.wrap(file);
    } catch (IOException | RuntimeException failure) {
      file.close();
      throw failure;
    }
  }

  /** Reads a range that has been checked against the source's size and against a limit. */
  public static byte[] read(ByteSource source, long position, long length) throws IOException {
    byte[] bytes = new byte[Math.toIntExact(length)];
    source.read(position, ByteBuffer.wrap(bytes));
    return bytes;
  }

  /** Bytes in a buffer. */
  public record InMemory(ByteBuffer bytes) implements ByteSource {
    @Override
    public long size() {
      return bytes.limit();
    }

    @Override
    public void read(long position, ByteBuffer target) {
      Objects.checkFromIndexSize(position, target.remaining(), size());
      target.put(bytes.slice((int) position, target.remaining()));
    }
  }

  /** Bytes in a file. */
  public record InFile(FileChannel file, long size) implements ByteSource {
    // The JDK stages a heap buffer in a native one as large, which it then keeps.
    private static final int CHUNK_BYTES = 1 << 20;

    @Override
    public void read(long position, ByteBuffer target) throws IOException {
      Objects.checkFromIndexSize(position, target.remaining(), size);
      for (long at = position; target.hasRemaining(); ) {
        int read =
            file.read(
                target.slice(target.position(), Math.min(target.remaining(), CHUNK_BYTES)), at);
        if (read < 0) {
          throw new EOFException("the file had " + size + " bytes and now ends at " + at);
        }
        target.position(target.position() + read);
        at += read;
      }
    }

    @Override
    public void close() throws IOException {
      file.close();
    }
  }

  /** A range of another source. */
  public record Slice(ByteSource whole, long start, long size) implements ByteSource {
    @Override
    public void read(long position, ByteBuffer target) throws IOException {
      whole.read(start + Objects.checkFromIndexSize(position, target.remaining(), size), target);
    }
  }
}
