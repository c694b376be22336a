package io.hurray4j.runtime.internal.host;

import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.AccessPolicy;
import java.lang.foreign.MemorySegment;

/** Base class of the storage that an allocator made. The allocator lists it until it is freed. */
public abstract class Allocation extends Storage {
  protected final AbstractAllocator allocator;
  private final MemorySegment memory;

  protected Allocation(AbstractAllocator allocator, MemorySegment memory, long alignment) {
    super(memory.byteSize(), alignment);
    this.allocator = allocator;
    this.memory = memory;
  }

  @Override
  public final MemorySegment memory(AccessPolicy policy) {
    return memory;
  }

  @Override
  protected Storage allocateTwin() {
    return allocator.allocateLike(this);
  }

  /** Returns the memory to where it came from, and refunds what was reserved for it. */
  protected abstract void giveBack();

  @Override
  protected void free() {
    try {
      giveBack();
    } finally {
      allocator.untrack(this);
    }
  }

  /** No bytes, and no address. */
  public static final class Empty extends Allocation {
    private final MemoryClass memoryClass;

    public Empty(AbstractAllocator allocator, long alignment, MemoryClass memoryClass) {
      super(allocator, MemorySegment.NULL, alignment);
      this.memoryClass = memoryClass;
    }

    @Override
    protected MemoryClass memoryClass() {
      return memoryClass;
    }

    @Override
    protected String kind() {
      return "empty";
    }

    @Override
    protected void giveBack() {}
  }
}
