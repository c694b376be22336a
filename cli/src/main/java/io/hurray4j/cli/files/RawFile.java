package io.hurray4j.cli.files;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.View;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.ReadableByteChannel;
import java.util.ArrayDeque;
import java.util.Deque;

/** Reads a pipe, or a file whose size is not known, into storage. */
public final class RawFile {
  private static final int CHUNK_BYTES = 1 << 20;

  private RawFile() {}

  /** Returns the bytes of {@code input}, which the caller closes. */
  public static Bytes read(Input input, Allocator allocator) throws IOException {
    // A sealed segment cannot grow, so the input waits in chunks, each freed as it is moved.
    Deque<Bytes> chunks = new ArrayDeque<>();
    try {
      long size = 0;
      for (long read = CHUNK_BYTES; read == CHUNK_BYTES; size += read) {
        chunks.add(Bytes.allocate(CHUNK_BYTES));
        try (View view = chunks.getLast().write()) {
          read = fill(input.channel(), view.segment());
        }
        if (size + read > allocator.limitBytes()) {
          throw new NoRoomException("it has more than " + allocator.limitBytes() + " bytes");
        }
      }
      Bytes bytes = allocator.allocateUninitialized(size, BufferHandle.PAGE_ALIGNMENT);
      try (View target = bytes.write()) {
        for (long at = 0; at < size; at += CHUNK_BYTES) {
          try (Bytes chunk = chunks.remove();
              View source = chunk.read()) {
            MemorySegment.copy(
                source.segment(), 0, target.segment(), at, Math.min(CHUNK_BYTES, size - at));
          }
        }
      }
      return bytes;
    } finally {
      chunks.forEach(Bytes::close);
    }
  }

  /** Reads until {@code target} is full or the input ends, and returns how much that was. */
  public static long fill(ReadableByteChannel channel, MemorySegment target) throws IOException {
    long done = 0;
    while (done < target.byteSize()) {
      long length = Math.min(CHUNK_BYTES, target.byteSize() - done);
      int read = channel.read(target.asSlice(done, length).asByteBuffer());
      if (read < 0) {
        break;
      }
      done += read;
    }
    return done;
  }
}
