package io.hurray4j.transport.internal.store;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.interop.HostMemory;
import io.hurray4j.runtime.interop.PackedSegments;
import io.hurray4j.runtime.interop.Segment;
import io.hurray4j.runtime.interop.SharedRange;
import io.hurray4j.transport.internal.connection.Workers;
import io.hurray4j.transport.internal.receive.Origin;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides where a store's bytes lie, and limits the host memory that they really take. The store's
 * lock guards it.
 *
 * <p>A buffer that a peer lent, or that lies in a connection's pool, is copied: the store keeps no
 * memory that a client could change or would be charged for. Copies are packed into shared
 * segments, so that every client can map them.
 */
final class StoreMemory {
  // Room beyond the store's limit, for rounding up to pages and for what has been replaced.
  private static final int SLACK_RATIO = 16;
  private static final long LEAST_SLACK_BYTES = 4 << 20;
  private static final long TOLERATED_DEAD_BYTES = 64 << 20;

  /** What becomes of a buffer in host memory. */
  private enum Fate {
    KEEP,
    PACK_OR_KEEP,
    PACK_OR_COPY
  }

  private final long limitBytes;
  private final PackedSegments segments;
  private final Map<Segment, Set<StoredTensor>> residents = new HashMap<>();
  private long looseBytes;

  StoreMemory(long maxBytes) {
    this.limitBytes =
        Math.min(maxBytes, Long.MAX_VALUE / 4) + maxBytes / SLACK_RATIO + LEAST_SLACK_BYTES;
    this.segments = PackedSegments.create("store", limitBytes);
  }

  /** Any thread may use it. */
  Allocator allocator() {
    return segments.allocator();
  }

  private static Fate fateOf(Bytes bytes, @Nullable Origin origin) {
    Segment segment = segmentOf(bytes);
    if (segment == null) {
      return origin != null && origin.sharesMemory() ? Fate.PACK_OR_KEEP : Fate.KEEP;
    }
    return segment.owner() == null || segment.sharing() == Segment.Sharing.POOLED
        ? Fate.PACK_OR_COPY
        : Fate.KEEP;
  }

  private static @Nullable Segment segmentOf(Bytes bytes) {
    SharedRange range = peek(bytes).sharedRange();
    return range == null ? null : range.segment();
  }

  /** Returns the memory of {@code bytes}, which stays valid for as long as they are open. */
  private static HostMemory peek(Bytes bytes) {
    HostMemory memory = HostMemory.hold(bytes);
    memory.release();
    return memory;
  }

  private boolean isOurs(@Nullable Segment segment) {
    return segment != null && allocator().equals(segment.owner());
  }

  /** Returns the pages that storing {@code update} would copy into. Any thread may ask. */
  static long bytesToCopy(Update update) {
    long total = 0;
    for (Bytes bytes : update.hostBuffers()) {
      if (fateOf(bytes, update.origin()) != Fate.KEEP) {
        total += PackedSegments.footprint(bytes.byteSize());
      }
    }
    return total;
  }

  /** Returns how much more host memory the store would take with {@code update} in it too. */
  long wantedBytes(Update update) {
    long total = 0;
    for (Bytes bytes : update.hostBuffers()) {
      total += isOurs(segmentOf(bytes)) ? 0 : bytes.byteSize();
    }
    return total;
  }

  long freeBytes() {
    return limitBytes - allocator().reservedBytes() - looseBytes;
  }

  /** Returns the tensors of {@code update} in the store's memory, once {@code copies} have run. */
  List<StoredTensor> place(Update update, CopyBatch copies) {
    Origin origin = update.origin();
    AtomicLong following = new AtomicLong(bytesToCopy(update));
    List<StoredTensor> placed = new ArrayList<>();
    try {
      for (Map.Entry<String, List<Tensor>> entry : update.tensors().entrySet()) {
        List<Tensor> parts =
            copies.rebuild(
                entry.getValue(), bytes -> targetFor(bytes, fateOf(bytes, origin), following));
        placed.add(new StoredTensor(entry.getKey(), parts, origin));
        add(placed.getLast());
      }
      return placed;
    } catch (RuntimeException | Error failure) {
      placed.forEach(stored -> Workers.close(remove(stored)));
      throw failure;
    }
  }

  private @Nullable Bytes targetFor(Bytes source, Fate fate, AtomicLong following) {
    if (fate == Fate.KEEP) {
      return null;
    }
    long size = source.byteSize();
    // A page's alignment comes with a segment. A larger one is kept where it wastes little.
    long alignment =
        source.alignment() > BufferHandle.PAGE_ALIGNMENT && source.alignment() <= size
            ? source.alignment()
            : BufferHandle.MIN_ALIGNMENT;
    Bytes packed =
        segments.tryAllocate(size, alignment, following.addAndGet(-PackedSegments.footprint(size)));
    return packed != null || fate == Fate.PACK_OR_KEEP
        ? packed
        : Allocator.global().allocateUninitialized(size, alignment);
  }

  /** Returns new memory for a buffer that lies in {@code segment}, or null for any other. */
  @Nullable Bytes targetToLeave(Segment segment, Bytes source) {
    Fate fate = segment.equals(segmentOf(source)) ? Fate.PACK_OR_KEEP : Fate.KEEP;
    return targetFor(source, fate, new AtomicLong(PackedSegments.footprint(source.byteSize())));
  }

  /** Counts the memory of a tensor's parts. */
  void add(StoredTensor stored) {
    List<HostMemory> packed = new ArrayList<>();
    stored.looseBytes = 0;
    for (Bytes bytes : StoredTensor.hostBuffers(stored.parts)) {
      Segment segment = segmentOf(bytes);
      if (isOurs(segment)) {
        packed.add(peek(bytes));
        residents.computeIfAbsent(requireNonNull(segment), ignored -> new HashSet<>()).add(stored);
      } else {
        stored.looseBytes += bytes.byteSize();
      }
    }
    stored.packed = List.copyOf(packed);
    looseBytes += stored.looseBytes;
  }

  /** Stops counting a tensor, and returns its parts for the caller to close. */
  List<Tensor> remove(StoredTensor stored) {
    looseBytes -= stored.looseBytes;
    for (HostMemory memory : stored.packed) {
      residents.computeIfPresent(
          segmentOf(memory),
          (ignored, tensors) -> tensors.remove(stored) && tensors.isEmpty() ? null : tensors);
    }
    return stored.parts;
  }

  private static Segment segmentOf(HostMemory packed) {
    return requireNonNull(packed.sharedRange()).segment();
  }

  /** Returns how many bytes of each segment belong to no current tensor, freed or not. */
  Map<Segment, Long> staleBytes() {
    Map<Segment, Long> stale = new HashMap<>();
    for (PackedSegments.Usage usage : segments.usage()) {
      long currentBytes =
          currentIn(usage.segment())
              .mapToLong(memory -> PackedSegments.footprint(memory.byteSize()))
              .sum();
      stale.put(usage.segment(), usage.liveBytes() + usage.deadBytes() - currentBytes);
    }
    return stale;
  }

  /** Returns whether the segments hold so much that has been freed that moving the rest pays. */
  boolean isWasteful() {
    long dead = segments.deadBytes();
    return dead > Math.max(TOLERATED_DEAD_BYTES, allocator().reservedBytes() - dead);
  }

  /**
   * Returns the segments that have dead bytes, those that give most for the least copying first.
   */
  List<PackedSegments.Usage> worthEmptying() {
    return segments.usage().stream()
        .filter(usage -> usage.deadBytes() > 0)
        .sorted(Comparator.comparingDouble(usage -> (double) usage.liveBytes() / usage.deadBytes()))
        .toList();
  }

  /**
   * Stops filling a segment and returns its tensors. It returns none if a reader or the application
   * holds any buffer there, since moving the rest would then free nothing.
   */
  List<StoredTensor> beginEmptying(PackedSegments.Usage usage) {
    List<StoredTensor> tensors = List.copyOf(residents.getOrDefault(usage.segment(), Set.of()));
    long unheld = currentIn(usage.segment()).filter(memory -> memory.referenceCount() == 1).count();
    if (unheld < usage.liveBuffers()) {
      return List.of();
    }
    segments.stopFilling(usage.segment());
    return tensors;
  }

  private Stream<HostMemory> currentIn(Segment segment) {
    return residents.getOrDefault(segment, Set.of()).stream()
        .filter(stored -> stored.isCurrent)
        .flatMap(stored -> stored.packed.stream())
        .filter(memory -> segmentOf(memory).equals(segment));
  }

  void shutDown() {
    segments.shutDown();
  }
}
