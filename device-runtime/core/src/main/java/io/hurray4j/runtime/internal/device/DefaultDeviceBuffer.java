package io.hurray4j.runtime.internal.device;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceStream;
import io.hurray4j.runtime.ExportedBuffer;
import io.hurray4j.runtime.RawMemory;
import io.hurray4j.runtime.View;
import io.hurray4j.runtime.internal.host.AbstractAllocator;
import io.hurray4j.runtime.internal.host.DefaultBytes;
import io.hurray4j.runtime.internal.ownership.RefCounted;
import io.hurray4j.runtime.internal.ownership.Reference;
import io.hurray4j.runtime.internal.queue.Location;
import io.hurray4j.runtime.spi.Queue;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

/**
 * Implements {@link DeviceBuffer}: a typed range of a {@link DeviceAllocation}, and the stream that
 * its work runs on.
 */
public final class DefaultDeviceBuffer implements DeviceBuffer {
  private final Reference<DeviceAllocation> allocation;
  // Shared by aliases, so that reassigning one moves them all.
  private final AtomicReference<DefaultDeviceStream> sharedStream;
  private final ElementType type;
  private final long offset;
  private final long byteSize;
  // The nearest enclosing range that is aligned enough to have a handle, which may be this one.
  private final long handleOffset;
  private final long handleBytes;

  /** A buffer over a whole allocation. It takes over one reference to that. */
  DefaultDeviceBuffer(DeviceAllocation allocation, DefaultDeviceStream stream, ElementType type) {
    this.allocation = new Reference<>(allocation, "buffer");
    this.sharedStream = new AtomicReference<>(stream);
    this.type = type;
    this.offset = 0;
    this.byteSize = allocation.byteSize();
    this.handleOffset = 0;
    this.handleBytes = byteSize;
  }

  private DefaultDeviceBuffer(
      DefaultDeviceBuffer parent,
      AtomicReference<DefaultDeviceStream> sharedStream,
      ElementType type,
      long offset,
      long byteSize) {
    this.allocation = new Reference<>(parent.allocation.retain(), "buffer");
    this.sharedStream = sharedStream;
    this.type = type;
    this.offset = offset;
    this.byteSize = byteSize;
    boolean hasHandle = byteSize == 0 || offset % BufferHandle.MIN_ALIGNMENT == 0;
    this.handleOffset = hasHandle ? offset : parent.handleOffset;
    this.handleBytes = hasHandle ? byteSize : parent.handleBytes;
  }

  Reference<DeviceAllocation> allocation() {
    return allocation;
  }

  /** Returns where it starts in its allocation. */
  long offset() {
    return offset;
  }

  /** Returns where it starts in the driver's allocation. */
  Location location() {
    return allocation.peek().location().plus(offset);
  }

  /** Returns a power of two that divides its address. */
  long alignment() {
    return Long.lowestOneBit(offset | allocation.peek().alignment());
  }

  /**
   * Throws if such work would disturb a mapping or a loan, and copies a peer's memory for a write.
   */
  void checkAccess(boolean writes) {
    if (writes) {
      allocation.peek().checkWritable(offset, byteSize, true);
    }
    allocation.peek().checkUnmapped(writes);
    if (writes && byteSize > 0) {
      allocation.use(DeviceAllocation::makePrivate);
    }
  }

  /**
   * Repeats {@link #checkAccess} as work is enqueued, under the stream's lock. A loan or a mapping
   * is declared first and then waits for the stream, so either it covers this work or this throws.
   */
  void recheckAccess(boolean writes) {
    if (writes) {
      allocation.peek().checkWritable(offset, byteSize, false);
    }
    allocation.peek().checkUnmapped(writes);
  }

  /** Keeps work, loans and other mappings off the memory, until the result closes. */
  DeviceAllocation.Mapping claim(boolean writable) {
    DeviceAllocation.Mapping claim = allocation.peek().claim(writable);
    try {
      if (writable) {
        allocation.peek().checkWritable(offset, byteSize, false);
      }
      return claim;
    } catch (RuntimeException lentMeanwhile) {
      claim.close();
      throw lentMeanwhile;
    }
  }

  /** Enqueues work on its stream, and returns how to wait for that. */
  Runnable enqueue(List<? extends RefCounted> held, Consumer<Queue> work) {
    DefaultDeviceStream used = stream();
    long number = used.enqueue(held, work);
    orderAfter(used);
    return () -> used.await(number);
  }

  /** Makes its later work wait for {@code other}, even if another thread is reassigning it. */
  void orderAfter(DefaultDeviceStream other) {
    synchronized (sharedStream) {
      stream().orderAfter(other);
    }
  }

  /** Returns a future that completes when no write that has been enqueued so far is pending. */
  CompletableFuture<Void> whenWritten(long pollNanos) {
    CompletableFuture<Void> lastWrite = allocation.peek().lastWrite();
    return lastWrite != null ? lastWrite : whenIdle(pollNanos);
  }

  private CompletableFuture<Void> whenIdle(long pollNanos) {
    return allocation.peek().hasPendingWork() || mayBeInForeignWork()
        ? stream().whenDone(pollNanos)
        : StreamWaiter.DONE;
  }

  // Writes are refused from before the wait starts, so that it covers all of them.
  void seal() {
    CompletableFuture<Void> sealed = new CompletableFuture<>();
    if (allocation.peek().seal(sealed.thenCompose(now -> whenIdle(0)))) {
      sealed.complete(null);
    }
  }

  boolean closesAtOnce() {
    DeviceAllocation held = allocation.held();
    return allocation.isClosed()
        || (held.freesAtOnce()
            && !mayBeInForeignWork()
            && !(held.isBorrowed() && held.hasPendingWork()));
  }

  /**
   * Returns whether the application could have enqueued work on it that the stream has not seen.
   */
  private boolean mayBeInForeignWork() {
    return allocation.held().isAddressGiven() && requireNonNull(sharedStream.get()).isExposed();
  }

  @Override
  public DefaultDeviceContext context() {
    return allocation.peek().owner().context();
  }

  @Override
  public DefaultDeviceStream stream() {
    allocation.peek();
    return requireNonNull(sharedStream.get());
  }

  @Override
  public MemoryClass memoryClass() {
    return allocation.peek().memoryClass();
  }

  @Override
  public ElementType elementType() {
    return type;
  }

  @Override
  public long length() {
    return byteSize() / Scalars.bytesOf(type);
  }

  @Override
  public long byteSize() {
    allocation.peek();
    return byteSize;
  }

  @Override
  public BufferHandle handle() {
    return handle(SyncMode.PRODUCER_SYNCED);
  }

  BufferHandle handle(SyncMode syncMode) {
    if (byteSize > 0 && alignment() < BufferHandle.MIN_ALIGNMENT) {
      throw new IllegalStateException(
          "the buffer is aligned to "
              + alignment()
              + ", and a handle needs 64; a sub-buffer is exported as its parent and a byte"
              + " offset");
    }
    return BufferHandle.of(
        byteSize, alignment(), context().device().tag(), syncMode, memoryClass());
  }

  /** Returns where it starts in {@link #withHandle()}. */
  public long offsetInHandle() {
    return offset - handleOffset;
  }

  /** Returns an alias of the nearest enclosing buffer that has a handle. */
  public DefaultDeviceBuffer withHandle() {
    return new DefaultDeviceBuffer(
        this, sharedStream, ElementType.UINT8, handleOffset, handleBytes);
  }

  @Override
  public DefaultDeviceBuffer share() {
    return new DefaultDeviceBuffer(this, sharedStream, type, offset, byteSize);
  }

  @Override
  public DefaultDeviceBuffer shareOn(DeviceStream stream) {
    try (DefaultDeviceBuffer alias = aliasOn(stream)) {
      alias.allocation.peek().orderAfterPreparation(alias.stream());
      return alias.share();
    }
  }

  /** Returns an alias on another stream, which the caller has to order after this buffer's. */
  DefaultDeviceBuffer aliasOn(DeviceStream stream) {
    context().requireSameDevice(stream.context(), "stream");
    return new DefaultDeviceBuffer(
        this, new AtomicReference<>((DefaultDeviceStream) stream), type, offset, byteSize);
  }

  @Override
  public DefaultDeviceBuffer subBuffer(ElementType viewType, long from, long length) {
    int element = Scalars.bytesOf(viewType);
    Objects.checkFromIndexSize(from, length, byteSize() / element);
    if (alignment() < element) {
      throw new IllegalArgumentException(
          "the buffer is aligned to " + alignment() + "; " + viewType + " needs " + element);
    }
    return new DefaultDeviceBuffer(
        this, sharedStream, viewType, offset + from * element, length * element);
  }

  /** Returns an alias of some of its bytes. */
  DefaultDeviceBuffer bytes(long from, long length) {
    return subBuffer(ElementType.UINT8, from, length);
  }

  @Override
  public byte[] get(long index) {
    byte[] element = new byte[Scalars.bytesOf(type)];
    try (DefaultDeviceBuffer one = subBuffer(type, Objects.checkIndex(index, length()), 1)) {
      one.copyTo(MemorySegment.ofArray(element));
    }
    return element;
  }

  @Override
  public void set(long index, byte[] element) {
    fill(
        Objects.checkIndex(index, length()) * element.length,
        element.length,
        Scalars.copyOf(type, element));
  }

  @Override
  public void fill(byte[] element) {
    fill(0, byteSize, Scalars.copyOf(type, element));
  }

  void fill(long from, long length, byte[] pattern) {
    try (DefaultDeviceBuffer range =
        new DefaultDeviceBuffer(this, sharedStream, type, offset + from, length)) {
      range.checkAccess(true);
      if (length > 0) {
        range.enqueue(
            List.of(range.allocation.peek()),
            queue -> {
              range.recheckAccess(true);
              range.location().fill(queue, length, pattern);
            });
      }
    }
  }

  /**
   * Marks the work so far on its stream as {@linkplain DeviceAllocation#preparedBy preparing} it.
   */
  void markPrepared() {
    DefaultDeviceStream own = stream();
    allocation.peek().preparedBy(own, own.last());
  }

  @Override
  public void copyFrom(DeviceBuffer source) {
    try (DefaultDeviceBuffer from = ((DefaultDeviceBuffer) source).share();
        DefaultDeviceBuffer to = share()) {
      Copies.between(from, to);
    }
  }

  @Override
  public void copyFrom(Bytes source) {
    try (DefaultDeviceBuffer to = share()) {
      Copies.upload((DefaultBytes) source, to);
    }
  }

  @Override
  public void copyFrom(MemorySegment source) {
    try (DefaultDeviceBuffer to = share()) {
      Copies.upload(source, to);
    }
  }

  @Override
  public void copyTo(Bytes target) {
    try (DefaultDeviceBuffer from = share()) {
      Copies.download(from, (DefaultBytes) target);
    }
  }

  @Override
  public void copyTo(MemorySegment target) {
    try (DefaultDeviceBuffer from = share()) {
      Copies.download(from, target);
    }
  }

  @Override
  public Bytes toBytes(Allocator allocator) {
    return HostAccess.lazy(this, (AbstractAllocator) requireNonNull(allocator));
  }

  @Override
  public View mapToHost(MapMode mode, AccessPolicy policy) {
    return HostAccess.map(this, requireNonNull(mode), requireNonNull(policy));
  }

  @Override
  public void reassignTo(DeviceContext context) {
    context().requireSameDevice(context, "context");
    DefaultDeviceContext next = (DefaultDeviceContext) context;
    allocation.use(
        held -> {
          synchronized (sharedStream) {
            next.stream().orderAfter(stream());
            held.moveTo(next.pool());
            sharedStream.set(next.stream());
          }
        });
  }

  @Override
  public ExportedBuffer export(SyncMode syncMode) {
    if (syncMode == SyncMode.CONSUMER_STREAM) {
      throw new IllegalArgumentException(
          "consumer_stream needs the consumer's stream; use exportTo");
    }
    return new DefaultExportedBuffer(this, syncMode, null);
  }

  @Override
  public ExportedBuffer exportTo(DeviceStream consumer) {
    context().requireSameDevice(consumer.context(), "stream");
    return new DefaultExportedBuffer(
        this, SyncMode.CONSUMER_STREAM, (DefaultDeviceStream) consumer);
  }

  @Override
  public long unsafeAddress() {
    allocation.use(DeviceAllocation::makePrivate);
    return unsafeReadOnlyAddress();
  }

  @Override
  public long unsafeReadOnlyAddress() {
    long address = address();
    allocation.peek().giveAddress();
    allocation.use(DeviceAllocation::awaitPreparation);
    return address;
  }

  /** Returns the device address without waiting, for work that is ordered on a stream. */
  long address() {
    context().requireAddresses(memoryClass());
    return byteSize == 0 ? 0 : location().address();
  }

  @Override
  public RawMemory unsafeTake() {
    allocation.use(DeviceAllocation::makePrivate);
    long address = address();
    context().synchronize();
    RawMemory taken = allocation.peek().take(address, byteSize);
    allocation.close(); // The count has ended, so this frees nothing.
    return taken;
  }

  @Override
  public void close() {
    if (allocation.isClosed()) {
      return;
    }
    DefaultDeviceStream last = requireNonNull(sharedStream.get());
    if (mayBeInForeignWork()) {
      last.holdUntilDone(allocation.held());
    }
    allocation.close();
    if (allocation.held().isBorrowed() && allocation.held().awaitsOnlyWork()) {
      last.retirePromptly(); // A peer is waiting for the lease to end.
    }
  }

  @Override
  public String toString() {
    try {
      return "DeviceBuffer["
          + length()
          + " x "
          + type
          + ", "
          + context().device().tag()
          + ", "
          + memoryClass()
          + "]";
    } catch (IllegalStateException closed) {
      return "DeviceBuffer[closed]";
    }
  }
}
