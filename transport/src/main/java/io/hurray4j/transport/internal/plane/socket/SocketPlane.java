package io.hurray4j.transport.internal.plane.socket;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.internal.host.Storage;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.internal.connection.ConnectionMemory;
import io.hurray4j.transport.internal.connection.Outbox;
import io.hurray4j.transport.internal.connection.Staging;
import io.hurray4j.transport.internal.connection.StorageByteBuf;
import io.hurray4j.transport.internal.plane.DataPlane;
import io.hurray4j.transport.internal.plane.OutboundPart;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.Refusal;
import io.hurray4j.transport.internal.wire.RequestedPlacement;
import org.jspecify.annotations.Nullable;

/** Data frames, written from the storage itself, or from a host copy of a device's. */
public final class SocketPlane implements DataPlane {
  private static final int MAX_FRAME_BYTES = 1 << 20;

  private final Outbox out;
  private final ConnectionMemory room;
  private final long frameBytes;

  public SocketPlane(Outbox out, ConnectionMemory room, long peerMessageBytes) {
    this.room = room;
    this.out = out;
    this.frameBytes = Math.min(MAX_FRAME_BYTES, peerMessageBytes - Long.BYTES);
  }

  @Override
  public TransferPath path() {
    return TransferPath.SOCKET;
  }

  @Override
  public boolean serves(DeviceTag device) {
    return true;
  }

  @Override
  public @Nullable String whyNot(OutboundPart parcel, int index, RequestedPlacement wish) {
    return null;
  }

  @Override
  public BufferHandle declare(BufferHandle handle) {
    return DataPlane.synced(handle, 1);
  }

  @Override
  public boolean isBulk(long bytes) {
    return bytes > frameBytes;
  }

  @Override
  public boolean mustPrepare(OutboundPart parcel) {
    return parcel.hasDeviceBuffers();
  }

  @Override
  public void prepare(OutboundPart parcel) throws Refusal {
    for (int i = 0; i < parcel.bufferCount(); i++) {
      DeviceBuffer buffer = parcel.onDevice(i);
      if (buffer != null) {
        parcel.staged(i, Staging.download(buffer, room));
      }
    }
  }

  @Override
  public long send(int streamId, OutboundPart parcel, int index, long inBuffer, long inPart) {
    Storage storage = parcel.storage(index);
    int length = (int) Math.min(storage.byteSize() - inBuffer, frameBytes);
    out.send(
        new Message.Data(
            streamId, inPart, new StorageByteBuf(storage, inBuffer, length).asReadOnly()));
    return length;
  }
}
