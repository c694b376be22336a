package io.hurray4j.transport.internal.plane.shm;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.internal.host.AbstractAllocator;
import io.hurray4j.runtime.internal.host.ImportedStorage;
import io.hurray4j.transport.internal.plane.BorrowedLeases;
import io.hurray4j.transport.internal.proto.Envelope;
import java.lang.foreign.MemorySegment;

/** One buffer in a peer's segment. Freeing it ends the lease. */
public final class BorrowedStorage extends ImportedStorage {
  private final ImportedSegment segment;
  private final MemorySegment mapping;
  private final long offset;
  private final boolean isDedicated;
  private final BorrowedLeases leases;
  private final long leaseId;

  /** Takes over one hold on {@code segment}, which is mapped at {@code mapping}. */
  BorrowedStorage(
      ImportedSegment segment,
      MemorySegment mapping,
      Envelope locate,
      BufferHandle handle,
      BorrowedLeases leases,
      AbstractAllocator copies) {
    super(handle.byteSize(), handle.alignment(), "a peer's memory", copies);
    this.segment = segment;
    this.mapping = mapping;
    this.offset = locate.getOffset();
    this.isDedicated = locate.getDedicated();
    this.leases = leases;
    this.leaseId = locate.getLeaseId();
  }

  /** Returns whether it has its segment to itself, and so can be passed on to another peer. */
  boolean isDedicated() {
    return isDedicated;
  }

  int descriptor() {
    return segment.descriptor();
  }

  long offset() {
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
