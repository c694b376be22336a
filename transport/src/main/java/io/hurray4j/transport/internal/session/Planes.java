package io.hurray4j.transport.internal.session;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.transport.TransferException;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.TransportOptions;
import io.hurray4j.transport.internal.connection.ConnectionMemory;
import io.hurray4j.transport.internal.connection.Link;
import io.hurray4j.transport.internal.connection.Outbox;
import io.hurray4j.transport.internal.connection.Workers;
import io.hurray4j.transport.internal.metrics.ConnectionMetrics;
import io.hurray4j.transport.internal.plane.BorrowedLeases;
import io.hurray4j.transport.internal.plane.DataPlane;
import io.hurray4j.transport.internal.plane.InboundBuffer;
import io.hurray4j.transport.internal.plane.LentLeases;
import io.hurray4j.transport.internal.plane.cuda.CudaImports;
import io.hurray4j.transport.internal.plane.cuda.CudaIpcPlane;
import io.hurray4j.transport.internal.plane.cuda.LocalGpu;
import io.hurray4j.transport.internal.plane.shm.ImportedSegments;
import io.hurray4j.transport.internal.plane.shm.SharedMemoryPlane;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.unix.SideChannel;
import io.hurray4j.transport.internal.wire.Refusal;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a connection has once its side channel is tied to it: memory lent in both directions. */
public final class Planes {
  private final SideChannel sideChannel;
  private final Limits limits;
  private final LentLeases lent;
  private final BorrowedLeases borrowed;
  private final SharedMemoryPlane exports;
  private final ImportedSegments imports;
  private final @Nullable LocalGpu gpu;
  private final CudaIpcPlane deviceExports;
  private final CudaImports deviceImports;

  Planes(
      Link link,
      Outbox out,
      SideChannel sideChannel,
      ConnectionMemory room,
      ConnectionMetrics meter,
      TransportOptions options,
      @Nullable LocalGpu gpu,
      Envelope peersAttach) {
    this.gpu = gpu;
    this.sideChannel = sideChannel;
    this.limits = options.limits();
    this.lent = new LentLeases(meter);
    this.borrowed = new BorrowedLeases(link, meter);
    this.exports = new SharedMemoryPlane(link, out, sideChannel, lent, meter, options);
    this.imports = new ImportedSegments(sideChannel, borrowed, room, meter, limits);
    this.deviceExports = new CudaIpcPlane(out, lent, gpu, peersAttach);
    this.deviceImports = new CudaImports(gpu, borrowed, room, options.deviceCopies());
    meter.socket(SideChannel.TOKEN_BYTES);
    out.sendReleasesWith(borrowed::sendReleases);
    room.onShortage(
        () -> {
          imports.unmapIdle();
          exports.pool().trim();
        });
  }

  public static TransferPath pathOf(Envelope locate) {
    return locate.getIpcMemory().isEmpty() ? TransferPath.SHARED_MEMORY : TransferPath.CUDA_IPC;
  }

  /**
   * Checks a locator against the real size of the memory that it names, which starts at {@code
   * base}.
   */
  public static void checkRange(long offset, BufferHandle handle, long base, long size)
      throws Refusal {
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

  /** Returns where to allocate CUDA memory for this peer, or null if none can be shared. */
  @Nullable DeviceContext gpuPool() {
    return gpu == null ? null : gpu.memory().context();
  }

  void onPeerError(int streamId, TransferException error) {
    deviceExports.onPeerError(streamId, error);
  }

  Allocator pool() {
    return exports.pool();
  }

  List<DataPlane> planes() {
    return List.of(exports, deviceExports);
  }

  /** Takes in a locator's lease. Unless this throws, {@link #settle} must follow. */
  public void admit(Envelope locate) throws Refusal, IOException {
    if (pathOf(locate) == TransferPath.SHARED_MEMORY) {
      imports.receiveUntil(locate.getSegmentId());
    }
    try {
      borrowed.start(locate.getLeaseId());
    } catch (Refusal inUse) {
      imports.retireIfDedicated(locate);
      throw inUse;
    }
  }

  /** Returns the buffer that {@code locate} lends, which ends the lease when it is freed. */
  public InboundBuffer borrow(Envelope locate, BufferHandle handle) throws Refusal {
    if (borrowed.count() > limits.maxLeases()) {
      throw new Refusal(
          Rule.LIMIT_EXCEEDED, "we hold " + limits.maxLeases() + " leases, which is the limit");
    }
    return pathOf(locate) == TransferPath.SHARED_MEMORY
        ? imports.borrow(locate, handle)
        : deviceImports.borrow(locate, handle);
  }

  /** Finishes with a locator, and releases its lease if no buffer came of it. */
  public void settle(Envelope locate, boolean used) {
    imports.retireIfDedicated(locate);
    if (!used) {
      borrowed.release(locate.getLeaseId());
    }
  }

  void onRelease(Envelope release) throws Refusal {
    lent.onRelease(release);
  }

  void onRetire(Envelope retire) throws Refusal, IOException {
    imports.retire(retire.getSegmentId());
  }

  void poll() {
    exports.sendRetirements();
  }

  void end() {
    exports.end();
    lent.end();
    borrowed.end();
    imports.end();
    deviceImports.end();
    if (gpu != null) {
      Workers.free(gpu.memory().context()::close);
    }
    sideChannel.close();
  }
}
