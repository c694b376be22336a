package io.hurray4j.runtime.internal.segment;

import io.hurray4j.codec.internal.bytes.Unsigned;
import java.util.Map;
import java.util.TreeMap;

/** The unused parts of one segment. Neighbours are merged. Not thread-safe. */
final class FreeRanges {
  private final TreeMap<Long, Long> endByStart = new TreeMap<>();

  FreeRanges(long byteSize) {
    endByStart.put(0L, byteSize);
  }

  /** Takes the first range that fits, and returns its offset; or returns -1. */
  long take(long byteSize, long alignment) {
    for (Map.Entry<Long, Long> range : endByStart.entrySet()) {
      long start = range.getKey();
      long end = range.getValue();
      long offset = Unsigned.alignUp(start, alignment);
      if (byteSize <= end - offset) {
        endByStart.remove(start);
        addIfAny(start, offset);
        addIfAny(offset + byteSize, end);
        return offset;
      }
    }
    return -1;
  }

  private void addIfAny(long start, long end) {
    if (start < end) {
      endByStart.put(start, end);
    }
  }

  void giveBack(long offset, long byteSize) {
    Long followingEnd = endByStart.remove(offset + byteSize);
    Map.Entry<Long, Long> before = endByStart.lowerEntry(offset);
    endByStart.put(
        before != null && before.getValue() == offset ? before.getKey() : offset,
        followingEnd != null ? followingEnd : offset + byteSize);
  }
}
