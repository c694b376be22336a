package io.hurray4j.transport;

import io.hurray4j.codec.TensorDescriptor;
import java.util.List;

/**
 * Some of a store's keys, in the order of their UTF-8 bytes. Immutable. A later release may add
 * components.
 *
 * @param hasMore whether further keys follow; ask for those after the last entry's key
 * @param usedBytes the size of all the store's buffers
 * @param limitBytes the most that the store holds
 */
public record KeyPage(List<Entry> entries, boolean hasMore, long usedBytes, long limitBytes) {
  public KeyPage {
    entries = List.copyOf(entries);
  }

  /**
   * One key.
   *
   * @param descriptor its tensor's; of a composite, the head's
   * @param byteSize the size of its buffers, and those of its members
   */
  public record Entry(String key, TensorDescriptor descriptor, long byteSize) {}
}
