package io.hurray4j.runtime.internal.host;

import io.hurray4j.runtime.Allocator;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Reads a region of a file into storage, and fails if the file is no longer the one that held the
 * region when the loader was made. It keeps no file descriptor.
 */
public final class FileLoader implements Allocator.Loader {
  private static final long CHUNK_BYTES = 1 << 30;

  private final Path file;
  private final long offset;
  // Null if the file did not hold the region yet. Then a load takes the version that it finds.
  private final @Nullable FileVersion original;

  public FileLoader(Path file, long offset, long byteSize) {
    if (offset < 0) {
      throw new IllegalArgumentException("the offset is " + offset + "; it must be 0 or more");
    }
    this.file = file;
    this.offset = offset;
    this.original = versionHolding(file, offset, byteSize);
  }

  private static @Nullable FileVersion versionHolding(Path file, long offset, long byteSize) {
    try {
      FileVersion version = FileVersion.of(file);
      if (byteSize > version.byteSize() - offset) {
        return null;
      }
      version.awaitNextTick();
      return FileVersion.of(file);
    } catch (IOException reportedByTheLoad) {
      return null;
    }
  }

  @Override
  public void load(MemorySegment target) throws IOException {
    FileVersion expected = original == null ? FileVersion.of(file) : original;
    requireUnchanged(expected);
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
    requireUnchanged(expected);
  }

  private void requireUnchanged(FileVersion expected) throws IOException {
    FileVersion found = FileVersion.of(file);
    if (!found.equals(expected)) {
      throw new IOException(
          "the file was "
              + (Objects.equals(found.key(), expected.key()) ? "changed" : "replaced")
              + " at "
              + found.changed()
              + ", after the lazy bytes were made");
    }
  }
}
