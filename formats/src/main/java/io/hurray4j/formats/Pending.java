package io.hurray4j.formats;

/** Queues the bytes decoded from hex until they are read. A bad token's bytes can be withdrawn. */
final class Pending {
  private static final int ENOUGH = 4096;

  private final byte[] bytes = new byte[2 * Math.max(ENOUGH, TextCursor.LOOKAHEAD)];
  private int start;
  private int committed;
  private int end;

  boolean isEmpty() {
    return start == end;
  }

  /** Returns whether to pause. There is still room for one line of a dump. */
  boolean isFull() {
    return end >= ENOUGH;
  }

  void add(int value) {
    bytes[end++] = (byte) value;
  }

  void addAll(byte[] values) {
    for (byte value : values) {
      add(value);
    }
    commit();
  }

  void commit() {
    committed = end;
  }

  void dropUncommitted() {
    end = committed;
  }

  int take(byte[] target, int offset, int most) {
    int length = Math.min(most, end - start);
    System.arraycopy(bytes, start, target, offset, length);
    start += length;
    if (isEmpty()) {
      start = 0;
      committed = 0;
      end = 0;
    }
    return length;
  }
}
