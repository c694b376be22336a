package io.hurray4j.transport.internal.netty;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import org.jspecify.annotations.Nullable;

/**
 * One small I/O buffer that is handed out again whenever its last user has released it. Between
 * handoffs it always has, so a connection that trades small messages never calls its allocator.
 */
public final class SpareBuffer {
  public static final int BYTES = 1 << 10;

  private @Nullable ByteBuf spare;
  private boolean closed;

  /** Returns an empty buffer with room for {@link #BYTES}, which the caller releases. */
  public ByteBuf take(ByteBufAllocator allocator) {
    ByteBuf buffer = spare;
    if (buffer != null && buffer.refCnt() == 1) {
      return buffer.clear().retain();
    }
    drop();
    buffer = allocator.ioBuffer(BYTES);
    spare = closed ? null : buffer.retain();
    return buffer;
  }

  /** Keeps the buffer no longer if it has grown, so that an idle connection holds little. */
  public void dropIfGrown() {
    if (spare != null && spare.capacity() > BYTES) {
      drop();
    }
  }

  public void close() {
    closed = true;
    drop();
  }

  private void drop() {
    if (spare != null) {
      spare.release();
      spare = null;
    }
  }
}
