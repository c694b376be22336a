package io.hurray4j.transport.internal.store;

import java.util.ArrayList;
import java.util.List;

/**
 * The changes that one key remembers: its own put, and the deletions next to it. So a deletion
 * raises the version of its prefixes without a tombstone. Immutable.
 *
 * <p>Keys with one prefix are adjacent. So if a deleted key shares a prefix with any key that
 * remains, it shares it with one of its two neighbours. A neighbour that is later replaced or
 * deleted may forget, since that change is newer and has the same prefix.
 */
final class ChangeHistory {
  static final ChangeHistory NONE = new ChangeHistory(List.of());

  private static final int MAX_CHANGES = 8;

  private record Change(int sharedChars, long version) {}

  // The oldest first. Each shares fewer characters with the key than the one before it.
  private final List<Change> changes;

  private ChangeHistory(List<Change> changes) {
    this.changes = changes;
  }

  /** Returns these and a newer change, to a key that starts with so many of this key's chars. */
  ChangeHistory plus(int sharedChars, long version) {
    List<Change> kept = new ArrayList<>(changes);
    kept.removeIf(earlier -> earlier.sharedChars <= sharedChars);
    kept.add(new Change(sharedChars, version));
    if (kept.size() > MAX_CHANGES) {
      // Merging the oldest two may raise a version without a change, but never hides a change.
      Change oldest = kept.removeFirst();
      kept.set(0, new Change(oldest.sharedChars, kept.getFirst().version));
    }
    return new ChangeHistory(List.copyOf(kept));
  }

  /** Returns the version of the latest change under a prefix of this key. */
  long latestUnder(String prefix) {
    long latest = 0;
    for (Change change : changes) {
      latest = change.sharedChars >= prefix.length() ? change.version : latest;
    }
    return latest;
  }
}
