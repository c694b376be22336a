package io.hurray4j.runtime.internal.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.internal.linux.Libc.Call;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;

/** Memory mappings. One that may hold tensors starts at a multiple of 2 MiB. */
public final class Mappings {
  private static final int PROT_NONE = 0;
  private static final int PROT_READ = 1;
  private static final int PROT_READ_WRITE = 3;
  private static final int MAP_SHARED = 0x01;
  private static final int MAP_FIXED = 0x10;
  private static final int MAP_PRIVATE_ANONYMOUS = 0x22;
  private static final int MADV_HUGEPAGE = 14;

  private static final Call MMAP =
      new Call("mmap", JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_LONG);
  private static final Call MUNMAP = new Call("munmap", JAVA_INT, JAVA_LONG, JAVA_LONG);
  private static final Call MLOCK = new Call("mlock", JAVA_INT, JAVA_LONG, JAVA_LONG);
  private static final Call MADVISE = new Call("madvise", JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_INT);
  private static final long PAGE_BYTES = pageBytes();

  private Mappings() {}

  public static long wholePages(long byteSize) {
    return Unsigned.alignUp(byteSize, PAGE_BYTES);
  }

  public static MemorySegment mapShared(int descriptor, long byteSize, boolean writable)
      throws SystemCallException {
    return map(byteSize, writable ? PROT_READ_WRITE : PROT_READ, MAP_SHARED, descriptor, true);
  }

  /** Maps a file for writing, at any page. That takes one system call in place of four. */
  public static MemorySegment mapSharedAnywhere(int descriptor, long byteSize)
      throws SystemCallException {
    return map(byteSize, PROT_READ_WRITE, MAP_SHARED, descriptor, false);
  }

  public static MemorySegment mapLocked(long byteSize) throws SystemCallException {
    MemorySegment memory = map(byteSize, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS, -1, true);
    try {
      MLOCK.invoke(memory.address(), byteSize);
      return memory;
    } catch (SystemCallException e) {
      unmap(memory);
      throw e;
    }
  }

  /** Asks that the whole huge pages within a range be made as such, when they are first touched. */
  public static void preferHugePages(long address, long byteSize) {
    long start = Unsigned.alignUp(address, Allocator.MAX_ALIGNMENT);
    try {
      MADVISE.invoke(start, (address + byteSize - start) & -Allocator.MAX_ALIGNMENT, MADV_HUGEPAGE);
    } catch (SystemCallException unsupported) {
      // Ordinary pages hold the same bytes.
    }
  }

  public static void unmap(MemorySegment memory) {
    unmap(memory.address(), wholePages(memory.byteSize()));
    MappingBudget.release();
  }

  private static MemorySegment map(
      long byteSize, int protection, int flags, int descriptor, boolean aligned)
      throws SystemCallException {
    MappingBudget.acquire();
    try {
      return aligned
          ? mapAligned(byteSize, protection, flags, descriptor)
          : Libc.at(MMAP.invoke(0L, byteSize, protection, flags, descriptor, 0L), byteSize);
    } catch (SystemCallException e) {
      MappingBudget.release();
      throw e;
    }
  }

  // mmap aligns only to a page, so reserve more than is needed, map into it, and trim both ends.
  private static MemorySegment mapAligned(long byteSize, int protection, int flags, int descriptor)
      throws SystemCallException {
    long length = wholePages(byteSize);
    long reserved = length + Allocator.MAX_ALIGNMENT;
    long base = MMAP.invoke(0L, reserved, PROT_NONE, MAP_PRIVATE_ANONYMOUS, -1, 0L);
    long start = Unsigned.alignUp(base, Allocator.MAX_ALIGNMENT);
    try {
      MMAP.invoke(start, length, protection, flags | MAP_FIXED, descriptor, 0L);
    } catch (SystemCallException e) {
      unmap(base, reserved);
      throw e;
    }
    unmap(base, start - base);
    unmap(start + length, base + reserved - (start + length));
    return Libc.at(start, byteSize);
  }

  private static void unmap(long address, long length) {
    try {
      if (length > 0) {
        MUNMAP.invoke(address, length);
      }
    } catch (SystemCallException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static long pageBytes() {
    try {
      return new Call("getpagesize", JAVA_INT).invoke();
    } catch (SystemCallException e) {
      throw new UncheckedIOException(e);
    }
  }
}
