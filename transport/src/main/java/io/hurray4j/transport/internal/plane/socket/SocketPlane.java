package io.hurray4j.transport.internal.plane.socket;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.interop.HostMemory;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.internal.connection.Connection;
import io.hurray4j.transport.internal.connection.Staging;
import io.hurray4j.transport.internal.connection.StorageByteBuf;
import io.hurray4j.transport.internal.plane.DataPlane;
import io.hurray4j.transport.internal.plane.InboundBuffer;
import io.hurray4j.transport.internal.plane.OutboundPart;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.Refusal;
import io.hurray4j.transport.internal.wire.RequestedPlacement;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/** Carries bytes in data frames: from the storage itself, or from a host copy of a device's. */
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
  public boolean mustPrepare(OutboundPart part) {
    return part.hasDeviceBuffers();
  }

  @Override
  public void prepare(OutboundPart part) throws Refusal {
    for (int i = 0; i < part.bufferCount(); i++) {
      DeviceBuffer buffer = part.onDevice(i);
      if (buffer != null) {
        part.setStaged(i, Staging.download(buffer, connection.memory()));
      }
    }
  }

  @Override
  public long send(int streamId, OutboundPart part, int index, long inBuffer, long inPart) {
    HostMemory memory = part.onHost(index);
    int length = (int) Math.min(memory.byteSize() - inBuffer, frameBytes());
    ByteBuf bytes = new StorageByteBuf(memory, inBuffer, length).asReadOnly();
    connection.out().send(new Message.Data(streamId, inPart, bytes));
    return length;
  }

  @Override
  public boolean reads(Envelope locator) {
    return false;
  }

  @Override
  public InboundBuffer receive(BufferHandle handle, Envelope locator) throws Refusal {
    return new FrameBuffer(handle, connection.memory());
  }
}
