package io.hurray4j.runtime.internal.cpu;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.internal.host.HostAllocator;
import io.hurray4j.runtime.internal.host.PinnedStorage;
import io.hurray4j.runtime.internal.host.Storage;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.spi.Backend;
import io.hurray4j.runtime.spi.Driver;
import io.hurray4j.runtime.spi.Memory;
import io.hurray4j.runtime.spi.Program;
import io.hurray4j.runtime.spi.Queue;
import io.hurray4j.runtime.spi.Step;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The CPU as a device: native memory, and a thread for each queue. */
public final class CpuDriver implements Backend, Driver {
  /** The classes that need no other device. */
  public static final List<MemoryClass> CLASSES =
      Libc.IS_SUPPORTED
          ? List.of(MemoryClass.STANDARD, MemoryClass.HOST_PINNED)
          : List.of(MemoryClass.STANDARD);

  /** Host memory, which is freed by releasing {@code storage}, if it is ours. */
  record HostMemory(MemorySegment segment, @Nullable Storage storage) implements Memory {
    @Override
    public long byteSize() {
      return segment.byteSize();
    }

    @Override
    public long address() {
      return segment.address();
    }

    @Override
    public boolean isHostVisible() {
      return true;
    }

    @Override
    public MemorySegment map(long offset, long byteSize, boolean writable) {
      return segment.asSlice(offset, byteSize);
    }

    @Override
    public void free() {
      if (storage != null) {
        storage.release();
      }
    }
  }

  /** The steps, which the queue's thread interprets. */
  record Steps(List<Step> steps) implements Program {
    @Override
    public void close() {}
  }

  @Override
  public DeviceTag tag() {
    return DeviceTag.CPU;
  }

  @Override
  public List<Driver> load() {
    return List.of(this);
  }

  @Override
  public String name() {
    return System.getProperty("os.arch")
        + ", "
        + Runtime.getRuntime().availableProcessors()
        + " processors";
  }

  @Override
  public long memoryBytes() {
    return 2 * Allocator.defaultLimitBytes();
  }

  @Override
  public List<MemoryClass> memoryClasses() {
    return CLASSES;
  }

  @Override
  public long alignment(MemoryClass memoryClass) {
    return memoryClass.equals(MemoryClass.STANDARD)
        ? BufferHandle.MIN_ALIGNMENT
        : Allocator.MAX_ALIGNMENT;
  }

  @Override
  public Memory allocate(MemoryClass memoryClass, long byteSize) {
    Storage storage =
        memoryClass.equals(MemoryClass.STANDARD)
            ? HostAllocator.GLOBAL.allocateStorage(byteSize, BufferHandle.MIN_ALIGNMENT, false)
            : PinnedStorage.allocate(HostAllocator.GLOBAL, byteSize, Allocator.MAX_ALIGNMENT);
    return new HostMemory(storage.memory(AccessPolicy.ZERO_COPY), storage);
  }

  @Override
  public Memory wrap(MemoryClass memoryClass, long address, long byteSize) {
    return new HostMemory(Libc.at(address, byteSize), null);
  }

  @Override
  public Queue newQueue() {
    return new CpuQueue();
  }

  @Override
  public Program compile(List<Step> steps) {
    return new Steps(steps);
  }
}
