package io.hurray4j.transport.internal.connection;

import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.interop.HostMemory;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.buffer.UnpooledDirectByteBuf;

/**
 * A range of storage for the socket to read from, or to fill. Native transports use a raw address,
 * so it holds a reference of its own until Netty releases it.
 */
public final class StorageByteBuf extends UnpooledDirectByteBuf {
  private final HostMemory storage;

  /** A buffer whose bytes are all readable. */
  public StorageByteBuf(HostMemory storage, long offset, int length) {
    super(
        UnpooledByteBufAllocator.DEFAULT,
        storage.memory(AccessPolicy.ZERO_COPY).asSlice(offset, length).asByteBuffer(),
        length);
    this.storage = storage.retain();
  }

  @Override
  protected void deallocate() {
    super.deallocate();
    storage.release();
  }
}
