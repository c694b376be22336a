package io.hurray4j.codec.internal.bytes;

import io.hurray4j.codec.ByteSource;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;

/** Implements {@link ByteSource} for buffers and for slices. */
public final class Sources {
  private Sources() {}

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

  /** A range of another source. */
  public record Slice(ByteSource whole, long start, long size) implements ByteSource {
    @Override
    public void read(long position, ByteBuffer target) throws IOException {
      whole.read(start + Objects.checkFromIndexSize(position, target.remaining(), size), target);
    }
  }
}
