package io.hurray4j.runtime.internal.host;

import io.hurray4j.runtime.Allocator;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/** Reads a region of a file into storage. */
public record FileLoader(Path file, long offset) implements Allocator.Loader {
  private static final long CHUNK_BYTES = 1 << 30;

  public FileLoader {
    if (offset < 0) {
      throw new IllegalArgumentException("the offset is " + offset + "; it must be 0 or more");
    }
  }

  @Override
  public void load(MemorySegment target) throws IOException {
    try (FileChannel channel = FileChannel.open(file)) {
      for (long done = 0; done < target.byteSize(); ) {
        long length = Math.min(CHUNK_BYTES, target.byteSize() - done);
        int read = channel.read(target.asSlice(done, length).asByteBuffer(), offset + done);
        if (read < 0) {
          throw new EOFException("expected " + target.byteSize() + " bytes; found " + done);
        }
        done += read;
      }
    }
  }
}
