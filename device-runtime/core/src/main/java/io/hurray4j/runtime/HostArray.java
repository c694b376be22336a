package io.hurray4j.runtime;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.hurray4j.runtime.internal.host.ParallelCopy;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/** A Java array of numbers, and its copies to and from little-endian memory. */
record HostArray(MemorySegment segment, ValueLayout element) {
  static HostArray of(byte[] array) {
    return new HostArray(MemorySegment.ofArray(array), ValueLayout.JAVA_BYTE);
  }

  static HostArray of(short[] array) {
    return new HostArray(MemorySegment.ofArray(array), ValueLayout.JAVA_SHORT);
  }

  static HostArray of(char[] array) {
    return new HostArray(MemorySegment.ofArray(array), ValueLayout.JAVA_CHAR);
  }

  static HostArray of(int[] array) {
    return new HostArray(MemorySegment.ofArray(array), ValueLayout.JAVA_INT);
  }

  static HostArray of(long[] array) {
    return new HostArray(MemorySegment.ofArray(array), ValueLayout.JAVA_LONG);
  }

  static HostArray of(float[] array) {
    return new HostArray(MemorySegment.ofArray(array), ValueLayout.JAVA_FLOAT);
  }

  static HostArray of(double[] array) {
    return new HostArray(MemorySegment.ofArray(array), ValueLayout.JAVA_DOUBLE);
  }

  long length() {
    return segment.byteSize() / element.byteSize();
  }

  void readFrom(MemorySegment memory, long offset) {
    if (segment.byteSize() > 0) {
      copy(memory.asSlice(offset, segment.byteSize()), segment);
    }
  }

  void writeTo(MemorySegment memory) {
    copy(segment, memory);
  }

  private void copy(MemorySegment source, MemorySegment target) {
    if (ByteOrder.nativeOrder() == LITTLE_ENDIAN) {
      ParallelCopy.copy(source, target);
    } else {
      ValueLayout own = element.withByteAlignment(1);
      MemorySegment.copy(source, own, 0, target, own.withOrder(LITTLE_ENDIAN), 0, length());
    }
  }
}
