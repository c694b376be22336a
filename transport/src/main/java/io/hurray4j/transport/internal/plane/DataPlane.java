package io.hurray4j.transport.internal.plane;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.internal.wire.Refusal;
import io.hurray4j.transport.internal.wire.RequestedPlacement;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * A way for a buffer's bytes to reach the peer, between a tensor's descriptor and its end: data
 * frames, or a locator for memory that the peer opens. All but {@link #prepare} run on the
 * session's thread.
 */
public interface DataPlane {
  TransferPath path();

  /** Returns whether this plane is meant for buffers on {@code device}. */
  boolean serves(DeviceTag device);

  /** Returns why it cannot carry a non-empty buffer as {@code wish} says, or null if it can. */
  @Nullable String whyNot(OutboundPart parcel, int index, RequestedPlacement wish);

  /** Returns the handle that the peer is given for a buffer that goes this way. */
  BufferHandle declare(BufferHandle handle);

  /** Returns whether so many bytes should take several turns, so that others get theirs. */
  default boolean isBulk(long bytes) {
    return false;
  }

  /** Returns whether {@link #prepare} has still to be called. */
  default boolean mustPrepare(OutboundPart parcel) {
    return false;
  }

  /** Does what has to wait for a device. It runs on a worker. */
  default void prepare(OutboundPart parcel) throws Refusal {}

  /**
   * Sends some or all of a buffer, and returns how many bytes that was: 0 if it must wait.
   *
   * @param inBuffer the bytes of this buffer that have been sent
   * @param inPart the same for all the parcel's buffers
   */
  long send(int streamId, OutboundPart parcel, int index, long inBuffer, long inPart)
      throws IOException;

  /** Returns {@code handle} for bytes whose event, if they had one, has been waited for here. */
  static BufferHandle synced(BufferHandle handle, long leastAlignment) {
    return BufferHandle.of(
        handle.byteSize(),
        Math.max(handle.alignment(), leastAlignment),
        handle.deviceTag(),
        handle.syncMode() == SyncMode.EVENT ? SyncMode.PRODUCER_SYNCED : handle.syncMode(),
        handle.memoryClass());
  }
}
