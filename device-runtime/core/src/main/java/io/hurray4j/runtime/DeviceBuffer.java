package io.hurray4j.runtime;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.runtime.internal.device.DefaultDeviceBuffer;

/**
 * Typed memory on one device. Usable from any thread; whoever obtains one closes it. Unlike {@link
 * Bytes}, its holders and sub-buffers are aliases: each sees what the others write.
 *
 * <p>Work is enqueued on the buffer's {@link #stream()}. A copy between buffers on two streams is
 * ordered on both. The memory is freed when its last alias has closed and all work on it has run.
 * The two ends of a copy must have the same size in bytes, and must not overlap.
 *
 * <p>A buffer that a peer has lent is copied on the device before its first write, which blocks, so
 * the peer never sees that. A write to bytes that are being sent, or that a peer holds, waits up to
 * a second for their release and then throws {@link IllegalStateException}. A store's buffers are
 * read-only, and a write to one throws that at once.
 */
public sealed interface DeviceBuffer extends Buffer, DeviceElements, DeviceCopies
    permits DefaultDeviceBuffer {
  /** What a mapping is for. */
  enum MapMode {
    /** The view is read-only. */
    READ,
    /** The view's contents are unspecified, so write every element. */
    WRITE,
    /** The view has the contents, and what is written reaches the device. */
    READ_WRITE
  }

  /** Returns the context that owns the memory. */
  DeviceContext context();

  /** Returns where its work is enqueued. */
  DeviceStream stream();

  /** Returns the class. */
  MemoryClass memoryClass();

  /**
   * Returns its size, real alignment, device and class, without waiting. The sync mode is {@code
   * producer_synced}, which holds once the stream is idle; {@link #export} sees to that.
   *
   * @throws IllegalStateException for a sub-buffer that is not aligned to 64
   */
  @Override
  BufferHandle handle();

  /** Returns a second owner of the same memory. */
  @Override
  DeviceBuffer share();

  /**
   * Returns a second owner whose work runs on another stream of this device. That work comes after
   * a new buffer's zeroing. Order your own work on the two with events, or {@link #export}.
   */
  DeviceBuffer shareOn(DeviceStream stream);

  /**
   * Returns an alias of part of this buffer, which keeps all of it alive. The offset and the length
   * count elements of {@code viewType}.
   *
   * @throws IndexOutOfBoundsException if it does not fit
   * @throws IllegalArgumentException if it would not be aligned to its element
   */
  DeviceBuffer subBuffer(ElementType viewType, long offset, long length);

  /**
   * Enqueues a copy. Where two devices cannot reach each other, it goes by the host, and blocks.
   */
  void copyFrom(DeviceBuffer source);

  /**
   * Enqueues a copy of what {@code source} holds now. The caller may close or change it at once.
   */
  void copyFrom(Bytes source);

  /** Enqueues a copy, as {@code target.copyFrom(this)} does. */
  default void copyTo(DeviceBuffer target) {
    target.copyFrom(this);
  }

  /**
   * Enqueues a copy. It is a write of {@code target}, so other holders keep the old bytes, and the
   * next access to {@code target} waits for it.
   */
  void copyTo(Bytes target);

  /**
   * Returns lazy {@code Bytes} that keep this memory alive. The first access that allows a copy
   * waits for the stream, and loads what the buffer holds then.
   */
  @Override
  default Bytes toBytes() {
    return toBytes(Allocator.global());
  }

  /** Returns lazy bytes as {@link #toBytes()} does, loaded into memory from {@code allocator}. */
  Bytes toBytes(Allocator allocator);

  /** Maps the buffer, with a copy if the class needs one. */
  default View mapToHost(MapMode mode) {
    return mapToHost(mode, AccessPolicy.ALLOW_COPY);
  }

  /**
   * Waits for the stream, and opens a view of the elements: in place where the class is
   * host-visible, and otherwise of a copy. Writes reach the device when the view closes. Until
   * then, work or another mapping on any part of the allocation throws {@link
   * IllegalStateException}, unless both only read.
   *
   * @throws WouldCopyException if the class is not host-visible and the policy forbids a copy
   */
  View mapToHost(MapMode mode, AccessPolicy policy);

  /**
   * Moves the memory to another context of this device, whose limit it then counts against. Later
   * work of this buffer and its aliases on the same stream runs on that context's, after earlier
   * work. No byte moves.
   */
  void reassignTo(DeviceContext context);

  /**
   * Hands the buffer over within this process. {@code producer_synced} waits for the stream; {@code
   * event} records one, and does not. The caller closes the result, and this buffer.
   *
   * @throws IllegalArgumentException for {@code consumer_stream}, which is {@link #exportTo}
   * @throws FormatException for any mode but {@code producer_synced} on the CPU
   */
  ExportedBuffer export(SyncMode syncMode);

  /**
   * Hands the buffer over in {@code consumer_stream} mode: later work on that stream waits for
   * ours.
   */
  ExportedBuffer exportTo(DeviceStream consumer);

  /**
   * Returns the device address, or 0 for an empty buffer. It first waits for what the runtime
   * enqueued by itself, such as the zeroing of a new buffer; work that you enqueued may still be
   * pending. Unsafe, since the address is valid only while a holder is open and reachable. A peer's
   * buffer is first copied, as for a write; a store's is not, and must not be written.
   *
   * @throws DeviceUnavailableException if the class has no addresses
   */
  long unsafeAddress();

  /**
   * Returns an address as {@link #unsafeAddress} does, for work that only reads. A peer's buffer is
   * not copied for it, so if you later write to one, that write does not show at this address.
   */
  long unsafeReadOnlyAddress();

  /**
   * Waits for pending work, closes this buffer without freeing it, and gives the memory to the
   * caller. It no longer counts against the context.
   *
   * @throws IllegalStateException if an alias, a view or a slot still has it
   * @throws DeviceUnavailableException if the class has no addresses
   */
  RawMemory unsafeTake();

  /** Gives up this hold, without waiting. Work already enqueued still sees the memory. */
  @Override
  void close();
}
