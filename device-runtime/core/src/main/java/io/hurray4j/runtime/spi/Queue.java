package io.hurray4j.runtime.spi;

import java.lang.foreign.MemorySegment;
import java.util.List;

/**
 * Runs work in order, and asynchronously. One thread at a time enqueues, while any number wait.
 * Everything passed in stays valid until a wait has shown that the work is done.
 */
public interface Queue {
  /**
   * Repeats {@code pattern}, of 1, 2, 4, 8 or 16 bytes, over a range that is aligned to its length.
   * The array is never changed.
   */
  void fill(Memory target, long offset, long byteSize, byte[] pattern);

  /** Copies between ranges that do not overlap, of any classes. */
  void copy(Memory source, long sourceOffset, Memory target, long targetOffset, long byteSize);

  /** Copies native host memory to the device. */
  void upload(MemorySegment source, Memory target, long offset);

  /** Copies from the device to native host memory. */
  void download(Memory source, long offset, MemorySegment target);

  /**
   * Runs a program of this driver. Other launches of it may be pending.
   *
   * @param reached the slots that it reads, and the memory that they point to
   */
  void launch(Program program, List<Memory> reached);

  /** Returns a fence that is done when all work enqueued so far is. */
  Fence record();

  /** Makes later work wait for a fence of this driver, without blocking. It may close at once. */
  void waitFor(Fence fence);

  /** Blocks until all work enqueued so far has run, and throws if any of it failed. */
  void synchronize();

  /** Returns the handle by which the device's own API knows this queue, or 0 if it has none. */
  default long nativeHandle() {
    return 0;
  }

  /** Destroys the queue, which is idle. Its fences stay valid. */
  void close();
}
