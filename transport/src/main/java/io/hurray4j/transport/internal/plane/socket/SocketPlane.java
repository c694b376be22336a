package io.hurray4j.transport.internal.plane.socket;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.runtime.interop.DeviceLoan;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.internal.connection.Connection;
import io.hurray4j.transport.internal.connection.StorageByteBuf;
import io.hurray4j.transport.internal.plane.DataPlane;
import io.hurray4j.transport.internal.plane.InboundBuffer;
import io.hurray4j.transport.internal.plane.OutboundPart;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.Refusal;
import io.hurray4j.transport.internal.wire.RequestedPlacement;
import io.netty.buffer.ByteBuf;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Carries bytes in data frames: from the storage itself, or from chunks staged for a device. */
public final class SocketPlane implements DataPlane {
  private static final int MAX_FRAME_BYTES = 1 << 20;

  private final Connection connection;
  private final long frameBytes;

  public SocketPlane(Connection connection, long peerMessageBytes) {
    this.connection = connection;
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
  public @Nullable String whyNot(OutboundPart part, int index, RequestedPlacement placement) {
    return null;
  }

  @Override
  public BufferHandle declare(BufferHandle handle) {
    return DataPlane.synced(handle, 1);
  }

  @Override
  public boolean isBulk(long bytes) {
    return bytes > frameBytes();
  }

  private long frameBytes() {
    return Math.min(frameBytes, connection.link().maxFrameBytes());
  }

  @Override
  public @Nullable CompletableFuture<?> awaited(OutboundPart part, int index) {
    DeviceLoan buffer = part.onDevice(index);
    if (buffer == null) {
      return null;
    }
    if (part.progress() == null) {
      part.setProgress(new StagedDownload(buffer, connection.memory()));
    }
    return downloadOf(part).nextChunk();
  }

  private static StagedDownload downloadOf(OutboundPart part) {
    return (StagedDownload) requireNonNull(part.progress());
  }

  @Override
  public long send(int streamId, OutboundPart part, int index, long inBuffer, long inPart) {
    long leftBytes = part.handle(index).byteSize() - inBuffer;
    int most = (int) Math.min(leftBytes, frameBytes());
    ByteBuf bytes =
        part.onDevice(index) == null
            ? new StorageByteBuf(part.onHost(index), inBuffer, most)
            : downloadOf(part).next(inBuffer, most);
    int length = bytes.readableBytes();
    if (length == leftBytes) {
      part.setProgress(null);
    }
    // These are the tensor's own bytes, which a handler ahead of ours must not change.
    connection.out().send(new Message.Data(streamId, inPart, bytes.asReadOnly()));
    return length;
  }

  @Override
  public boolean reads(Envelope locator) {
    return false;
  }

  @Override
  public InboundBuffer receive(BufferHandle handle, Envelope locator) throws Refusal {
    return handle.deviceTag().equals(DeviceTag.CPU) || handle.byteSize() == 0
        ? new FrameBuffer(handle, connection.memory())
        : new StagedUpload(handle, connection.memory());
  }
}
