package io.hurray4j.runtime.internal.device;

import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.internal.host.AbstractAllocator;
import io.hurray4j.runtime.internal.host.Allocation;
import io.hurray4j.runtime.internal.host.Storage;

/** The host's side of a device's managed memory: the CPU's {@code unified} class. */
public final class UnifiedStorage extends Allocation {
  private final DefaultDeviceContext context;
  private final DeviceAllocation allocation;
  private final DeviceAllocation.Mapping mapping;

  private UnifiedStorage(
      AbstractAllocator allocator,
      DefaultDeviceContext context,
      DeviceAllocation allocation,
      DeviceAllocation.Mapping mapping) {
    super(allocator, mapping.memory(), allocation.alignment());
    this.context = context;
    this.allocation = allocation;
    this.mapping = mapping;
  }

  /**
   * Returns zeroed memory that {@code allocator} lists, and whose bytes count against the context.
   */
  public static Storage allocate(
      AbstractAllocator allocator, DefaultDeviceContext context, long byteSize, long alignment) {
    long aligned = allocator.checkRequest(byteSize, alignment);
    if (byteSize == 0) {
      return allocator.track(new Empty(allocator, aligned, MemoryClass.UNIFIED));
    }
    DeviceAllocation allocation = context.pool().allocate(MemoryClass.UNIFIED, byteSize, aligned);
    DeviceAllocation.Mapping mapping = allocation.claim(true);
    try {
      mapping.map(0, byteSize, true);
      mapping.memory().fill((byte) 0);
      return allocator.track(new UnifiedStorage(allocator, context, allocation, mapping));
    } catch (RuntimeException | Error failure) {
      try (mapping) {
        throw failure;
      } finally {
        allocation.release();
      }
    }
  }

  @Override
  protected MemoryClass memoryClass() {
    return MemoryClass.UNIFIED;
  }

  @Override
  protected Storage allocateTwin() {
    return allocate(allocator.forCopies(), context, byteSize(), alignment());
  }

  @Override
  protected String kind() {
    return "managed memory";
  }

  @Override
  protected void giveBack() {
    try {
      mapping.close();
    } finally {
      allocation.release();
    }
  }
}
