package io.hurray4j.runtime.internal.host;

import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.internal.linux.Mappings;
import io.hurray4j.runtime.internal.linux.Memfd;
import io.hurray4j.runtime.internal.linux.SystemCallException;
import io.hurray4j.runtime.interop.DescriptorBudget;
import io.hurray4j.runtime.interop.Segment;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A {@code memfd} that this process made, with the one writable mapping it will ever have. It is
 * sealed before anyone gets its descriptor.
 */
public final class SharedSegment implements Segment {
  private final AbstractAllocator owner;
  private final Sharing sharing;
  private final MemorySegment memory;
  private final long chargedBytes;
  private final Set<Consumer<Segment>> dropListeners = new HashSet<>();
  private final AtomicBoolean isBeingWritten = new AtomicBoolean();
  private int descriptor;
  private boolean isSealed;

  /** Whether a peer that was cut off may still be reading some of it. The owner guards it. */
  boolean isAbandoned;

  private SharedSegment(
      AbstractAllocator owner, Sharing sharing, Memfd.Created created, long chargedBytes) {
    this.owner = owner;
    this.sharing = sharing;
    this.memory = created.memory();
    this.descriptor = created.descriptor();
    this.chargedBytes = chargedBytes;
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

  /**
   * Returns a dedicated segment, whose whole size counts against its owner: it cannot give pages
   * back.
   */
  static SharedSegment create(AbstractAllocator owner, long byteSize) {
    long length = Mappings.wholePages(byteSize);
    owner.reserve(length);
    return createReserved(owner, Sharing.DEDICATED, length);
  }

  /** Returns a segment for whole pages that {@code owner} has reserved, or refunds them. */
  static SharedSegment createReserved(AbstractAllocator owner, Sharing sharing, long length) {
    try {
      return new SharedSegment(owner, sharing, createFile(length), length);
    } catch (NoRoomException e) {
      owner.refund(length);
      throw e;
    }
  }

  /** Returns a packed segment, whose owner counts the pages as it uses them. */
  static SharedSegment createUncharged(PackingAllocator owner, long byteSize) {
    return new SharedSegment(owner, Sharing.PACKED, createFile(Mappings.wholePages(byteSize)), 0);
  }

  private static Memfd.Created createFile(long length) {
    if (!DescriptorBudget.SEGMENT.tryAcquire(1)) {
      throw new NoRoomException(cannotMake(length) + ": " + DescriptorBudget.describeShortage());
    }
    try {
      return Memfd.createWritable(length);
    } catch (SystemCallException e) {
      DescriptorBudget.release(1);
      throw new NoRoomException(cannotMake(length), e);
    }
  }

  private static String cannotMake(long length) {
    return "could not make a shared segment of " + length + " bytes";
  }

  @Override
  public Sharing sharing() {
    return sharing;
  }

  @Override
  public Allocator owner() {
    return owner;
  }

  @Override
  public synchronized int descriptor() {
    if (!isSealed && descriptor >= 0) {
      try {
        Memfd.sealWrites(descriptor);
      } catch (SystemCallException e) {
        throw new UncheckedIOException(e);
      }
      isSealed = true;
    }
    return descriptor;
  }

  @Override
  public boolean tryWrite(long offset, MemorySegment source) {
    if (!isBeingWritten.compareAndSet(false, true)) {
      return false;
    }
    try {
      synchronized (this) {
        return !isSealed
            && descriptor >= 0
            && Memfd.write(descriptor, offset, source) == source.byteSize();
      }
    } catch (SystemCallException refused) {
      return false;
    } finally {
      isBeingWritten.set(false);
    }
  }

  @Override
  public void prepareForPeer() {
    if (owner instanceof PackingAllocator packing) {
      packing.eraseFreed(this);
    }
  }

  @Override
  public synchronized void closeDescriptor() {
    if (descriptor >= 0) {
      Libc.close(descriptor);
      DescriptorBudget.release(1);
      descriptor = -1;
    }
  }

  @Override
  public synchronized void addDropListener(Consumer<Segment> listener) {
    dropListeners.add(listener);
  }

  @Override
  public synchronized void removeDropListener(Consumer<Segment> listener) {
    dropListeners.remove(listener);
  }

  @Override
  public long chargedBytes() {
    return chargedBytes;
  }

  @Override
  public Runnable chargeAgain() {
    return owner.overdraw(chargedBytes);
  }

  MemorySegment memory() {
    return memory;
  }

  /** Ends this process's hold. A peer that has the segment mapped keeps it. */
  void destroy() {
    closeDescriptor();
    Mappings.unmap(memory);
    owner.refund(chargedBytes);
    currentListeners().forEach(listener -> listener.accept(this));
  }

  private synchronized List<Consumer<Segment>> currentListeners() {
    return List.copyOf(dropListeners);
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
        return e.isShortage()
            ? null
            : "this system gives no sealed shared memory (" + e.getMessage() + ")";
      }
    }
  }
}
