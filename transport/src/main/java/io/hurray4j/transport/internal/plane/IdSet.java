package io.hurray4j.transport.internal.plane;

import java.util.HashMap;
import java.util.Map;

/**
 * A set of 64-bit ids, for one thread. Ids that are close share a word of bits, so a run of them
 * leaves the collector next to nothing to copy; scattered ones cost what a {@code HashSet} does.
 */
public final class IdSet {
  private static final int WORD_SHIFT = 6;

  private static final class Word {
    long bits;
  }

  private final Map<Long, Word> words = new HashMap<>();

  // The word of the latest id added. It is not in the map, so it may be empty.
  private long currentIndex;
  private Word current = new Word();
  private int size;

  public int size() {
    return size;
  }

  /** Returns false if {@code id} was there already. */
  public boolean add(long id) {
    long index = id >>> WORD_SHIFT;
    if (index != currentIndex) {
      if (current.bits != 0) {
        words.put(currentIndex, current);
      }
      Word known = words.remove(index);
      current = known != null ? known : new Word();
      currentIndex = index;
    }
    if ((current.bits & bit(id)) != 0) {
      return false;
    }
    current.bits |= bit(id);
    size++;
    return true;
  }

  /** Returns false if {@code id} was not there. */
  public boolean remove(long id) {
    long index = id >>> WORD_SHIFT;
    Word word = index == currentIndex ? current : words.get(index);
    if (word == null || (word.bits & bit(id)) == 0) {
      return false;
    }
    word.bits &= ~bit(id);
    size--;
    if (word.bits == 0 && index != currentIndex) {
      words.remove(index);
    }
    return true;
  }

  public void clear() {
    words.clear();
    current.bits = 0;
    size = 0;
  }

  private static long bit(long id) {
    return 1L << (id & (Long.SIZE - 1));
  }
}
