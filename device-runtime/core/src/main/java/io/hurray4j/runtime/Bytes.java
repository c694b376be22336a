package io.hurray4j.runtime;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.ElementType;
import io.hurray4j.runtime.internal.host.DefaultBytes;
import io.hurray4j.runtime.internal.host.HostAllocator;
import io.hurray4j.runtime.internal.host.ImportedStorage;
import io.hurray4j.runtime.internal.linux.Libc;
import java.io.IOException;
import java.lang.foreign.MemoryLayout;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/**
 * Aligned host memory with copy-on-write. Sharing it moves no byte; a write by one holder is never
 * seen by another.
 *
 * <pre>{@code
 * try (Bytes mine = Bytes.copyOf(new float[] {1, 2});
 *     Bytes yours = mine.share()) {
 *   try (View view = mine.write()) { // Copies, once.
 *     view.byteBuffer().putFloat(0, 9);
 *   }
 *   // yours still holds 1, 2.
 * }
 * }</pre>
 *
 * <p>Any thread may use a {@code Bytes}, but each {@link View} belongs to the thread that opened
 * it. The memory is freed when its last holder and last view have closed. While a write view is
 * open, sharing, handing over and opening another view throw {@link IllegalStateException}.
 *
 * <p>The factories here use {@link Allocator#global()}. Arrays are stored little-endian.
 */
public sealed interface Bytes extends Buffer permits DefaultBytes {
  /** Returns zeroed memory, aligned to 64. */
  static Bytes allocate(long byteSize) {
    return Allocator.global().allocate(byteSize);
  }

  /** Returns a copy of {@code values}. */
  static Bytes copyOf(byte[] values) {
    return copyOf(HostArray.of(values));
  }

  /** Returns a copy of {@code values}. */
  static Bytes copyOf(short[] values) {
    return copyOf(HostArray.of(values));
  }

  /** Returns a copy of {@code values}. */
  static Bytes copyOf(char[] values) {
    return copyOf(HostArray.of(values));
  }

  /** Returns a copy of {@code values}. */
  static Bytes copyOf(int[] values) {
    return copyOf(HostArray.of(values));
  }

  /** Returns a copy of {@code values}. */
  static Bytes copyOf(long[] values) {
    return copyOf(HostArray.of(values));
  }

  /** Returns a copy of {@code values}. */
  static Bytes copyOf(float[] values) {
    return copyOf(HostArray.of(values));
  }

  /** Returns a copy of {@code values}. */
  static Bytes copyOf(double[] values) {
    return copyOf(HostArray.of(values));
  }

  /** Returns {@code values} packed as Hurray's {@code bool}: eight a byte, lowest bit first. */
  static Bytes copyOf(boolean[] values) {
    return copyOf(PackedTypes.pack(values));
  }

  /** Returns a copy of the remaining bytes of {@code source}, whose position does not change. */
  static Bytes copyOf(ByteBuffer source) {
    return Allocator.global().copyOf(source);
  }

  private static Bytes copyOf(HostArray values) {
    return new ArrayWriter.OnHost(Allocator.global()).store(ElementType.UINT8, values);
  }

  /** Returns a region of a file that is read on first access; see {@link Allocator#lazyFile}. */
  static Bytes lazyFile(Path file, long offset, long byteSize) {
    return Allocator.global().lazyFile(file, offset, byteSize);
  }

  /**
   * Maps a region of a file. It is read with no copy and never written: a write copies. The file
   * must not be changed or cut while the bytes are in use.
   *
   * @param offset a multiple of 64, since that is the least alignment of any {@code Bytes}
   * @throws IOException if the file cannot be mapped, or ends before the region does
   */
  static Bytes mapFile(Path file, long offset, long byteSize) throws IOException {
    try (FileChannel channel = FileChannel.open(file)) {
      return new DefaultBytes(ImportedStorage.map(channel, offset, byteSize));
    }
  }

  /**
   * Takes over memory from another library, with no copy. It is never written: a write copies.
   * Unsafe, since the memory must stay valid and unchanged until {@code release} runs, on any
   * thread. If this throws, the caller still owns it.
   *
   * @param address a multiple of 64
   */
  static Bytes unsafeAdopt(long address, long byteSize, Runnable release) {
    if (byteSize < 0
        || address % BufferHandle.MIN_ALIGNMENT != 0
        || (address == 0 && byteSize > 0)) {
      throw new IllegalArgumentException(
          "cannot adopt "
              + byteSize
              + " bytes at 0x"
              + Long.toHexString(address)
              + "; the address must be a multiple of 64 other than 0");
    }
    long alignment = Long.lowestOneBit(address | Allocator.MAX_ALIGNMENT);
    return new DefaultBytes(
        ImportedStorage.of(
            Libc.at(address, byteSize),
            alignment,
            "adopted memory",
            HostAllocator.GLOBAL,
            requireNonNull(release)));
  }

  /** Returns a power of two, 64 or more, that divides the address, also after a copy. */
  long alignment();

  /** Returns whether no other holder, open read view or peer has this memory. */
  boolean isUniquelyOwned();

  /** Returns false for lazy storage that has not been loaded yet. */
  boolean isResident();

  @Override
  Bytes share();

  /**
   * Returns a holder of part of these bytes, with no copy. It keeps all of them alive, a write to
   * it copies, and a peer that is sent it cannot read the rest. The caller closes it.
   *
   * @param offset a multiple of 64, since that is the least alignment of any {@code Bytes}
   * @throws IndexOutOfBoundsException if it does not fit
   */
  Bytes slice(long offset, long byteSize);

  @Override
  default Bytes toBytes() {
    return share();
  }

  /** Opens a read-only view of the bytes, loading them if need be. */
  default View read() {
    return read(AccessPolicy.ALLOW_COPY);
  }

  /** Opens a read-only view of the bytes. */
  default View read(AccessPolicy policy) {
    return read(JAVA_BYTE, policy);
  }

  /**
   * Opens a read-only view of whole elements. It counts as a holder, so it never sees a later
   * write.
   *
   * @throws IllegalArgumentException if the element's size does not divide the length, or its
   *     alignment is more than {@link #alignment()}
   * @throws WouldCopyException if the storage is not resident and the policy forbids a copy
   * @throws LoadFailedException if loading it fails
   */
  View read(MemoryLayout element, AccessPolicy policy);

  /** Opens a writable view of the bytes, copying them first if need be. */
  default View write() {
    return write(AccessPolicy.ALLOW_COPY);
  }

  /** Opens a writable view of the bytes. */
  default View write(AccessPolicy policy) {
    return write(JAVA_BYTE, policy);
  }

  /**
   * Opens a writable view of whole elements. Uniquely owned memory is written in place, with no
   * lock. Shared or imported memory is first replaced, for this holder alone, by one copy. It
   * throws as {@link #read(MemoryLayout, AccessPolicy)} does, and then changes nothing.
   *
   * @throws NoRoomException if there is no room for the copy
   */
  View write(MemoryLayout element, AccessPolicy policy);

  /** Returns these bytes for the codec's writers. It holds nothing: each read opens a view. */
  default ByteSource asSource() {
    return new ByteSource() {
      @Override
      public long size() {
        return byteSize();
      }

      @Override
      public void read(long position, ByteBuffer target) {
        try (View view = Bytes.this.read()) {
          target.put(view.byteBuffer(position, target.remaining()));
        }
      }
    };
  }

  /** Gives up this hold on the memory. Views that are open stay valid until they close. */
  @Override
  void close();
}
