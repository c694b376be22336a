package io.hurray4j.runtime.spi;

import io.hurray4j.codec.MemoryClass;

/**
 * Makes and maps device memory that is passed between processes as a file descriptor. Such memory
 * lives until its last mapping and its last descriptor have gone, in whichever process.
 */
public interface Segments {
  /**
   * A new segment.
   *
   * @param memory its writable mapping
   * @param descriptor what another process maps it by; the caller closes it
   */
  record Created(Memory memory, int descriptor) {}

  /**
   * Returns the power of two that divides the size of every segment. Addresses are aligned to 2
   * MiB.
   */
  long granularity();

  /** Returns uninitialized memory, of class {@code standard} or {@code peer}. */
  Created create(MemoryClass memoryClass, long byteSize);

  /**
   * Maps the whole of a segment. Freeing the result unmaps it. The descriptor and the size are
   * untrusted: if either is wrong this throws, and the device stays usable.
   *
   * @param descriptor stays the caller's to close, which it may do at once
   */
  Memory map(int descriptor, MemoryClass memoryClass, long byteSize, boolean writable);
}
