package io.hurray4j.transport.internal.plane.cuda;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.interop.DeviceSharing;
import io.hurray4j.transport.internal.connection.ConnectionMemory;
import io.hurray4j.transport.internal.plane.BorrowedLeases;
import io.hurray4j.transport.internal.plane.DataPlane;
import io.hurray4j.transport.internal.plane.InboundBuffer;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.protobuf.ByteString;
import io.hurray4j.transport.internal.wire.MessageCodec;
import io.hurray4j.transport.internal.wire.Refusal;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The CUDA memory that one peer lends us. An allocation is closed before its lease is released,
 * since the producer may then free it, and CUDA forbids that while another process has it open.
 */
final class CudaImports {
  private final @Nullable LocalGpu gpu;
  private final BorrowedLeases leases;
  private final ConnectionMemory budget;
  private final boolean copies;
  private final Set<DeviceSharing.Borrowed> live = ConcurrentHashMap.newKeySet();
  private volatile boolean ended;

  public CudaImports(
      @Nullable LocalGpu gpu, BorrowedLeases leases, ConnectionMemory budget, boolean copies) {
    this.gpu = gpu;
    this.leases = leases;
    this.budget = budget;
    this.copies = copies;
  }

  public InboundBuffer borrow(Envelope locate, BufferHandle handle) throws Refusal {
    MemoryClass memoryClass = handle.memoryClass();
    if (!handle.deviceTag().equals(DeviceTag.CUDA)
        || !(memoryClass.equals(MemoryClass.STANDARD) || memoryClass.equals(MemoryClass.PEER))) {
      throw new Refusal(
          Rule.DEVICE_UNAVAILABLE,
          "CUDA IPC cannot carry " + handle.deviceTag() + ", " + memoryClass);
    }
    if (gpu == null || !gpu.uuid().equals(locate.getDeviceUuid())) {
      throw new Refusal(
          Rule.DEVICE_UNAVAILABLE,
          "the memory is on "
              + LocalGpu.describe(locate.getDeviceUuid())
              + "; we open memory on "
              + LocalGpu.describe(gpu == null ? ByteString.EMPTY : gpu.uuid()));
    }
    if (locate.getIpcEvent().isEmpty() == (handle.syncMode() == SyncMode.EVENT)) {
      throw MessageCodec.malformed(
          MessageCodec.ENVELOPE,
          "a locator has an event just when its handle's sync mode is event");
    }
    return new Import(gpu.memory(), locate, handle);
  }

  private final class Import implements InboundBuffer {
    private final DeviceSharing memory;
    private final Envelope locate;
    private final BufferHandle handle;

    Import(DeviceSharing memory, Envelope locate, BufferHandle handle) {
      this.memory = memory;
      this.locate = locate;
      this.handle = handle;
    }

    @Override
    public @Nullable String copyReason() {
      return copies ? "it was copied on the device, to outlive its sender" : null;
    }

    @Override
    public boolean diesWithSender() {
      return !copies;
    }

    @Override
    public boolean blocks() {
      return true;
    }

    @Override
    public Buffer finish() throws Refusal {
      DeviceSharing.Borrowed borrowed = open();
      live.add(borrowed);
      DeviceBuffer buffer =
          borrowed.toBuffer(
              handle.memoryClass(),
              () -> {
                live.remove(borrowed);
                discard();
              });
      try (buffer) {
        if (!locate.getIpcEvent().isEmpty()) {
          memory.waitFor(locate.getIpcEvent().toByteArray(), buffer);
        }
        if (ended) {
          end();
        }
        return copies ? budget.place(handle, buffer) : buffer.share();
      }
    }

    private DeviceSharing.Borrowed open() throws Refusal {
      DeviceSharing.Borrowed borrowed = null;
      try {
        borrowed =
            memory.open(locate.getIpcMemory().toByteArray(), locate.getOffset(), handle.byteSize());
        DataPlane.checkRange(
            locate.getOffset(), handle, borrowed.address(), borrowed.allocationBytes());
        return borrowed;
      } catch (Refusal | RuntimeException | Error failure) {
        if (borrowed != null) {
          borrowed.close();
        }
        discard();
        throw failure;
      }
    }

    @Override
    public void discard() {
      leases.release(locate.getLeaseId());
    }
  }

  /**
   * Fails every lease that is held. With no connection, the producer may free the memory unseen.
   */
  public void end() {
    ended = true;
    live.forEach(
        borrowed -> borrowed.revoke("the connection that lent this CUDA memory has ended"));
  }
}
