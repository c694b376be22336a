package io.hurray4j.runtime.internal.host;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.internal.linux.Mappings;
import io.hurray4j.runtime.interop.ArrivingMemory;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import org.jspecify.annotations.Nullable;

/** Ordinary native memory, from the C library's heap. */
public final class HostAllocator extends AbstractAllocator {
  public static final HostAllocator GLOBAL = new HostAllocator("global", Long.MAX_VALUE, null);

  // From this size glibc maps every block anew, and faulting it in takes as long as receiving it.
  private static final long FRESH_BYTES = 32 << 20;

  /** An allocator whose bytes also count against {@code parent}, if there is one. */
  public HostAllocator(String name, long limitBytes, @Nullable AbstractAllocator parent) {
    super(name, limitBytes, parent);
  }

  @Override
  Allocation allocateMemory(long byteSize, long alignment, boolean zeroed) {
    return allocate(this, byteSize, alignment, zeroed, null);
  }

  /** Returns ordinary memory that counts against {@code owner}, which may have wanted it shared. */
  static Allocation allocate(
      AbstractAllocator owner,
      long byteSize,
      long alignment,
      boolean zeroed,
      @Nullable String whyNotShared) {
    long padded = byteSize + alignment - 1;
    owner.reserve(padded);
    long base = Heap.allocate(padded, zeroed);
    if (base == 0) {
      owner.refund(padded);
      throw systemHasNoRoom(padded);
    }
    return owner.track(new Block(owner, base, byteSize, alignment, padded, whyNotShared));
  }

  /** Returns uninitialized memory that is charged as it is filled. Untouched pages cost nothing. */
  public ArrivingMemory allocateArriving(long byteSize, long alignment) {
    long aligned = checkRequest(byteSize, alignment);
    long base = Heap.allocate(byteSize + aligned - 1, false);
    if (base == 0) {
      throw systemHasNoRoom(byteSize);
    }
    return track(new Block(this, base, byteSize, aligned, 0, null));
  }

  private static NoRoomException systemHasNoRoom(long bytes) {
    return new NoRoomException("the system has no room for " + bytes + " bytes");
  }

  private static final class Block extends Allocation implements ArrivingMemory {
    private final long base;
    private final @Nullable String whyNotShared;
    private long chargedBytes;

    Block(
        AbstractAllocator owner,
        long base,
        long byteSize,
        long alignment,
        long chargedBytes,
        @Nullable String whyNotShared) {
      super(owner, Libc.at(Unsigned.alignUp(base, alignment), byteSize), alignment);
      this.base = base;
      this.whyNotShared = whyNotShared;
      this.chargedBytes = chargedBytes;
    }

    @Override
    public void chargeUpTo(long filledBytes, long overdraftBytes) {
      long padded = byteSize() + alignment() - 1;
      long page = padded >= FRESH_BYTES ? Allocator.MAX_ALIGNMENT : BufferHandle.PAGE_ALIGNMENT;
      long due =
          filledBytes == byteSize()
              ? padded
              : Math.min(padded, Unsigned.alignUp(filledBytes, page));
      if (due > chargedBytes) {
        allocator.reserve(due - chargedBytes, overdraftBytes);
        chargedBytes = due;
      }
    }

    @Override
    public @Nullable String whyNotShared() {
      return whyNotShared;
    }

    @Override
    protected String kind() {
      return "native memory";
    }

    @Override
    protected void giveBack() {
      Heap.free(base);
      allocator.refund(chargedBytes);
    }
  }

  @SuppressWarnings("restricted")
  private static final class Heap {
    private static final MethodHandle MALLOC =
        link("malloc", FunctionDescriptor.of(JAVA_LONG, JAVA_LONG));
    private static final MethodHandle CALLOC =
        link("calloc", FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG));
    private static final MethodHandle FREE = link("free", FunctionDescriptor.ofVoid(JAVA_LONG));

    private static MethodHandle link(String name, FunctionDescriptor descriptor) {
      Linker linker = Linker.nativeLinker();
      return linker.downcallHandle(linker.defaultLookup().find(name).orElseThrow(), descriptor);
    }

    // calloc and not aligned_alloc: it gets large blocks from the kernel, zeroed as they are
    // touched.
    static long allocate(long bytes, boolean zeroed) {
      long base = call(bytes, zeroed);
      if (base != 0 && bytes >= FRESH_BYTES && Libc.IS_SUPPORTED) {
        Mappings.preferHugePages(base, bytes);
      }
      return base;
    }

    private static long call(long bytes, boolean zeroed) {
      try {
        return zeroed ? (long) CALLOC.invokeExact(1L, bytes) : (long) MALLOC.invokeExact(bytes);
      } catch (Throwable e) {
        throw new LinkageError("malloc", e);
      }
    }

    static void free(long address) {
      try {
        FREE.invokeExact(address);
      } catch (Throwable e) {
        throw new LinkageError("free", e);
      }
    }
  }
}
