package io.hurray4j.runtime;

import com.sun.management.OperatingSystemMXBean;
import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.Limits;
import io.hurray4j.runtime.internal.host.AbstractAllocator;
import io.hurray4j.runtime.internal.host.DedicatedAllocator;
import io.hurray4j.runtime.internal.host.FileLoader;
import io.hurray4j.runtime.internal.host.HostAllocator;
import io.hurray4j.runtime.internal.host.SegmentPool;
import io.hurray4j.runtime.internal.host.SharedSegment;
import io.hurray4j.runtime.internal.linux.Cgroups;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * A named source of {@link Bytes}, with a limit. Usable from any thread. An allocation past the
 * limit throws {@link NoRoomException} and takes nothing; padding for alignment counts against it.
 * Whoever receives {@code Bytes} closes them.
 */
public sealed interface Allocator extends AutoCloseable permits AbstractAllocator {
  /** The most alignment that can be asked for: 2 MiB. */
  long MAX_ALIGNMENT = 2 << 20;

  /** Fills lazy storage. */
  @FunctionalInterface
  interface Loader {
    /** Writes every byte of {@code target}, which is valid only during the call. */
    void load(MemorySegment target) throws IOException;
  }

  /** Returns the process's allocator of ordinary memory, which has no limit and never closes. */
  static Allocator global() {
    return HostAllocator.GLOBAL;
  }

  /** Returns a new allocator of ordinary native memory. The caller closes it. */
  static Allocator host(String name, long limitBytes) {
    return new HostAllocator(name, limitBytes, null);
  }

  /**
   * Returns a new allocator that gives each allocation a shared-memory segment of its own, which
   * can be handed to any number of peers with no copy. After that a write to it copies. A fresh
   * segment is slow: for a run of tensors to one peer, use that connection's allocator. The caller
   * closes it.
   *
   * @throws DeviceUnavailableException if {@link #isSharedMemoryAvailable()} is false
   */
  static Allocator shared(String name, long limitBytes) {
    return new DedicatedAllocator(name, limitBytes);
  }

  /**
   * Returns a new allocator of shared memory that is reused, for a group of peers that may all read
   * all of it. It is as fast as a connection's own. Only a connection whose options name it as
   * their {@code sharedPool} passes its buffers with no copy. The caller closes it.
   *
   * @throws DeviceUnavailableException if {@link #isSharedMemoryAvailable()} is false
   */
  static Allocator sharedPool(String name, long limitBytes) {
    // Half of what a peer maps by default, which leaves the rest to its connection's own pool.
    return new SegmentPool(name, limitBytes, Limits.defaults().maxSegments() / 2, null);
  }

  /** Returns whether this system has sealed shared memory: 64-bit Linux 5.1 or later. */
  static boolean isSharedMemoryAvailable() {
    return SharedSegment.whyUnavailable() == null;
  }

  /**
   * Returns half of the memory of this machine, or of the process's control group if that has less:
   * a limit that suits a receiver.
   */
  static long defaultLimitBytes() {
    long total =
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    return Math.min(total, Cgroups.memoryLimitBytes()) / 2;
  }

  /** Returns zeroed memory, aligned to 64 or more. */
  default Bytes allocate(long byteSize) {
    return allocate(byteSize, BufferHandle.MIN_ALIGNMENT);
  }

  /** Returns zeroed memory, aligned to a power of two up to {@link #MAX_ALIGNMENT}. */
  Bytes allocate(long byteSize, long alignment);

  /**
   * Returns memory for a caller who will write all of it. It holds whatever it held before; in
   * shared memory, that is never anything meant for another peer.
   */
  Bytes allocateUninitialized(long byteSize, long alignment);

  /** Returns a copy of {@code source}. */
  Bytes copyOf(MemorySegment source);

  /** Returns a copy of the remaining bytes of {@code source}, whose position does not change. */
  default Bytes copyOf(ByteBuffer source) {
    return copyOf(MemorySegment.ofBuffer(source));
  }

  /**
   * Returns storage that is allocated and loaded by the first access that allows a copy: once, also
   * when threads race. After a failure the next access tries again.
   *
   * @param source what is loaded, for messages
   */
  Bytes lazy(long byteSize, String source, Loader loader);

  /**
   * Returns {@link #lazy} storage for a region of a file, which is not opened until then. If the
   * file holds the region now, and is replaced, changed or cut before the load, the load throws
   * {@link LoadFailedException}.
   */
  default Bytes lazyFile(Path file, long offset, long byteSize) {
    return lazy(
        byteSize,
        byteSize + " bytes at " + offset + " of " + file,
        new FileLoader(file, offset, byteSize));
  }

  /** Returns the limit. */
  long limitBytes();

  /** Returns the bytes that count against the limit now. In shared memory, whole segments do. */
  long reservedBytes();

  /** Returns the allocations that have not been freed. */
  long liveCount();

  /** Returns the allocations ever made, copies for a write among them. */
  long allocationCount();

  /**
   * Ends allocation. What is still live stays valid, and is freed when it closes.
   *
   * @throws IllegalStateException naming the allocations that are still live, if any are
   */
  @Override
  void close();
}
