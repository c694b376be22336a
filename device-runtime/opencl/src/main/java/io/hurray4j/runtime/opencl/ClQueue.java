package io.hurray4j.runtime.opencl;

import io.hurray4j.runtime.DeviceException;
import io.hurray4j.runtime.spi.Fence;
import io.hurray4j.runtime.spi.Memory;
import io.hurray4j.runtime.spi.Program;
import io.hurray4j.runtime.spi.Queue;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;
import org.lwjgl.opencl.CL10;
import org.lwjgl.opencl.CL11;
import org.lwjgl.opencl.CL12;

/** An in-order command queue. */
final class ClQueue implements Queue {
  private static final long STAGING_BYTES = 4 << 20;

  /** A marker's event. */
  private record Event(long handle) implements Fence {
    private int status() {
      return (int)
          Cl.get(
              "clGetEventInfo",
              out ->
                  CL10.nclGetEventInfo(
                      handle, CL10.CL_EVENT_COMMAND_EXECUTION_STATUS, Integer.BYTES, out, 0));
    }

    @Override
    public boolean isDone() {
      int status = status();
      if (status < 0) {
        throw new DeviceException("an enqueued command", Cl.name(status));
      }
      return status == CL10.CL_COMPLETE;
    }

    @Override
    public void synchronize() {
      Cl.pass(
          "clWaitForEvents",
          events -> {
            int code = CL10.nclWaitForEvents(1, events);
            return code == CL11.CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST ? status() : code;
          },
          handle);
    }

    @Override
    public void close() {
      Cl.check("clReleaseEvent", CL10.clReleaseEvent(handle));
    }
  }

  // If the last command is a download, its event serves as the fence, and saves a marker's latency.
  private final AtomicReference<@Nullable Event> lastDownload = new AtomicReference<>();
  private final long handle;

  ClQueue(ClDevice device) {
    this.handle =
        Cl.create(
            "clCreateCommandQueue",
            code -> CL10.nclCreateCommandQueue(device.context(), device.id(), 0, code));
  }

  /** Returns the queue, for a command that is about to become its last. */
  long handle() {
    Event earlier = lastDownload.getAndSet(null);
    if (earlier != null) {
      earlier.close();
    }
    return handle;
  }

  @Override
  public void fill(Memory target, long offset, long byteSize, byte[] pattern) {
    ((ClMemory) target).fill(handle(), offset, byteSize, pattern);
  }

  @Override
  public void copy(
      Memory source, long sourceOffset, Memory target, long targetOffset, long byteSize) {
    if (source instanceof SvmMemory && target instanceof SvmMemory) {
      SvmMemory.copy(
          handle(), source.address() + sourceOffset, target.address() + targetOffset, byteSize, 0);
    } else if (SvmMemory.isAdopted(source) || SvmMemory.isAdopted(target)) {
      // A buffer shares the storage of SVM only from the start of an allocation.
      stage(
          byteSize,
          (part, at) -> download(source, sourceOffset + at, part),
          (part, at) -> upload(part, target, targetOffset + at));
    } else {
      ((ClMemory) source)
          .asBuffer(
              from ->
                  ((ClMemory) target)
                      .asBuffer(
                          to ->
                              Cl.check(
                                  "clEnqueueCopyBuffer",
                                  CL10.nclEnqueueCopyBuffer(
                                      handle(),
                                      from,
                                      to,
                                      sourceOffset,
                                      targetOffset,
                                      byteSize,
                                      0,
                                      0,
                                      0))));
    }
  }

  @Override
  public void upload(MemorySegment source, Memory target, long offset) {
    ClMemory to = (ClMemory) target;
    if (SvmMemory.isMapped(source)) {
      stage(
          source.byteSize(),
          (part, at) -> part.copyFrom(source.asSlice(at, part.byteSize())),
          (part, at) -> to.write(handle(), offset + at, part));
    } else {
      to.write(handle(), offset, source);
    }
  }

  @Override
  public void download(Memory source, long offset, MemorySegment target) {
    ClMemory from = (ClMemory) source;
    if (SvmMemory.isMapped(target)) {
      stage(
          target.byteSize(),
          (part, at) -> from.read(handle(), offset + at, part, 0),
          (part, at) -> target.asSlice(at).copyFrom(part));
    } else {
      try (Arena arena = Arena.ofConfined()) {
        MemorySegment event = arena.allocate(ValueLayout.JAVA_LONG);
        from.read(handle(), offset, target, event.address());
        lastDownload.set(new Event(event.get(ValueLayout.JAVA_LONG, 0)));
      }
    }
  }

  /** Waits for the work so far, and returns the address that a slot then holds. */
  long read(Memory slot) {
    long[] address = {0};
    stage(
        Long.BYTES,
        (part, ignored) -> download(slot, 0, part),
        (part, ignored) -> address[0] = part.get(ValueLayout.JAVA_LONG, 0));
    return address[0];
  }

  /** Moves bytes through plain host memory, and waits. Each side is given a part and its offset. */
  @SuppressWarnings("MustBeClosedChecker") // See the last line.
  private void stage(
      long byteSize, ObjLongConsumer<MemorySegment> load, ObjLongConsumer<MemorySegment> store) {
    Arena arena = Arena.ofConfined();
    MemorySegment staging = arena.allocate(Math.min(byteSize, STAGING_BYTES), Long.BYTES);
    for (long at = 0; at < byteSize; at += STAGING_BYTES) {
      MemorySegment part = staging.asSlice(0, Math.min(byteSize - at, STAGING_BYTES));
      load.accept(part, at);
      synchronize();
      store.accept(part, at);
      synchronize();
    }
    arena.close(); // Not after a failure, when a command may still be using it.
  }

  @Override
  public void launch(Program program, List<Memory> reached) {
    ((ClKernels.Steps) program).launch(this, reached);
  }

  // Unless its queue is flushed, an event need never complete for a poll or for another queue.
  @Override
  public Fence record() {
    Event event = lastDownload.getAndSet(null);
    if (event == null) {
      event =
          new Event(
              Cl.get(
                  "clEnqueueMarkerWithWaitList",
                  out -> CL12.nclEnqueueMarkerWithWaitList(handle, 0, 0, out)));
    }
    int code = CL10.clFlush(handle);
    if (code != CL10.CL_SUCCESS) {
      event.close();
      Cl.check("clFlush", code);
    }
    return event;
  }

  @Override
  public void waitFor(Fence fence) {
    Cl.pass(
        "clEnqueueBarrierWithWaitList",
        events -> CL12.nclEnqueueBarrierWithWaitList(handle(), 1, events, 0),
        ((Event) fence).handle);
  }

  // Not clFinish, which does not say whether the commands failed.
  @Override
  public void synchronize() {
    Fence fence = record();
    try {
      fence.synchronize();
    } finally {
      fence.close();
    }
  }

  @Override
  public void close() {
    Cl.check("clReleaseCommandQueue", CL10.clReleaseCommandQueue(handle()));
  }
}
