package io.hurray4j.transport.internal.plane.cuda;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceEvent;
import io.hurray4j.runtime.interop.DeviceSharing;
import io.hurray4j.runtime.interop.Lendable;
import io.hurray4j.transport.TransferException;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.internal.connection.Connection;
import io.hurray4j.transport.internal.connection.Outbox;
import io.hurray4j.transport.internal.connection.Workers;
import io.hurray4j.transport.internal.plane.DataPlane;
import io.hurray4j.transport.internal.plane.InboundBuffer;
import io.hurray4j.transport.internal.plane.LentLeases;
import io.hurray4j.transport.internal.plane.OutboundPart;
import io.hurray4j.transport.internal.plane.Planes;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.protobuf.ByteString;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.Refusal;
import io.hurray4j.transport.internal.wire.RequestedPlacement;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Lends and borrows CUDA memory through CUDA IPC, and says why any other device's must be copied.
 */
public final class CudaIpcPlane implements DataPlane {
  /** One buffer for the peer. Its event has to stay open for as long as its memory. */
  private record Loan(
      DeviceSharing memory, DeviceBuffer buffer, @Nullable DeviceEvent event, Envelope locator)
      implements Lendable {
    @Override
    public void endLease(boolean released) {
      if (!released) {
        memory.neverReuse(buffer);
      }
      Workers.free(
          () -> {
            buffer.close();
            if (event != null) {
              event.close();
            }
          });
    }
  }

  private final Outbox out;
  private final LentLeases leases;
  private final @Nullable LocalGpu gpu;
  private @Nullable String whyPeerCannotOpen;
  private final CudaImports imports;
  private int lastStreamId;

  public CudaIpcPlane(
      Connection connection, Planes planes, @Nullable LocalGpu gpu, Envelope peersAttach) {
    this.out = connection.out();
    this.leases = planes.lent();
    this.imports =
        new CudaImports(
            gpu, planes.borrowed(), connection.memory(), connection.options().deviceCopies());
    this.gpu = gpu;
    this.whyPeerCannotOpen = gpu == null ? null : gpu.whyCannotOpen(peersAttach);
  }

  @Override
  public TransferPath path() {
    return TransferPath.CUDA_IPC;
  }

  @Override
  public boolean serves(DeviceTag device) {
    return !device.equals(DeviceTag.CPU);
  }

  @Override
  public @Nullable String whyNot(OutboundPart part, int index, RequestedPlacement placement) {
    DeviceBuffer buffer = requireNonNull(part.onDevice(index));
    String why = DeviceSharing.whyCannotShare(buffer.context());
    if (why != null) {
      return why;
    }
    if (gpu == null) {
      return "this connection's runtime has no cuda context to share from";
    }
    if (whyPeerCannotOpen != null) {
      return whyPeerCannotOpen;
    }
    why = gpu.memory().whyNotLendable(buffer);
    long alignment = Math.max(placement.minAlignment(), part.handle(index).alignment());
    return why == null && buffer.handle().alignment() < alignment
        ? "buffer " + index + " is not aligned to " + alignment
        : why;
  }

  // If the peer could not open what we lent, we copy from here on.
  @Override
  public void onPeerError(int streamId, TransferException error) {
    if (streamId == lastStreamId && error.rule().equals(Optional.of(Rule.DEVICE_UNAVAILABLE))) {
      whyPeerCannotOpen = "the peer could not open our memory: " + error.getMessage();
    }
  }

  @Override
  public BufferHandle declare(BufferHandle handle) {
    return handle;
  }

  @Override
  public boolean mustPrepare(OutboundPart part) {
    return part.hasDeviceBuffers();
  }

  @Override
  public void prepare(OutboundPart part) {
    for (int i = 0; i < part.bufferCount(); i++) {
      DeviceBuffer buffer = part.onDevice(i);
      if (buffer != null) {
        part.setPrepared(i, export(buffer, part.handle(i).syncMode(), requireNonNull(gpu)));
      }
    }
  }

  private static Loan export(DeviceBuffer buffer, SyncMode syncMode, LocalGpu gpu) {
    DeviceSharing.Locator where = gpu.memory().locate(buffer);
    Envelope.Builder locator =
        Envelope.newBuilder()
            .setIpcMemory(ByteString.copyFrom(where.handle()))
            .setDeviceUuid(gpu.uuid())
            .setOffset(where.offset());
    if (syncMode != SyncMode.EVENT) {
      buffer.stream().synchronize();
      return new Loan(gpu.memory(), buffer.share(), null, locator.build());
    }
    DeviceEvent event = gpu.memory().record(buffer);
    try {
      locator.setIpcEvent(ByteString.copyFrom(gpu.memory().export(event)));
      return new Loan(gpu.memory(), buffer.share(), event, locator.build());
    } catch (RuntimeException | Error failure) {
      event.close();
      throw failure;
    }
  }

  @Override
  public long send(int streamId, OutboundPart part, int index, long inBuffer, long inPart) {
    Loan loan = (Loan) part.takePrepared(index);
    lastStreamId = streamId;
    out.send(new Message.Enveloped(streamId, leases.start(loan).mergeFrom(loan.locator).build()));
    return part.handle(index).byteSize();
  }

  @Override
  public @Nullable DeviceContext deviceContext(DeviceTag device) {
    return gpu != null && device.equals(DeviceTag.CUDA) ? gpu.memory().context() : null;
  }

  @Override
  public boolean reads(Envelope locator) {
    return !locator.getIpcMemory().isEmpty();
  }

  @Override
  public InboundBuffer receive(BufferHandle handle, Envelope locator) throws Refusal {
    return imports.borrow(locator, handle);
  }

  @Override
  public void end() {
    imports.end();
    if (gpu != null) {
      Workers.free(gpu.memory().context()::close);
    }
  }
}
