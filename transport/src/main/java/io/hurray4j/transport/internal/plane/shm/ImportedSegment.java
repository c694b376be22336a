package io.hurray4j.transport.internal.plane.shm;

import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.interop.DescriptorBudget;
import io.hurray4j.runtime.interop.MemoryQuota;
import io.hurray4j.runtime.interop.Segment;
import io.hurray4j.transport.internal.unix.SegmentFile;
import io.hurray4j.transport.internal.unix.SideChannel;
import io.hurray4j.transport.internal.wire.Refusal;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A segment that the peer sent. It counts against the connection's limit from when a buffer in it
 * is needed, and can give that room back while none is held. Only the session's thread borrows from
 * it; any may do the rest.
 *
 * <p>While descriptors are plentiful it keeps its own, so that it can be unmapped and mapped again,
 * or passed on. Otherwise it is mapped at once, and stays so.
 */
final class ImportedSegment implements Segment {
  private final long id;
  private final SegmentFile file;
  private final MemoryQuota quota;
  private final AtomicInteger chargedSegments;
  private boolean keepsDescriptor;
  private @Nullable Refusal unusable;
  private boolean charged;
  private int holders;
  private boolean retired;
  private boolean dedicated;

  /**
   * Takes over the descriptor, and counts itself in {@code chargedSegments} while it is charged.
   */
  ImportedSegment(SideChannel.Arrival arrival, MemoryQuota quota, AtomicInteger chargedSegments) {
    this.id = arrival.segmentId();
    this.file = new SegmentFile(arrival.descriptor());
    this.quota = quota;
    this.chargedSegments = chargedSegments;
    if (arrival.descriptor() < 0) {
      unusable = new Refusal(Rule.NO_ROOM, "there was no file descriptor left for a segment");
    } else if (DescriptorBudget.OPTIONAL.tryAcquire(1)) {
      keepsDescriptor = true;
    } else {
      mapForGood();
    }
  }

  private void mapForGood() {
    try {
      if (sealedSize() <= quota.allocator().limitBytes()) { // A larger one is never borrowed from.
        map();
      }
    } catch (Refusal refusal) {
      unusable = refusal;
    } finally {
      file.closeDescriptor();
    }
  }

  /** Returns the size, once it is certain that reading a mapping cannot fault. */
  synchronized long sealedSize() throws Refusal {
    if (unusable != null) {
      throw unusable;
    }
    try {
      return file.sealedSize();
    } catch (IOException e) {
      throw new Refusal(
          Rule.SEGMENT_NOT_SEALED, "segment " + Unsigned.text(id) + ": " + e.getMessage());
    }
  }

  synchronized long footprint() {
    return file.footprint();
  }

  /** Returns the mapping, which stays while there is a holder. */
  synchronized MemorySegment map() throws Refusal {
    try {
      return file.map();
    } catch (IOException e) {
      throw new Refusal(
          Rule.NO_ROOM, "could not map " + file.footprint() + " bytes: " + e.getMessage());
    }
  }

  /** Adds a holder and returns how many there are now, or returns 0 if it is not charged. */
  synchronized int tryHold() {
    return charged ? ++holders : 0;
  }

  /** Maps it, with one holder. Its footprint has been reserved, and is refunded if this throws. */
  synchronized void holdFirst() throws Refusal {
    try {
      map();
    } catch (Refusal refusal) {
      quota.refund(file.footprint());
      throw refusal;
    }
    charged = true;
    chargedSegments.incrementAndGet();
    holders = 1;
  }

  synchronized void release() {
    holders--;
    dispose();
  }

  /**
   * Notes that it will not be named again. A dedicated one keeps its descriptor to be passed on.
   */
  synchronized void retire(boolean isDedicated) {
    retired = true;
    dedicated = isDedicated;
    dispose();
  }

  /** Returns the room that {@link #unmapIfIdle} would give back. */
  synchronized long idleBytes() {
    return charged && holders == 0 ? file.footprint() : 0;
  }

  synchronized void unmapIfIdle() {
    if (holders > 0) {
      return;
    }
    if (keepsDescriptor || retired) {
      file.unmap();
    }
    if (charged) {
      charged = false;
      chargedSegments.decrementAndGet();
      quota.refund(file.footprint());
    }
  }

  private void dispose() {
    if (retired) {
      if (holders == 0 || !dedicated) {
        closeDescriptor();
      }
      unmapIfIdle();
    }
  }

  @Override
  public synchronized Sharing sharing() {
    return dedicated ? Sharing.DEDICATED : Sharing.POOLED;
  }

  @Override
  public @Nullable Allocator owner() {
    return null;
  }

  @Override
  public synchronized int descriptor() {
    return file.descriptor();
  }

  @Override
  public synchronized void closeDescriptor() {
    if (keepsDescriptor) {
      keepsDescriptor = false;
      file.closeDescriptor();
      DescriptorBudget.release(1);
    }
  }
}
