package io.hurray4j.formats;

import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.internal.bytes.Sources;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;

/**
 * A {@code ByteSource} that converts another one's elements to a different encoding as they are
 * read.
 */
sealed interface Recoded extends ByteSource {
  int PIECE_BYTES = 32 << 10;

  /** Adds the {@code length} bytes from {@code position} on to {@code target}. */
  void readPiece(long position, int length, ByteBuffer target) throws IOException;

  @Override
  default void read(long position, ByteBuffer target) throws IOException {
    Objects.checkFromIndexSize(position, target.remaining(), size());
    for (long at = position; target.hasRemaining(); at += PIECE_BYTES) {
      readPiece(at, Math.min(PIECE_BYTES, target.remaining()), target);
    }
  }

  /** Numbers of 2, 4 or 8 bytes, in the other byte order. */
  record Swapped(ByteSource numbers, int width) implements Recoded {
    @Override
    public long size() {
      return numbers.size();
    }

    @Override
    public void readPiece(long position, int length, ByteBuffer target) throws IOException {
      int last = width - 1;
      int skipped = (int) (position & last);
      byte[] whole = Sources.read(numbers, position - skipped, (skipped + length + last) & ~last);
      byte[] piece = new byte[length];
      for (int i = 0; i < length; i++) {
        piece[i] = whole[(skipped + i) ^ last];
      }
      target.put(piece);
    }
  }

  /** A bit for each byte, set unless the byte is 0. */
  record Packed(ByteSource booleans) implements Recoded {
    @Override
    public long size() {
      return (booleans.size() + Byte.SIZE - 1) >>> 3;
    }

    @Override
    public void readPiece(long position, int length, ByteBuffer target) throws IOException {
      long first = position * Byte.SIZE;
      byte[] values =
          Sources.read(
              booleans, first, Math.min((long) length * Byte.SIZE, booleans.size() - first));
      byte[] piece = new byte[length];
      for (int i = 0; i < values.length; i++) {
        piece[i >>> 3] |= (byte) ((values[i] == 0 ? 0 : 1) << (i & 7));
      }
      target.put(piece);
    }
  }

  /** A byte of 0 or 1 for each of the first {@code size} bits. */
  record Unpacked(ByteSource bits, long size) implements Recoded {
    @Override
    public void readPiece(long position, int length, ByteBuffer target) throws IOException {
      int skipped = (int) (position & 7);
      byte[] packed = Sources.read(bits, position >>> 3, (skipped + length + 7) >>> 3);
      byte[] piece = new byte[length];
      for (int i = 0; i < length; i++) {
        int bit = skipped + i;
        piece[i] = (byte) ((packed[bit >>> 3] >> (bit & 7)) & 1);
      }
      target.put(piece);
    }
  }
}
