package io.hurray4j.transport.internal;

import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.internal.Storage;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.buffer.UnpooledDirectByteBuf;
import java.nio.ByteBuffer;

/**
 * A range of storage for the socket to read from. Native transports write from a raw address, so it
 * holds a reference of its own until Netty releases it.
 */
final class StorageByteBuf extends UnpooledDirectByteBuf {
  private final Storage storage;

  private StorageByteBuf(Storage storage, ByteBuffer range) {
    super(UnpooledByteBufAllocator.DEFAULT, range, range.remaining());
    this.storage = storage.retain();
  }

  static ByteBuf of(Storage storage, long offset, int length) {
    ByteBuffer range =
        storage.memory(AccessPolicy.ZERO_COPY).asSlice(offset, length).asByteBuffer();
    return new StorageByteBuf(storage, range).asReadOnly();
  }

  @Override
  protected void deallocate() {
    super.deallocate();
    storage.release();
  }
}
