package io.hurray4j.runtime.internal.host;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.internal.linux.MappingBudget;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;

/** Memory that belongs to someone else: a mapped file, or a peer's. It is only ever read. */
public abstract class ImportedStorage extends Storage {
  private final String kind;
  private final AbstractAllocator copies;

  /** Storage whose copy for a write comes from {@code copies}. */
  protected ImportedStorage(long byteSize, long alignment, String kind, AbstractAllocator copies) {
    super(byteSize, alignment);
    this.kind = kind;
    this.copies = copies;
  }

  /**
   * Returns storage over {@code memory}, which stays valid until {@code onFree} runs, on any
   * thread.
   */
  public static Storage of(
      MemorySegment memory,
      long alignment,
      String kind,
      AbstractAllocator copies,
      Runnable onFree) {
    return new ImportedStorage(memory.byteSize(), alignment, kind, copies) {
      @Override
      public MemorySegment memory(AccessPolicy policy) {
        return memory;
      }

      @Override
      protected void free() {
        onFree.run();
      }
    };
  }

  /** Maps a region of a file. The mapping outlives the channel. */
  @SuppressWarnings("MustBeClosedChecker") // The storage closes the arena when it is freed.
  public static Storage map(FileChannel file, long offset, long byteSize) throws IOException {
    if (offset < 0 || byteSize < 0 || offset % BufferHandle.MIN_ALIGNMENT != 0) {
      throw new IllegalArgumentException(
          "cannot map "
              + byteSize
              + " bytes at "
              + offset
              + "; the offset must be a multiple of 64");
    }
    if (byteSize > file.size() - offset) {
      throw new EOFException(
          "expected " + byteSize + " bytes at " + offset + "; the file has " + file.size());
    }
    MappingBudget.acquire();
    Arena arena = Arena.ofShared();
    Runnable unmap =
        () -> {
          arena.close();
          MappingBudget.release();
        };
    try {
      MemorySegment mapped = file.map(FileChannel.MapMode.READ_ONLY, offset, byteSize, arena);
      long alignment = Long.lowestOneBit(offset | BufferHandle.PAGE_ALIGNMENT);
      MemorySegment memory = Libc.at(mapped.address(), byteSize);
      return of(memory, alignment, "a mapped file", HostAllocator.GLOBAL, unmap);
    } catch (IOException | RuntimeException failure) {
      unmap.run();
      throw failure;
    }
  }

  @Override
  public boolean isImported() {
    return true;
  }

  final AbstractAllocator copies() {
    return copies;
  }

  @Override
  protected Storage allocateTwin() {
    return copies.allocateLike(this);
  }

  @Override
  protected String kind() {
    return kind;
  }
}
