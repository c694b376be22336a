package io.hurray4j.runtime.cuda;

import static jcuda.driver.CUstream_flags.CU_STREAM_NON_BLOCKING;
import static jcuda.driver.JCudaDriver.cuEventRecord;
import static jcuda.driver.JCudaDriver.cuMemcpyAsync;
import static jcuda.driver.JCudaDriver.cuMemcpyPeerAsync;
import static jcuda.driver.JCudaDriver.cuMemsetD16Async;
import static jcuda.driver.JCudaDriver.cuMemsetD32Async;
import static jcuda.driver.JCudaDriver.cuMemsetD8Async;
import static jcuda.driver.JCudaDriver.cuStreamCreate;
import static jcuda.driver.JCudaDriver.cuStreamDestroy;
import static jcuda.driver.JCudaDriver.cuStreamSynchronize;
import static jcuda.driver.JCudaDriver.cuStreamWaitEvent;

import io.hurray4j.runtime.spi.Fence;
import io.hurray4j.runtime.spi.Memory;
import io.hurray4j.runtime.spi.Program;
import io.hurray4j.runtime.spi.Queue;
import java.lang.foreign.MemorySegment;
import java.util.List;
import jcuda.NativePointerObject;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUevent;
import jcuda.driver.CUstream;

/** A stream that does not wait for the legacy default stream. */
final class CudaQueue implements Queue {
  private final Context context;
  private final Kernels kernels;
  private final Events events;
  private final CUstream stream = new CUstream();

  /** Reads a handle's value, which JCuda gives only to a subclass. */
  private static final class Handle extends NativePointerObject {
    Handle(CUstream stream) {
      super(stream);
    }

    long value() {
      return getNativePointer();
    }
  }

  CudaQueue(Context context, Kernels kernels) {
    this.context = context;
    this.kernels = kernels;
    this.events = new Events(context);
    context.create(
        "cuStreamCreate", () -> cuStreamCreate(stream, CU_STREAM_NON_BLOCKING), this::close);
  }

  @Override
  public void fill(Memory target, long offset, long byteSize, byte[] pattern) {
    long address = target.address() + offset;
    FillPattern bits = FillPattern.of(pattern);
    int period = bits.period();
    if (period > Integer.BYTES || address % period != 0) {
      kernels.fill(address, byteSize, bits).enqueue(context, stream);
      return;
    }
    CUdeviceptr to = DevicePointer.to(address);
    long count = byteSize / period;
    long value = bits.low();
    switch (period) {
      case 1 ->
          context.call("cuMemsetD8Async", () -> cuMemsetD8Async(to, (byte) value, count, stream));
      case 2 ->
          context.call(
              "cuMemsetD16Async", () -> cuMemsetD16Async(to, (short) value, count, stream));
      default ->
          context.call("cuMemsetD32Async", () -> cuMemsetD32Async(to, (int) value, count, stream));
    }
  }

  @Override
  public void copy(
      Memory source, long sourceOffset, Memory target, long targetOffset, long byteSize) {
    long from = source.address() + sourceOffset;
    long to = target.address() + targetOffset;
    Context sourceOwner = ((CudaMemory) source).context();
    Context targetOwner = ((CudaMemory) target).context();
    if (sourceOwner.equals(targetOwner) || source.isHostVisible() || target.isHostVisible()) {
      copy(from, to, byteSize);
      return;
    }
    CUcontext fromContext = sourceOwner.handle();
    CUcontext toContext = targetOwner.handle();
    context.call(
        "cuMemcpyPeerAsync",
        () ->
            cuMemcpyPeerAsync(
                DevicePointer.to(to),
                toContext,
                DevicePointer.to(from),
                fromContext,
                byteSize,
                stream));
  }

  /** The driver tells the host's memory from a device's by the address. */
  private void copy(long from, long to, long byteSize) {
    context.call(
        "cuMemcpyAsync",
        () -> cuMemcpyAsync(DevicePointer.to(to), DevicePointer.to(from), byteSize, stream));
  }

  @Override
  public void upload(MemorySegment source, Memory target, long offset) {
    copy(source.address(), target.address() + offset, source.byteSize());
  }

  @Override
  public void download(Memory source, long offset, MemorySegment target) {
    copy(source.address() + offset, target.address(), target.byteSize());
  }

  @Override
  public void launch(Program program, List<Memory> reached) {
    ((CudaProgram) program).launch(stream);
  }

  @Override
  public Fence record() {
    CudaFence fence = new CudaFence(context, events.take(), events);
    try {
      context.call("cuEventRecord", () -> cuEventRecord(fence.event(), stream));
      return fence;
    } catch (RuntimeException | Error failure) {
      fence.close();
      throw failure;
    }
  }

  @Override
  public void waitFor(Fence fence) {
    CUevent event = ((CudaFence) fence).event();
    context.call("cuStreamWaitEvent", () -> cuStreamWaitEvent(stream, event, 0));
  }

  @Override
  public void synchronize() {
    context.call("cuStreamSynchronize", () -> cuStreamSynchronize(stream));
  }

  @Override
  public long nativeHandle() {
    return new Handle(stream).value();
  }

  @Override
  public void close() {
    try {
      events.close();
    } finally {
      context.call("cuStreamDestroy", () -> cuStreamDestroy(stream));
    }
  }
}
