package io.hurray4j.runtime.internal.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.hurray4j.runtime.internal.linux.Libc.Call;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;

/** Anonymous, sealed files: memory that has no name to leave behind and ignores /dev/shm's size. */
public final class Memfd {
  private static final int MFD_CLOEXEC = 1;
  private static final int MFD_ALLOW_SEALING = 2;
  private static final int F_ADD_SEALS = 1033;
  private static final int F_GET_SEALS = 1034;
  private static final int F_SEAL_SEAL = 0x01;
  private static final int F_SEAL_SHRINK = 0x02;
  private static final int F_SEAL_GROW = 0x04;

  private static final int F_SEAL_FUTURE_WRITE = 0x10;
  private static final int SIZE_SEALS = F_SEAL_SHRINK | F_SEAL_GROW;
  private static final int NEEDED_SEALS = SIZE_SEALS | F_SEAL_FUTURE_WRITE;
  private static final String SEGMENT_NAME = "hurray4j";
  private static final int SEEK_END = 2;
  private static final long TMPFS_MAGIC = 0x0102_1994;
  private static final int STATFS_BYTES = 120;

  private static final Call MEMFD_CREATE = new Call("memfd_create", JAVA_INT, JAVA_LONG, JAVA_INT);
  private static final Call FTRUNCATE = new Call("ftruncate", JAVA_INT, JAVA_INT, JAVA_LONG);
  private static final Call PWRITE =
      new Call("pwrite", JAVA_LONG, JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG);
  private static final Call FSTATFS = new Call("fstatfs", JAVA_INT, JAVA_INT, JAVA_LONG);
  private static final Call LSEEK = new Call("lseek", JAVA_LONG, JAVA_INT, JAVA_LONG, JAVA_INT);
  private static final Call FCNTL =
      new Call(
          "fcntl",
          FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT),
          Linker.Option.firstVariadicArg(2));

  private Memfd() {}

  /** A sealed file and its writable mapping. The caller closes the one and unmaps the other. */
  public record Created(int descriptor, MemorySegment memory) {}

  public static Created create(long byteSize) throws SystemCallException {
    return create(SEGMENT_NAME, byteSize, NEEDED_SEALS | F_SEAL_SEAL, true);
  }

  /** Makes a file that can be {@linkplain #write written} until {@link #sealWrites}. */
  public static Created createWritable(long byteSize) throws SystemCallException {
    return create(SEGMENT_NAME, byteSize, SIZE_SEALS, true);
  }

  /** Leaves the existing mapping as the only way to write a file. */
  public static void sealWrites(int descriptor) throws SystemCallException {
    FCNTL.invoke(descriptor, F_ADD_SEALS, F_SEAL_FUTURE_WRITE | F_SEAL_SEAL);
  }

  /** Writes native memory at an offset, and returns how many bytes that were. */
  public static long write(int descriptor, long offset, MemorySegment source)
      throws SystemCallException {
    return PWRITE.invoke(descriptor, source.address(), source.byteSize(), offset);
  }

  /** Makes a file for no tensor, whose size is sealed, and which any holder can write. */
  public static Created createWritableByPeer(String name, long byteSize)
      throws SystemCallException {
    return create(name, byteSize, SIZE_SEALS | F_SEAL_SEAL, false);
  }

  private static Created create(String name, long byteSize, int seals, boolean holdsTensors)
      throws SystemCallException {
    int descriptor = createUnsealed(name, byteSize);
    MemorySegment memory = null;
    try {
      memory =
          holdsTensors
              ? Mappings.mapShared(descriptor, byteSize, true)
              : Mappings.mapSharedAnywhere(descriptor, byteSize);
      FCNTL.invoke(descriptor, F_ADD_SEALS, seals);
      return new Created(descriptor, memory);
    } catch (SystemCallException e) {
      if (memory != null) {
        Mappings.unmap(memory);
      }
      Libc.close(descriptor);
      throw e;
    }
  }

  /** Returns the descriptor of a file that has its size and no seal yet. */
  public static int createUnsealed(long byteSize) throws SystemCallException {
    return createUnsealed(SEGMENT_NAME, byteSize);
  }

  private static int createUnsealed(String name, long byteSize) throws SystemCallException {
    int descriptor;
    try (Arena arena = Arena.ofConfined()) {
      long text = CValues.string(arena, name).address();
      descriptor = (int) MEMFD_CREATE.invoke(text, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    }
    try {
      FTRUNCATE.invoke(descriptor, byteSize);
      return descriptor;
    } catch (SystemCallException e) {
      Libc.close(descriptor);
      throw e;
    }
  }

  /**
   * Returns the size of a peer's file, once it is certain that reading a mapping of it cannot
   * fault.
   *
   * @throws IOException saying what is wrong with the file
   */
  public static long sealedSize(int descriptor) throws IOException {
    return sizeIfSealed(descriptor, NEEDED_SEALS, "SHRINK, GROW and FUTURE_WRITE");
  }

  /** As {@link #sealedSize}, for a file that both ends write. */
  public static long fixedSize(int descriptor) throws IOException {
    return sizeIfSealed(descriptor, SIZE_SEALS, "SHRINK and GROW");
  }

  private static long sizeIfSealed(int descriptor, int needed, String names) throws IOException {
    long seals = FCNTL.invoke(descriptor, F_GET_SEALS, 0);
    if ((seals & needed) != needed) {
      throw new IOException("its seals are 0x" + Long.toHexString(seals) + "; it needs " + names);
    }
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment statfs = arena.allocate(STATFS_BYTES, Long.BYTES);
      FSTATFS.invoke(descriptor, statfs.address());
      if (statfs.get(JAVA_LONG, 0) != TMPFS_MAGIC) {
        throw new IOException("it is made of huge pages, which can run out under a reader");
      }
    }
    return LSEEK.invoke(descriptor, 0L, SEEK_END);
  }
}
