package io.hurray4j.transport.internal.connection;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.View;
import io.hurray4j.runtime.interop.HostMemory;
import io.hurray4j.transport.internal.wire.Refusal;

/** Copies between a device and the host memory that data frames use. Every call blocks. */
public final class Staging {
  private Staging() {}

  /**
   * Returns a host copy of {@code source}: in pinned memory if CUDA has memory, which is faster.
   */
  public static HostMemory download(DeviceBuffer source, ConnectionMemory memory) throws Refusal {
    if (source.context().device().tag().equals(DeviceTag.CUDA)) {
      try {
        return downloadPinned(source);
      } catch (NoRoomException pinnedIsScarce) {
        // Ordinary memory gives the same bytes.
      }
    }
    try (Bytes copy = memory.allocate(source.byteSize(), BufferHandle.MIN_ALIGNMENT)) {
      source.copyTo(copy);
      copy.read().close();
      return HostMemory.hold(copy);
    }
  }

  private static HostMemory downloadPinned(DeviceBuffer source) {
    long size = source.byteSize();
    // The stream's context, since one that is kept for a peer takes whole blocks.
    DeviceBuffer pinned =
        source.stream()
            .context()
            .allocateUninitialized(
                ElementType.UINT8, size, MemoryClass.HOST_PINNED, BufferHandle.MIN_ALIGNMENT);
    try {
      source.copyTo(pinned);
      pinned.stream().synchronize();
      // Under CUDA's unified addressing, pinned memory has one address for the host and the device.
      return HostMemory.adopt(
          pinned.unsafeAddress(), size, "pinned memory", () -> Workers.free(pinned::close));
    } catch (RuntimeException | Error failure) {
      pinned.close();
      throw failure;
    }
  }

  /** Returns storage of which {@code handle} is true, with a finished copy of {@code source}. */
  static Buffer place(Buffer source, BufferHandle handle, DeviceRuntime runtime) {
    Buffer placed = runtime.materializeUninitialized(handle);
    try {
      if (placed instanceof DeviceBuffer device) {
        switch (source) {
          case Bytes bytes -> device.copyFrom(bytes);
          case DeviceBuffer other -> device.copyFrom(other);
        }
        device.stream().synchronize();
      } else {
        try (View from = ((Bytes) source).read();
            View to = ((Bytes) placed).write()) {
          to.segment().copyFrom(from.segment());
        }
      }
      return placed;
    } catch (RuntimeException | Error failure) {
      placed.close();
      throw failure;
    }
  }
}
