package io.hurray4j.transport.internal.plane;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.transport.TransferException;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.wire.Refusal;
import io.hurray4j.transport.internal.wire.RequestedPlacement;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A way for a buffer's bytes to cross, between a tensor's descriptor and its end: data frames, or a
 * locator for memory that the peer opens. A plane has a sending and a receiving half. Its methods
 * run on the session's thread, unless they say otherwise.
 */
public interface DataPlane {
  /** Stands for the locator of a buffer that comes in data frames. */
  Envelope NO_LOCATOR = Envelope.getDefaultInstance();

  TransferPath path();

  // The sending half.

  /** Returns whether this plane is meant for buffers on {@code device}. */
  boolean serves(DeviceTag device);

  /** Returns why it cannot carry a non-empty buffer to that placement, or null if it can. */
  @Nullable String whyNot(OutboundPart part, int index, RequestedPlacement placement);

  /** Returns the handle that the peer is given for a buffer that goes this way. */
  BufferHandle declare(BufferHandle handle);

  /** Returns whether so many bytes should take several turns, so that others get theirs. */
  default boolean isBulk(long bytes) {
    return false;
  }

  /** Returns what has to succeed before a buffer's next bytes can be sent, or null if nothing. */
  default @Nullable CompletableFuture<?> awaited(OutboundPart part, int index) {
    return null;
  }

  /**
   * Sends some or all of a buffer, and returns how many bytes that was: 0 if it must wait.
   *
   * @param inBuffer the bytes of this buffer that have been sent
   * @param inPart the same for all the part's buffers
   */
  long send(int streamId, OutboundPart part, int index, long inBuffer, long inPart)
      throws IOException;

  /** Notes an error from the peer, which may mean that this plane does not work with it. */
  default void onPeerError(int streamId, TransferException error) {}

  /** Returns where the application allocates host memory for this plane, if it has such. */
  default @Nullable Allocator allocator() {
    return null;
  }

  /** Returns where the application allocates on a device for this plane, if it has such. */
  default @Nullable DeviceContext deviceContext(DeviceTag device) {
    return null;
  }

  // The receiving half.

  /** Returns whether a locator of this kind is this plane's. */
  boolean reads(Envelope locator);

  /** Called for each of its locators, used or not, before {@link #receive} may be. */
  default void onLocator(Envelope locator) throws IOException {}

  /** Returns the buffer for a valid handle. If it is lent, freeing the buffer ends the lease. */
  InboundBuffer receive(BufferHandle handle, Envelope locator) throws Refusal;

  /** Called last for each of its locators, whatever became of it. */
  default void afterLocator(Envelope locator) {}

  /** Takes a {@code RETIRE}. Returns false if the segment cannot be one of this plane's. */
  default boolean retire(long segmentId) throws Refusal, IOException {
    return false;
  }

  // Both.

  /** Sends what other threads have left for it. */
  default void poll() {}

  /** Lets go of all that it holds, just before the connection's leases are cut off. */
  default void end() {}

  /** Returns {@code handle} for bytes whose event, if they had one, has been waited for here. */
  static BufferHandle synced(BufferHandle handle, long leastAlignment) {
    return BufferHandle.of(
        handle.byteSize(),
        Math.max(handle.alignment(), leastAlignment),
        handle.deviceTag(),
        handle.syncMode() == SyncMode.EVENT ? SyncMode.PRODUCER_SYNCED : handle.syncMode(),
        handle.memoryClass());
  }

  /**
   * Checks a locator against the real size of the memory that it names, which is at {@code base}.
   */
  static void checkRange(long offset, BufferHandle handle, long base, long size) throws Refusal {
    if (!Unsigned.fits(offset, handle.byteSize(), size)) {
      throw new Refusal(
          Rule.LOCATOR_OUT_OF_BOUNDS,
          handle.byteSize()
              + " bytes at "
              + Unsigned.text(offset)
              + " do not fit memory of "
              + size);
    }
    if ((base + offset) % handle.alignment() != 0) {
      throw new Refusal(
          Rule.LOCATOR_MISALIGNED,
          "the offset is " + offset + "; the handle declares alignment " + handle.alignment());
    }
  }
}
