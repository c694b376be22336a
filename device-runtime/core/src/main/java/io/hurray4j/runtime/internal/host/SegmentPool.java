package io.hurray4j.runtime.internal.host;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.internal.linux.Mappings;
import io.hurray4j.runtime.internal.ownership.Chore;
import io.hurray4j.runtime.internal.ownership.IdleMemory;
import io.hurray4j.runtime.internal.ownership.MemoryBudget;
import io.hurray4j.runtime.internal.ownership.Retention;
import io.hurray4j.runtime.interop.DescriptorBudget;
import io.hurray4j.runtime.interop.Segment;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Shared memory for one peer. Segments are cut into equal blocks and reused, because making and
 * first touching a segment costs more than sending its bytes through a socket. Each segment keeps a
 * file descriptor, so once there are many, blocks of all sizes share the new ones.
 *
 * <p>A free block also serves requests down to half its size. A segment is retired once it has been
 * idle for 20 to 30 seconds, or sooner as {@link Retention} and {@link IdleMemory} decide. If the
 * process has no file descriptor or mapping left for a new one, the pool gives ordinary memory.
 */
public final class SegmentPool extends AbstractAllocator implements IdleMemory.Pool {
  private static final long FIRST_SEGMENT_BYTES = 256 << 10;
  private static final long LARGEST_CUT_SEGMENT_BYTES = 64 << 20;
  private static final int SIZE_STEPS_PER_DOUBLING = 8;
  private static final int MOST_UNMIXED_SEGMENTS = 256;

  /** The limit has room for a segment, but the system does not. */
  private static final class NoSegment extends Exception {
    private static final long serialVersionUID = 1;

    NoSegment(NoRoomException cause) {
      super(cause.getMessage(), cause);
    }
  }

  /** The blocks of one size. */
  private static final class Bin {
    final long blockBytes;
    final Deque<Block> free = new ArrayDeque<>();
    long blocks;

    Bin(long blockBytes) {
      this.blockBytes = blockBytes;
    }

    boolean serves(long alignment) {
      return !free.isEmpty() && blockBytes % alignment == 0;
    }
  }

  /** A segment, and the blocks that have been cut from it. */
  private static final class Slab {
    final SharedSegment segment;
    final Map<Bin, Integer> blocksByBin = new HashMap<>();
    long cutBytes;
    int inUse;
    int idleChecks;

    Slab(SharedSegment segment) {
      this.segment = segment;
    }

    long byteSize() {
      return segment.memory().byteSize();
    }

    // A block serves any alignment that divides its size.
    long nextOffset(Bin bin) {
      return Unsigned.alignUp(cutBytes, Math.min(Long.lowestOneBit(bin.blockBytes), MAX_ALIGNMENT));
    }

    boolean fits(Bin bin) {
      return bin.blockBytes <= byteSize() - nextOffset(bin);
    }
  }

  private final class Block implements Runnable {
    final Slab slab;
    final Bin bin;
    final long offset;
    boolean dirty;
    private MemorySegment lastSlice = MemorySegment.NULL;

    Block(Slab slab, Bin bin, long offset) {
      this.slab = slab;
      this.bin = bin;
      this.offset = offset;
    }

    /** Returns the start of the block. Most tensors have the size of the one before. */
    MemorySegment first(long byteSize) {
      if (lastSlice.byteSize() != byteSize) {
        lastSlice = slab.segment.memory().asSlice(offset, byteSize);
      }
      return lastSlice;
    }

    @Override
    public void run() {
      recycle(this);
    }
  }

  private final NavigableMap<Long, Bin> bins = new TreeMap<>();
  private final Retention retention = new Retention(this);
  private final Set<Slab> slabs = new LinkedHashSet<>();
  private final int maxSegments;
  private final Chore idleCheck = new Chore(IDLE_CHECK_PERIOD, this::retireUnused);

  private @Nullable Bin lastBin;
  private @Nullable Slab mixed;
  private boolean reusesLarger = true;

  /** A pool that counts against {@code parent} too. */
  public SegmentPool(
      String name, long limitBytes, int maxSegments, @Nullable AbstractAllocator parent) {
    super(name, limitBytes, parent);
    SharedSegment.requireAvailable();
    this.maxSegments = maxSegments;
  }

  @Override
  long leastAlignment() {
    return BufferHandle.PAGE_ALIGNMENT;
  }

  @Override
  Allocation allocateMemory(long byteSize, long alignment, boolean zeroed) {
    long step = Math.max(alignment, Long.highestOneBit(byteSize) / SIZE_STEPS_PER_DOUBLING);
    long blockBytes = Unsigned.alignUp(byteSize, step);
    Block block;
    SharedStorage storage;
    boolean isNew;
    try {
      synchronized (this) {
        Bin bin = findFree(blockBytes, alignment);
        isNew = bin == null;
        block = (bin == null ? grow(blockBytes) : bin).free.pop();
        block.slab.inUse++;
        block.slab.idleChecks = 0;
        storage =
            track(
                new SharedStorage(
                    this, block.slab.segment, block.first(byteSize), alignment, block));
      }
    } catch (NoSegment e) {
      return HostAllocator.allocate(this, byteSize, alignment, zeroed, e.getMessage());
    }
    if (isNew) {
      IdleMemory.HOST.grewBy(blockBytes);
    } else if (zeroed && block.dirty) {
      storage.memory(AccessPolicy.ZERO_COPY).fill((byte) 0);
    }
    return storage;
  }

  private @Nullable Bin findFree(long blockBytes, long alignment) {
    Bin bin = lastBin;
    if (bin == null || bin.blockBytes != blockBytes || bin.free.isEmpty()) {
      bin = bins.get(blockBytes);
      if (bin == null || bin.free.isEmpty()) {
        return findLarger(blockBytes, alignment);
      }
      lastBin = bin;
    }
    return bin;
  }

  // Only while there is room to spare, since the rest of the block is then lost to other requests.
  private @Nullable Bin findLarger(long blockBytes, long alignment) {
    if (reusesLarger && isHalfFree()) {
      for (Bin bin : bins.tailMap(blockBytes, false).values()) {
        if (bin.blockBytes / 2 > blockBytes) {
          break;
        } else if (bin.serves(alignment)) {
          return bin;
        }
      }
    }
    return null;
  }

  // Each new segment doubles its bin, so that many blocks need few segments.
  private Bin grow(long blockBytes) throws NoSegment {
    retention.surplus(idle(), Slab::byteSize, blockBytes).forEach(this::retire);
    if (slabs.size() >= maxSegments) {
      idle().stream().findFirst().ifPresent(this::retire);
    }
    Bin bin = bins.getOrDefault(blockBytes, new Bin(blockBytes));
    if (slabs.size() >= Math.min(DescriptorBudget.limit() / 8, MOST_UNMIXED_SEGMENTS)) {
      return growFromMixed(bin);
    }
    long wanted =
        Math.clamp(bin.blocks * bin.blockBytes, FIRST_SEGMENT_BYTES, LARGEST_CUT_SEGMENT_BYTES);
    Slab slab = open(Math.max(1, wanted / bin.blockBytes) * bin.blockBytes, bin.blockBytes);
    while (slab.fits(bin)) {
      cut(slab, bin);
    }
    return bin;
  }

  // Each new segment is an eighth of the pool, whatever sizes are asked for.
  private Bin growFromMixed(Bin bin) throws NoSegment {
    Slab slab = mixed;
    if (slab == null || !slab.fits(bin)) {
      slab = open(Math.max(bin.blockBytes, reservedBytes() / 8), bin.blockBytes);
      mixed = slab;
    }
    cut(slab, bin);
    return bin;
  }

  private Slab open(long wantedBytes, long leastBytes) throws NoSegment {
    SharedSegment segment;
    try {
      segment = createSegment(wantedBytes);
    } catch (NoRoomException tight) {
      trim();
      segment = createSegment(leastBytes);
    }
    Slab slab = new Slab(segment);
    slabs.add(slab);
    if (!isClosed()) {
      IdleMemory.HOST.add(this);
    }
    return slab;
  }

  private void cut(Slab slab, Bin bin) {
    long offset = slab.nextOffset(bin);
    slab.cutBytes = offset + bin.blockBytes;
    slab.blocksByBin.merge(bin, 1, Integer::sum);
    bins.put(bin.blockBytes, bin);
    bin.blocks++;
    bin.free.addLast(new Block(slab, bin, offset));
  }

  private SharedSegment createSegment(long byteSize) throws NoSegment {
    if (slabs.size() >= maxSegments) {
      throw new NoRoomException(
          byteSize + " bytes wanted, but all " + maxSegments + " segments of the pool are in use");
    }
    long length = Mappings.wholePages(byteSize);
    reserve(length);
    try {
      return SharedSegment.createReserved(this, Segment.Sharing.POOLED, length);
    } catch (NoRoomException shortage) {
      throw new NoSegment(shortage);
    }
  }

  // Under the lock, which the storage takes.
  private void recycle(Block block) {
    block.dirty = true;
    block.slab.inUse--;
    if (!isClosed() && !block.slab.segment.isAbandoned) {
      block.bin.free.push(block);
      idleCheck.request();
    } else if (block.slab.inUse == 0) {
      retire(block.slab);
    }
  }

  private List<Slab> idle() {
    return slabs.stream().filter(slab -> slab.inUse == 0).toList();
  }

  /** Retires the segments that several checks found idle. Returns whether any other is idle. */
  private synchronized boolean retireUnused() {
    List<Slab> idle = idle();
    for (Slab slab : idle) {
      if (++slab.idleChecks >= IDLE_CHECKS) {
        retire(slab);
      }
    }
    retention.decay();
    return idle.stream().anyMatch(slabs::contains);
  }

  private void retire(Slab slab) {
    slabs.remove(slab);
    mixed = mixed == slab ? null : mixed;
    slab.blocksByBin.forEach(
        (bin, blocks) -> {
          bin.free.removeIf(block -> block.slab == slab);
          bin.blocks -= blocks;
          if (bin.blocks == 0) {
            bins.remove(bin.blockBytes);
          }
        });
    slab.segment.destroy();
  }

  /** From here on a buffer gets a block of its own size, for a peer that is short of room. */
  public synchronized void stopReusingLarger() {
    reusesLarger = false;
  }

  @Override
  public MemoryBudget budget() {
    return this;
  }

  @Override
  public synchronized long idleBytes() {
    return idle().stream().mapToLong(Slab::byteSize).sum();
  }

  @Override
  public synchronized void trim() {
    idle().forEach(this::retire);
  }

  /** From here on no block is reused, and each segment goes when its last block does. */
  @Override
  public synchronized void shutDown() {
    super.shutDown();
    idleCheck.cancel();
    IdleMemory.HOST.remove(this);
    trim();
  }
}
