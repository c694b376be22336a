package io.hurray4j.runtime.internal.host;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.internal.linux.Mappings;
import io.hurray4j.runtime.internal.ownership.IdleMemory;
import io.hurray4j.runtime.interop.DescriptorBudget;
import io.hurray4j.runtime.interop.PackedSegments;
import io.hurray4j.runtime.interop.Segment;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@link PackedSegments}. Each buffer goes after the last one in a segment that is being
 * filled, and only the pages that have been used count against the limit.
 *
 * <p>A consumer is charged for a whole segment, so small buffers get small segments of their own.
 * Each segment keeps a file descriptor, so segments grow as their number nears its share of those.
 */
public final class PackingAllocator extends AbstractAllocator implements PackedSegments {
  private static final long SMALL_BUFFER_BYTES = 64 << 10;
  private static final long LEAST_SEGMENT_BYTES = 256 << 10;
  private static final long USUAL_SEGMENT_BYTES = 64 << 20;
  private static final long GROUP_SEGMENT_BYTES = 256 << 20;
  private static final int BUFFERS_PER_SEGMENT = 16;
  private static final int DOUBLINGS = 12;
  // Half of what a consumer maps for one peer by default.
  private static final int MAX_SEGMENTS = 512;
  // Rounding up to pages may cost one part in so many, beyond a fixed allowance.
  private static final int PADDING_RATIO = 32;
  private static final long LEAST_PADDING_BYTES = 2 << 20;
  private static final long USUAL_PADDING_BYTES = 32 << 20;

  /** A segment, and how far it is filled. */
  private static final class Shelf {
    final SharedSegment segment;
    final List<MemorySegment> toErase = new ArrayList<>();
    long end;
    long usedBytes;
    long liveBytes;
    int liveBuffers;

    Shelf(SharedSegment segment) {
      this.segment = segment;
    }

    boolean fits(long byteSize, long alignment) {
      return byteSize <= segment.memory().byteSize() - Unsigned.alignUp(end, alignment);
    }
  }

  private final Map<Segment, Shelf> shelves = new HashMap<>();
  // Moving a segment's buffers takes as much memory again, so none is a large part of the limit.
  private final long largestSegmentBytes;
  private @Nullable Shelf forSmall;
  private @Nullable Shelf forLarge;
  private @Nullable Shelf forGroup;
  private long liveBytes;
  private long paddingBytes;

  public PackingAllocator(String name, long limitBytes) {
    super(name, limitBytes, null);
    this.largestSegmentBytes = Math.clamp(limitBytes / 8, LEAST_SEGMENT_BYTES, GROUP_SEGMENT_BYTES);
  }

  @Override
  public Allocator allocator() {
    return this;
  }

  @Override
  synchronized Allocation allocateMemory(long byteSize, long alignment, boolean zeroed) {
    if (byteSize > limitBytes() - reservedBytes()) {
      throw noRoom(byteSize);
    }
    Allocation packed = tryPack(byteSize, alignment, 0);
    return packed != null
        ? packed // A range is used once, so its pages are zero already.
        : HostAllocator.GLOBAL.allocateMemory(byteSize, alignment, zeroed);
  }

  @Override
  public synchronized @Nullable Bytes tryAllocate(
      long byteSize, long alignment, long followingBytes) {
    Allocation packed = tryPack(byteSize, checkRequest(byteSize, alignment), followingBytes);
    return packed == null ? null : new DefaultBytes(packed);
  }

  private @Nullable Allocation tryPack(long byteSize, long alignment, long followingBytes) {
    if (SharedSegment.whyUnavailable() != null || !affordsPadding(byteSize)) {
      return null;
    }
    long aligned = Math.max(alignment, BufferHandle.PAGE_ALIGNMENT);
    try {
      return place(shelfFor(byteSize, aligned, followingBytes), byteSize, aligned);
    } catch (NoRoomException noDescriptorOrMapping) {
      return null;
    }
  }

  private boolean affordsPadding(long byteSize) {
    long padding = Mappings.wholePages(byteSize) - byteSize;
    long allowance =
        Math.min(
            LEAST_PADDING_BYTES + limitBytes() / PADDING_RATIO,
            USUAL_PADDING_BYTES + liveBytes / PADDING_RATIO);
    return padding <= byteSize / PADDING_RATIO || paddingBytes + padding <= allowance;
  }

  private Shelf shelfFor(long byteSize, long alignment, long followingBytes) {
    if (forGroup != null && forGroup.fits(byteSize, alignment)) {
      return forGroup;
    }
    long groupBytes = Mappings.wholePages(byteSize) + followingBytes;
    if (followingBytes > 0 && groupBytes >= LEAST_SEGMENT_BYTES) {
      forGroup = open(byteSize, groupBytes);
      return forGroup;
    }
    if (byteSize < SMALL_BUFFER_BYTES) {
      if (forSmall == null || !forSmall.fits(byteSize, alignment)) {
        forSmall = open(byteSize, 0);
      }
      return forSmall;
    }
    if (forLarge == null || !forLarge.fits(byteSize, alignment)) {
      long several = Math.min(byteSize, USUAL_SEGMENT_BYTES) * BUFFERS_PER_SEGMENT;
      forLarge = open(byteSize, Math.min(Math.max(several, liveBytes / 8), USUAL_SEGMENT_BYTES));
    }
    return forLarge;
  }

  private Shelf open(long neededBytes, long wantedBytes) {
    int share = Math.clamp(DescriptorBudget.limit() / 4, 1, MAX_SEGMENTS);
    long least = LEAST_SEGMENT_BYTES << Math.min(DOUBLINGS, shelves.size() * DOUBLINGS / share);
    long size = Math.min(Math.max(wantedBytes, least), largestSegmentBytes);
    Shelf shelf = new Shelf(SharedSegment.createUncharged(this, Math.max(neededBytes, size)));
    shelves.put(shelf.segment, shelf);
    return shelf;
  }

  private Allocation place(Shelf shelf, long byteSize, long alignment) {
    long offset = Unsigned.alignUp(shelf.end, alignment);
    long footprint = Mappings.wholePages(byteSize);
    reserve(footprint, Long.MAX_VALUE / 2);
    IdleMemory.HOST.grewBy(footprint);
    shelf.end = offset + footprint;
    shelf.usedBytes += footprint;
    shelf.liveBuffers++;
    countLive(shelf, byteSize, 1);
    MemorySegment range = shelf.segment.memory().asSlice(offset, byteSize);
    return track(
        new SharedStorage(this, shelf.segment, range, alignment, () -> vacate(shelf, byteSize)) {
          @Override
          protected void giveBack() {
            if (!isSharedForGood()) { // Or else a reader that was cut off may still be using it.
              shelf.toErase.add(range);
            }
            super.giveBack();
          }
        });
  }

  private void countLive(Shelf shelf, long byteSize, int sign) {
    long footprint = Mappings.wholePages(byteSize);
    shelf.liveBytes += sign * footprint;
    liveBytes += sign * footprint;
    paddingBytes += sign * (footprint - byteSize);
  }

  // Under the lock, which the storage takes.
  private void vacate(Shelf shelf, long byteSize) {
    countLive(shelf, byteSize, -1);
    if (--shelf.liveBuffers == 0) {
      stopFilling(shelf.segment);
      shelves.remove(shelf.segment);
      shelf.segment.destroy();
      refund(shelf.usedBytes);
    }
  }

  /** Zeroes the freed buffers of a live segment, so that a later peer does not find them. */
  synchronized void eraseFreed(Segment segment) {
    List<MemorySegment> freed = requireNonNull(shelves.get(segment)).toErase;
    freed.forEach(range -> range.fill((byte) 0));
    freed.clear();
  }

  @Override
  public synchronized void stopFilling(Segment segment) {
    forSmall = unless(forSmall, segment);
    forLarge = unless(forLarge, segment);
    forGroup = unless(forGroup, segment);
  }

  private static @Nullable Shelf unless(@Nullable Shelf shelf, Segment segment) {
    return shelf != null && shelf.segment.equals(segment) ? null : shelf;
  }

  @Override
  public synchronized long deadBytes() {
    return reservedBytes() - liveBytes;
  }

  @Override
  public synchronized List<Usage> usage() {
    return shelves.values().stream()
        .map(
            shelf ->
                new Usage(
                    shelf.segment,
                    shelf.liveBuffers,
                    shelf.liveBytes,
                    shelf.usedBytes - shelf.liveBytes))
        .toList();
  }
}
