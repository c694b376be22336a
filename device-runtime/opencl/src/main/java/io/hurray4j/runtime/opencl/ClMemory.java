package io.hurray4j.runtime.opencl;

import io.hurray4j.runtime.spi.Memory;
import java.lang.foreign.MemorySegment;
import java.util.function.LongConsumer;
import org.lwjgl.opencl.CL10;

/**
 * The operations that a queue needs of a {@code cl_mem} and of shared virtual memory alike. Each
 * method enqueues, and does not wait.
 */
sealed interface ClMemory extends Memory permits BufferMemory, SvmMemory {
  void fill(long queue, long offset, long byteSize, byte[] pattern);

  void write(long queue, long offset, MemorySegment source);

  /** Writes the command's event to {@code eventOut}, unless that is 0. */
  void read(long queue, long offset, MemorySegment target, long eventOut);

  /**
   * Runs {@code use} with a {@code cl_mem} of these bytes, which lasts as long as what it enqueues.
   */
  void asBuffer(LongConsumer use);

  static long mapFlags(boolean writable) {
    return CL10.CL_MAP_READ | (writable ? CL10.CL_MAP_WRITE : 0);
  }
}
