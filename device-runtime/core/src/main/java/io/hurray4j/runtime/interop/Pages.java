package io.hurray4j.runtime.interop;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.internal.linux.SystemCallException;
import java.lang.foreign.MemorySegment;

/**
 * Fills fresh pages quickly. Shared memory has no huge pages by default, and a fault for each 4 KiB
 * costs more than copying it.
 */
public final class Pages {
  private static final long LEAST_BYTES = 64 << 10;
  private static final int MADV_POPULATE_READ = 22;
  private static final int MADV_POPULATE_WRITE = 23;
  private static final Libc.Call MADVISE =
      new Libc.Call("madvise", JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_INT);

  private Pages() {}

  /** Copies native memory into a new buffer, of which other threads may be filling other parts. */
  public static void fill(HostMemory target, long offset, MemorySegment source) {
    MemorySegment to = target.memory(AccessPolicy.ZERO_COPY).asSlice(offset, source.byteSize());
    SharedRange range = target.sharedRange();
    if (range == null
        || source.byteSize() < LEAST_BYTES
        || !source.isNative()
        || !range.segment().tryWrite(range.offset() + offset, source)) {
      advise(to, MADV_POPULATE_WRITE);
      to.copyFrom(source);
    }
  }

  /** Maps the pages of a range with one system call. */
  public static void prefaultForReading(MemorySegment range) {
    advise(range, MADV_POPULATE_READ);
  }

  private static void advise(MemorySegment range, int advice) {
    if (Libc.IS_SUPPORTED && range.isNative() && range.byteSize() >= LEAST_BYTES) {
      try {
        MADVISE.invoke(range.address(), range.byteSize(), advice);
      } catch (SystemCallException unalignedOrBeforeLinux514) {
        // The copy takes the faults.
      }
    }
  }
}
