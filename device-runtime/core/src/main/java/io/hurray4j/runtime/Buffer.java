package io.hurray4j.runtime;

import io.hurray4j.codec.BufferHandle;

/**
 * The storage behind one handle. Usable from any thread; whoever obtains one closes it. One that
 * becomes unreachable unclosed is released after a garbage collection, and logged as a leak.
 */
public sealed interface Buffer extends AutoCloseable permits Bytes, DeviceBuffer {
  /** Returns the size. */
  long byteSize();

  /** Returns a handle that is true of this memory. */
  BufferHandle handle();

  /** Returns another holder of the same memory. It may outlive this one; the caller closes it. */
  Buffer share();

  /**
   * Returns the contents for the host to read, wherever they are. No byte moves in this call. The
   * caller closes the result.
   */
  Bytes toBytes();

  @Override
  void close();
}
