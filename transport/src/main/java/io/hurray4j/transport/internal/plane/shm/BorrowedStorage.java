package io.hurray4j.transport.internal.plane.shm;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.interop.BorrowedMemory;
import io.hurray4j.runtime.interop.MemoryQuota;
import io.hurray4j.runtime.interop.Segment;
import io.hurray4j.runtime.interop.SharedRange;
import io.hurray4j.transport.internal.plane.BorrowedLeases;
import io.hurray4j.transport.internal.proto.Envelope;
import java.lang.foreign.MemorySegment;

/** One buffer in a peer's segment. Freeing it ends the lease. */
final class BorrowedStorage extends BorrowedMemory implements SharedRange {
  private final ImportedSegment segment;
  private final MemorySegment mapping;
  private final long offset;
  private final BorrowedLeases leases;
  private final long leaseId;

  /** Takes over one hold on {@code segment}, which is mapped at {@code mapping}. */
  BorrowedStorage(
      ImportedSegment segment,
      MemorySegment mapping,
      Envelope locator,
      BufferHandle handle,
      BorrowedLeases leases,
      MemoryQuota copies) {
    super(handle.byteSize(), handle.alignment(), copies);
    this.segment = segment;
    this.mapping = mapping;
    this.offset = locator.getOffset();
    this.leases = leases;
    this.leaseId = locator.getLeaseId();
  }

  @Override
  public SharedRange sharedRange() {
    return this;
  }

  @Override
  public Segment segment() {
    return segment;
  }

  @Override
  public long offset() {
    return offset;
  }

  // Sliced at each call, since a collection has to copy every object that a held tensor keeps.
  @Override
  public MemorySegment memory(AccessPolicy policy) {
    return mapping.asSlice(offset, byteSize());
  }

  @Override
  protected void free() {
    segment.release();
    leases.release(leaseId);
  }
}
