package io.hurray4j.transport;

import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.interop.HostMemory;
import io.hurray4j.transport.internal.connection.StorageByteBuf;
import io.netty.buffer.ByteBuf;

/** Gives storage to Netty with no copy. */
public final class ByteBufs {
  private ByteBufs() {}

  /**
   * Returns a read-only buffer over a range, loading lazy bytes first. It is a holder of its own
   * until it is released, on any thread: {@code bytes} may close at once, and a write to them
   * copies.
   */
  public static ByteBuf wrap(Bytes bytes, long offset, int length) {
    HostMemory storage = HostMemory.hold(bytes);
    try {
      storage.memory(AccessPolicy.ALLOW_COPY);
      return new StorageByteBuf(storage, offset, length).asReadOnly();
    } finally {
      storage.release();
    }
  }

  /** Wraps all of {@code bytes}, which must be less than 2 GiB. */
  public static ByteBuf wrap(Bytes bytes) {
    if (bytes.byteSize() > Integer.MAX_VALUE) {
      throw new IllegalArgumentException(
          bytes.byteSize() + " bytes do not fit one ByteBuf; wrap them in ranges");
    }
    return wrap(bytes, 0, (int) bytes.byteSize());
  }
}
