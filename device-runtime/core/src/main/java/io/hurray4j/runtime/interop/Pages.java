package io.hurray4j.runtime.interop;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.internal.linux.SystemCallException;
import java.lang.foreign.MemorySegment;

/**
 * Maps a range's pages with one system call, before a copy touches them all. Shared memory has no
 * huge pages by default, and a fault for each 4 KiB costs more than copying it.
 */
public final class Pages {
  private static final long LEAST_BYTES = 64 << 10;
  private static final int MADV_POPULATE_READ = 22;
  private static final int MADV_POPULATE_WRITE = 23;
  private static final Libc.Call MADVISE =
      new Libc.Call("madvise", JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_INT);

  private Pages() {}

  public static void prefaultForReading(MemorySegment range) {
    advise(range, MADV_POPULATE_READ);
  }

  public static void prefaultForWriting(MemorySegment range) {
    advise(range, MADV_POPULATE_WRITE);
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
