package io.hurray4j.runtime.interop;

import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.internal.host.PackingAllocator;
import io.hurray4j.runtime.internal.linux.Mappings;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Shared memory for a store: many buffers side by side in a few segments. No range is reused, and a
 * sealed segment cannot give pages back, so room returns only when a segment's last buffer goes.
 * Usable from any thread.
 */
public interface PackedSegments {
  /** Returns memory that holds nothing yet. */
  static PackedSegments create(String name, long limitBytes) {
    return new PackingAllocator(name, limitBytes);
  }

  /** Returns the bytes that a buffer takes in a segment: its whole pages. */
  static long footprint(long byteSize) {
    return Mappings.wholePages(byteSize);
  }

  /** How one segment is used. Dead bytes are those of buffers that have been freed. */
  record Usage(Segment segment, int liveBuffers, long liveBytes, long deadBytes) {}

  /**
   * Returns the allocator. Where {@link #tryAllocate} would give null it gives ordinary memory. Its
   * reserved bytes are those in segments, live and dead.
   */
  Allocator allocator();

  /**
   * Returns zeroed memory of a size above 0, whatever the allocator's limit says; or null if there
   * can be no segment, or if too many small buffers have taken a page each already.
   *
   * @param followingBytes the footprints of the buffers that will be asked for next and freed with
   *     this one, so that they get segments to themselves
   */
  @Nullable Bytes tryAllocate(long byteSize, long alignment, long followingBytes);

  long deadBytes();

  List<Usage> usage();

  /** Puts no further buffer in {@code segment}, so that it can empty. */
  void stopFilling(Segment segment);

  /** Ends allocation. What is live stays valid. */
  void shutDown();
}
