package io.hurray4j.codec.internal.bytes;

import io.hurray4j.codec.Limits;
import io.hurray4j.codec.TensorDescriptor;

/**
 * Counts the heap that a reader keeps for one input against {@link Limits#maxHeapBytes()}, so that
 * the input is refused before the heap runs out. For one thread.
 */
public final class HeapBudget {
  /** An entry of a hash map or set, with its share of the table. */
  public static final int MAP_ENTRY_BYTES = 56;

  private final long limit;
  private long used;

  public HeapBudget(Limits limits) {
    this.limit = limits.maxHeapBytes();
  }

  /** Returns about how much heap a string takes. */
  public static long bytesOf(String text) {
    return 48 + 2L * text.length();
  }

  /** Returns about how much heap a descriptor takes: its bytes, and their decoded values. */
  public static long bytesOf(TensorDescriptor descriptor) {
    return 112 + 3L * descriptor.encodedLength();
  }

  /** Counts {@code bytes}, and returns whether all that was counted still fits. */
  public boolean take(long bytes) {
    used += bytes;
    return used <= limit;
  }

  public void release(long bytes) {
    used -= bytes;
  }

  public long remaining() {
    return Math.max(0, limit - used);
  }

  /** Returns the message for an input that did not fit; {@code what} names the part at fault. */
  public String refusal(String what) {
    return what
        + " would take more than "
        + limit
        + " bytes of heap, the limit for one input; a larger -Xmx raises it";
  }
}
