package io.hurray4j.runtime;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/**
 * Copies between a {@link DeviceBuffer} and memory that the caller owns, which must have the same
 * size in bytes. No value is converted. On CUDA a large copy goes through page-locked chunks, each
 * crossing the bus while the host copies its neighbour.
 */
public sealed interface DeviceCopies permits DeviceBuffer {
  /** Enqueues a copy of a segment, which is not read after this returns. */
  void copyFrom(MemorySegment source);

  /** Enqueues a copy of a buffer's remaining bytes. Its position does not change. */
  default void copyFrom(ByteBuffer source) {
    copyFrom(MemorySegment.ofBuffer(source));
  }

  /** Enqueues a copy of an array, which is not read after this returns. */
  default void copyFrom(byte[] source) {
    copyFrom(MemorySegment.ofArray(source));
  }

  /** Enqueues a copy of an array, which is not read after this returns. */
  default void copyFrom(short[] source) {
    copyFrom(MemorySegment.ofArray(source));
  }

  /** Enqueues a copy of an array, which is not read after this returns. */
  default void copyFrom(char[] source) {
    copyFrom(MemorySegment.ofArray(source));
  }

  /** Enqueues a copy of an array, which is not read after this returns. */
  default void copyFrom(int[] source) {
    copyFrom(MemorySegment.ofArray(source));
  }

  /** Enqueues a copy of an array, which is not read after this returns. */
  default void copyFrom(long[] source) {
    copyFrom(MemorySegment.ofArray(source));
  }

  /** Enqueues a copy of an array, which is not read after this returns. */
  default void copyFrom(float[] source) {
    copyFrom(MemorySegment.ofArray(source));
  }

  /** Enqueues a copy of an array, which is not read after this returns. */
  default void copyFrom(double[] source) {
    copyFrom(MemorySegment.ofArray(source));
  }

  /** Copies into a segment, and waits. */
  void copyTo(MemorySegment target);

  /** Copies into a buffer's remaining bytes, and waits. Its position does not change. */
  default void copyTo(ByteBuffer target) {
    copyTo(MemorySegment.ofBuffer(target));
  }

  /** Copies into an array, and waits. */
  default void copyTo(byte[] target) {
    copyTo(MemorySegment.ofArray(target));
  }

  /** Copies into an array, and waits. */
  default void copyTo(short[] target) {
    copyTo(MemorySegment.ofArray(target));
  }

  /** Copies into an array, and waits. */
  default void copyTo(char[] target) {
    copyTo(MemorySegment.ofArray(target));
  }

  /** Copies into an array, and waits. */
  default void copyTo(int[] target) {
    copyTo(MemorySegment.ofArray(target));
  }

  /** Copies into an array, and waits. */
  default void copyTo(long[] target) {
    copyTo(MemorySegment.ofArray(target));
  }

  /** Copies into an array, and waits. */
  default void copyTo(float[] target) {
    copyTo(MemorySegment.ofArray(target));
  }

  /** Copies into an array, and waits. */
  default void copyTo(double[] target) {
    copyTo(MemorySegment.ofArray(target));
  }
}
