package io.hurray4j.runtime;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.runtime.internal.device.DefaultExportedBuffer;

/**
 * A buffer between its producer and its consumer, with a handle whose sync mode has been honoured.
 * It keeps the memory alive, and any event. Usable from any thread; pass it to {@link
 * DeviceStream#accept}, and close it.
 */
public sealed interface ExportedBuffer extends AutoCloseable permits DefaultExportedBuffer {
  /** Returns the buffer's handle or, for a sub-buffer that is not aligned to 64, its parent's. */
  BufferHandle handle();

  /** Returns where the elements start within the handle's bytes: a descriptor's byte offset. */
  long byteOffset();

  @Override
  void close();
}
