package io.hurray4j.runtime.interop;

import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceEvent;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.internal.device.IpcMemory;
import org.jspecify.annotations.Nullable;

/**
 * Shares one device's memory with one other process. An exported handle exposes its whole
 * allocation, so only buffers from {@link #context()} are lent: its blocks are cleared when they
 * are made, and hold nothing that was meant for anyone else.
 */
public interface DeviceSharing {
  /**
   * Returns memory whose bytes count against {@code parent}.
   *
   * @throws DeviceUnavailableException saying why the device cannot share memory
   */
  static DeviceSharing on(DeviceContext parent) {
    return new IpcMemory(parent);
  }

  /** Returns why a context's device shares no memory between processes, or null if it does. */
  static @Nullable String whyCannotShare(DeviceContext context) {
    return IpcMemory.whyCannotShare(context);
  }

  /** Where a buffer is, for the peer. */
  @SuppressWarnings("ArrayRecordComponent") // It is never changed, and never compared.
  record Locator(byte[] handle, long offset) {}

  /** A range of a peer's allocation. The caller either closes it or makes a buffer of it. */
  interface Borrowed {
    /** Returns the real size of the allocation. */
    long allocationBytes();

    /** Returns the allocation's address here, against which the offset's alignment is checked. */
    long address();

    /**
     * Returns the range as {@code uint8}, on the parent's stream.
     *
     * @param onRelease runs on any thread, once the buffer has closed, all work on it has run, and
     *     the allocation is closed
     */
    DeviceBuffer toBuffer(MemoryClass memoryClass, Runnable onRelease);

    /** Makes all later work on the buffer, and on its aliases, throw. */
    void revoke(String why);

    void close();
  }

  /** Returns where to allocate for this peer. Closing it never blocks, and buffers outlive it. */
  DeviceContext context();

  /** Returns why a buffer that is not empty cannot be lent, or null if it can. */
  @Nullable String whyNotLendable(DeviceBuffer buffer);

  /** Locates a lendable buffer. The caller keeps a share of it for as long as the lease lasts. */
  Locator locate(DeviceBuffer buffer);

  /** Keeps a buffer's memory from being reused, for a lease that ended with its connection. */
  void neverReuse(DeviceBuffer buffer);

  /** Records an event on the buffer's stream, to be kept open until the peer has waited for it. */
  DeviceEvent record(DeviceBuffer buffer);

  /** Returns the bytes by which the peer opens an event from {@link #record}. */
  byte[] export(DeviceEvent event);

  /** Makes later work on a borrowed buffer wait for the peer's event. */
  void waitFor(byte[] event, DeviceBuffer buffer);

  /** Opens one of the peer's allocations, for a range that the caller has still to check. */
  Borrowed open(byte[] handle, long offset, long byteSize);
}
