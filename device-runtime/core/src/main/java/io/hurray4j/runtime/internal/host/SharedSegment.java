package io.hurray4j.runtime.internal.host;

import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.internal.linux.Mappings;
import io.hurray4j.runtime.internal.linux.Memfd;
import io.hurray4j.runtime.internal.linux.SystemCallException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A sealed {@code memfd} that this process made, with the one writable mapping it will ever have.
 * Its whole size counts against an allocator, since a sealed segment cannot give pages back.
 */
public final class SharedSegment {
  private final AbstractAllocator allocator;
  private final MemorySegment memory;
  private int descriptor;

  private SharedSegment(AbstractAllocator allocator, Memfd.Created created) {
    this.allocator = allocator;
    this.memory = created.memory();
    this.descriptor = created.descriptor();
  }

  /** Returns why this system cannot make segments, or null if it can. */
  public static @Nullable String whyUnavailable() {
    return Probe.FAILURE;
  }

  static void requireAvailable() {
    if (Probe.FAILURE != null) {
      throw new DeviceUnavailableException(Probe.FAILURE);
    }
  }

  static SharedSegment create(AbstractAllocator allocator, long byteSize) {
    long length = Mappings.wholePages(byteSize);
    allocator.reserve(length);
    try {
      return new SharedSegment(allocator, Memfd.create(length));
    } catch (SystemCallException e) {
      allocator.refund(length);
      throw new NoRoomException("could not make a shared segment of " + length + " bytes", e);
    }
  }

  /** Returns the file descriptor, which is valid while storage in this segment is referenced. */
  public synchronized int descriptor() {
    return descriptor;
  }

  /** Closes the file descriptor of a segment that will go to no further peer. */
  public synchronized void closeDescriptor() {
    if (descriptor >= 0) {
      Libc.close(descriptor);
      descriptor = -1;
    }
  }

  MemorySegment memory() {
    return memory;
  }

  /** Ends this process's hold. A peer that has the segment mapped keeps it. */
  void destroy() {
    closeDescriptor();
    Mappings.unmap(memory);
    allocator.refund(memory.byteSize());
  }

  private static final class Probe {
    static final @Nullable String FAILURE = run();

    private static @Nullable String run() {
      if (!Libc.IS_SUPPORTED) {
        return "shared memory needs Linux on x86-64 or AArch64";
      }
      try {
        Memfd.Created created = Memfd.create(Mappings.wholePages(1));
        Mappings.unmap(created.memory());
        Libc.close(created.descriptor());
        return null;
      } catch (SystemCallException e) {
        return e.isUnsupported()
            ? "this kernel has no sealed shared memory: " + e.getMessage()
            : null;
      }
    }
  }
}
