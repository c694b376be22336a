package io.hurray4j.validator;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.hurray4j.codec.ByteSource;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Reads the little-endian, unsigned entries of one buffer in order, a chunk at a time. */
final class Entries {
  private static final int CHUNK_BYTES = 64 << 10;

  private final ByteSource source;
  private final long start;
  private final long count;
  private final int width;
  private final ByteBuffer chunk;
  private long index;

  /** The {@code count} entries from {@code start}, each 1, 2, 4 or 8 bytes wide. */
  Entries(ByteSource source, long start, long count, int width) {
    this.source = source;
    this.start = start;
    this.count = count;
    this.width = width;
    this.chunk =
        ByteBuffer.allocate((int) Math.min(CHUNK_BYTES, count * width))
            .order(LITTLE_ENDIAN)
            .limit(0);
  }

  long count() {
    return count;
  }

  boolean hasNext() {
    return index < count;
  }

  long next() throws IOException {
    if (!chunk.hasRemaining()) {
      chunk.clear().limit((int) Math.min(chunk.capacity(), (count - index) * width));
      source.read(start + index * width, chunk);
      chunk.rewind();
    }
    index++;
    return switch (width) {
      case 1 -> Byte.toUnsignedLong(chunk.get());
      case 2 -> Short.toUnsignedLong(chunk.getShort());
      case 4 -> Integer.toUnsignedLong(chunk.getInt());
      default -> chunk.getLong();
    };
  }

  /** Returns where the entry that was read last lies in the input. */
  long offset() {
    return start + (index - 1) * width;
  }

  /** Returns the same entries, unread. */
  Entries fromStart() {
    return new Entries(source, start, count, width);
  }
}
