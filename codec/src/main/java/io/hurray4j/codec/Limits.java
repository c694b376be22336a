package io.hurray4j.codec;

import java.util.Arrays;

/**
 * Limits on the sizes and counts that an input or a peer may declare. Immutable; start from {@link
 * #defaults()}. An input that exceeds one is refused before anything is allocated for it. Tensor
 * storage is limited separately, by its allocator.
 */
@SuppressWarnings("EnumOrdinal") // Kind is private, and only indexes the array.
public final class Limits {
  private enum Kind {
    DESCRIPTOR_BYTES(1 << 20, 20),
    TENSORS(1_000_000, 1),
    METADATA_BYTES(64 << 20, 8),
    UNSORTED_ENTRIES(1 << 24, 1),
    MESSAGE_BYTES(4 << 20, MIN_MESSAGE_BYTES),
    OPEN_STREAMS(1024, 1),
    LEASES(1 << 18, 1),
    SEGMENTS(1024, 1);

    final int byDefault;
    final int least;

    Kind(int byDefault, int least) {
      this.byDefault = byDefault;
      this.least = least;
    }
  }

  /** The least message limit that either end of a connection may have. */
  public static final int MIN_MESSAGE_BYTES = 128;

  private static final int MOST = 1 << 30;
  private static final Limits DEFAULTS =
      new Limits(
          Arrays.stream(Kind.values()).mapToInt(kind -> kind.byDefault).toArray(),
          Runtime.getRuntime().maxMemory() / 5 * 3);

  private final int[] values;
  private final long heapBytes;

  private Limits(int[] values, long heapBytes) {
    this.values = values;
    this.heapBytes = heapBytes;
  }

  /** Returns the defaults, which each accessor states. Only the heap's can be raised past 2^30. */
  public static Limits defaults() {
    return DEFAULTS;
  }

  /** Returns the size of the largest descriptor: 1 MiB by default. */
  public int maxDescriptorBytes() {
    return get(Kind.DESCRIPTOR_BYTES);
  }

  /** Returns the most tensors in a file, or members in a partition: 1,000,000 by default. */
  public int maxTensors() {
    return get(Kind.TENSORS);
  }

  /** Returns the size of a file's largest index, and key-value section: 64 MiB each by default. */
  public int maxMetadataBytes() {
    return get(Kind.METADATA_BYTES);
  }

  /**
   * Returns the most unsorted COO entries that a deep check searches for repeats: 2^24 by default.
   */
  public int maxUnsortedEntries() {
    return get(Kind.UNSORTED_ENTRIES);
  }

  /** Returns the largest payload of a message, as the hello advertises it: 4 MiB by default. */
  public int maxMessageBytes() {
    return get(Kind.MESSAGE_BYTES);
  }

  /** Returns the most transfers that a peer may have begun and not ended: 1,024 by default. */
  public int maxOpenStreams() {
    return get(Kind.OPEN_STREAMS);
  }

  /** Returns the most shared buffers that we hold for one peer: 262,144 by default. */
  public int maxLeases() {
    return get(Kind.LEASES);
  }

  /** Returns the most shared-memory segments that we hold for one peer: 1,024 by default. */
  public int maxSegments() {
    return get(Kind.SEGMENTS);
  }

  /**
   * Returns the most heap that reading one input may keep, for its names, descriptors, metadata and
   * checks: three fifths of this JVM's by default. What each takes is estimated.
   */
  public long maxHeapBytes() {
    return heapBytes;
  }

  /** Returns these limits with another {@link #maxHeapBytes()}. */
  public Limits withMaxHeapBytes(long bytes) {
    if (bytes < 1) {
      throw new IllegalArgumentException("the limit is " + bytes + "; it must be 1 or more");
    }
    return new Limits(values, bytes);
  }

  /** Returns these limits with another {@link #maxDescriptorBytes()}. */
  public Limits withMaxDescriptorBytes(int bytes) {
    return with(Kind.DESCRIPTOR_BYTES, bytes);
  }

  /** Returns these limits with another {@link #maxTensors()}. */
  public Limits withMaxTensors(int count) {
    return with(Kind.TENSORS, count);
  }

  /** Returns these limits with another {@link #maxMetadataBytes()}. */
  public Limits withMaxMetadataBytes(int bytes) {
    return with(Kind.METADATA_BYTES, bytes);
  }

  /** Returns these limits with another {@link #maxUnsortedEntries()}, at 8 bytes of heap each. */
  public Limits withMaxUnsortedEntries(int count) {
    return with(Kind.UNSORTED_ENTRIES, count);
  }

  /** Returns these limits with another {@link #maxMessageBytes()}. */
  public Limits withMaxMessageBytes(int bytes) {
    return with(Kind.MESSAGE_BYTES, bytes);
  }

  /** Returns these limits with another {@link #maxOpenStreams()}. */
  public Limits withMaxOpenStreams(int count) {
    return with(Kind.OPEN_STREAMS, count);
  }

  /** Returns these limits with another {@link #maxLeases()}. */
  public Limits withMaxLeases(int count) {
    return with(Kind.LEASES, count);
  }

  /** Returns these limits with another {@link #maxSegments()}. */
  public Limits withMaxSegments(int count) {
    return with(Kind.SEGMENTS, count);
  }

  private int get(Kind kind) {
    return values[kind.ordinal()];
  }

  private Limits with(Kind kind, int value) {
    if (value < kind.least || value > MOST) {
      throw new IllegalArgumentException(
          "the limit is " + value + "; it must be from " + kind.least + " to " + MOST);
    }
    int[] changed = values.clone();
    changed[kind.ordinal()] = value;
    return new Limits(changed, heapBytes);
  }
}
