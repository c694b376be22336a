package io.hurray4j.transport.internal.unix;

import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.internal.linux.Mappings;
import io.hurray4j.runtime.internal.linux.Memfd;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The file descriptor of a segment that a peer sent, and its read-only mapping. Not thread-safe.
 */
public final class SegmentFile {
  private int descriptor;
  private long byteSize = -1;
  private @Nullable MemorySegment mapping;

  /** Takes over {@code descriptor}. */
  public SegmentFile(int descriptor) {
    this.descriptor = descriptor;
  }

  /** Returns the descriptor, or -1 once it is closed. */
  public int descriptor() {
    return descriptor;
  }

  /** Returns the size, once it is certain that reading a mapping cannot fault. */
  public long sealedSize() throws IOException {
    if (byteSize < 0) {
      byteSize = Memfd.sealedSize(descriptor);
    }
    return byteSize;
  }

  /** Returns what a mapping takes: {@link #sealedSize} in whole pages. */
  public long footprint() {
    // Within a page of 2^63 the rounding wraps, and no budget has room for that.
    return Math.max(byteSize, Mappings.wholePages(byteSize));
  }

  /** Returns the mapping, which it makes if there is none. */
  public MemorySegment map() throws IOException {
    if (mapping == null) {
      mapping = Mappings.mapShared(descriptor, sealedSize(), false);
    }
    return mapping;
  }

  public void unmap() {
    if (mapping != null) {
      Mappings.unmap(mapping);
      mapping = null;
    }
  }

  public void closeDescriptor() {
    if (descriptor >= 0) {
      Libc.close(descriptor);
      descriptor = -1;
    }
  }
}
