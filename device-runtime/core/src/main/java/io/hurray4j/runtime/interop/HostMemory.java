package io.hurray4j.runtime.interop;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.internal.host.DefaultBytes;
import io.hurray4j.runtime.internal.host.HostAllocator;
import io.hurray4j.runtime.internal.host.ImportedStorage;
import io.hurray4j.runtime.internal.linux.Libc;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The memory behind {@link Bytes}, held by reference count. While a reference is held, its address
 * is valid on any thread and no holder writes it in place.
 */
public interface HostMemory extends Lendable {
  /**
   * Returns the memory of {@code bytes} with a new reference, which the caller releases.
   *
   * @throws IllegalStateException if they are closed or have a write view open
   */
  static HostMemory hold(Bytes bytes) {
    return ((DefaultBytes) bytes).retainStorage();
  }

  /**
   * Returns memory at an address that stays valid until {@code onFree} runs, on any thread. The
   * caller has its one reference.
   */
  static HostMemory adopt(long address, long byteSize, String kind, Runnable onFree) {
    return ImportedStorage.of(
        Libc.at(address, byteSize), BufferHandle.MIN_ALIGNMENT, kind, HostAllocator.GLOBAL, onFree);
  }

  long byteSize();

  /** Returns the memory with no lifetime check, loading lazy storage if the policy allows. */
  MemorySegment memory(AccessPolicy policy);

  /** Adds a reference. The caller must hold one already. */
  HostMemory retain();

  void release();

  /** Returns how many references there are at this moment. */
  int referenceCount();

  /** Records that a reader we can no longer hear from may still have this memory mapped. */
  void markSharedForGood();

  /** Returns where a peer could map this memory, or null if it is not in a shared segment. */
  @Nullable SharedRange sharedRange();

  /** Returns why a pool of shared memory gave ordinary memory instead, or null if none did. */
  default @Nullable String whyNotShared() {
    return null;
  }

  /** Returns a holder that takes over one reference. */
  Bytes toBytes();
}
