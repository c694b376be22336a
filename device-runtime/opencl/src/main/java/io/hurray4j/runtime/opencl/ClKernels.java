package io.hurray4j.runtime.opencl;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.hurray4j.runtime.DeviceException;
import io.hurray4j.runtime.internal.linux.CValues;
import io.hurray4j.runtime.spi.Memory;
import io.hurray4j.runtime.spi.Program;
import io.hurray4j.runtime.spi.Step;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.stream.LongStream;
import org.lwjgl.opencl.CL10;
import org.lwjgl.opencl.CL20;

/** A device's build of {@code steps.cl}. A kernel's arguments are shared state, hence the lock. */
final class ClKernels {
  private static final long CHUNK_BYTES = 64;
  private static final long MAX_GROUPS = 4096;

  /** A graph. OpenCL has none in its core, so a replay enqueues one kernel for each step. */
  record Steps(ClKernels kernels, List<Step> steps) implements Program {
    void launch(ClQueue queue, List<Memory> reached) {
      for (Step step : steps) {
        LongStream foreign =
            reached.stream()
                .filter(memory -> SvmMemory.isAdopted(memory) && isSlotOf(step, memory.address()))
                .mapToLong(slot -> follow(queue, slot));
        long[] pointers =
            LongStream.concat(reached.stream().mapToLong(Memory::address), foreign).toArray();
        kernels.launch(queue.handle(), step, pointers);
      }
    }

    private static boolean isSlotOf(Step step, long address) {
      return step.target().slotAddress() == address
          || (step instanceof Step.Copy copy && copy.source().slotAddress() == address);
    }

    // Only someone else's slot knows what it points to, and the kernel has to be told of that.
    private static long follow(ClQueue queue, Memory slot) {
      long address = queue.read(slot);
      if (address == 0) {
        throw new DeviceException("replay", "the slot is empty");
      }
      return address;
    }

    @Override
    public void close() {}
  }

  private final long device;
  private final long fill;
  private final long copy;

  ClKernels(ClDevice device) {
    this.device = device.id();
    try (Arena arena = Arena.ofConfined()) {
      long sources = CValues.longs(arena, CValues.string(arena, source()).address()).address();
      long program =
          Cl.create(
              "clCreateProgramWithSource",
              code -> CL10.nclCreateProgramWithSource(device.context(), 1, sources, 0, code));
      try {
        build(program, CValues.string(arena, "-DCHUNK=" + CHUNK_BYTES + "UL").address());
        MemorySegment both = arena.allocate(2L * Long.BYTES, Long.BYTES);
        Cl.check(
            "clCreateKernelsInProgram",
            CL10.nclCreateKernelsInProgram(program, 2, both.address(), 0));
        long first = both.getAtIndex(JAVA_LONG, 0);
        String name =
            Cl.text(
                "clGetKernelInfo",
                (room, value, size) ->
                    CL10.nclGetKernelInfo(first, CL10.CL_KERNEL_FUNCTION_NAME, room, value, size));
        int fillIndex = name.equals("fill") ? 0 : 1;
        fill = both.getAtIndex(JAVA_LONG, fillIndex);
        copy = both.getAtIndex(JAVA_LONG, 1 - fillIndex);
      } finally {
        Cl.check("clReleaseProgram", CL10.clReleaseProgram(program)); // The kernels keep it.
      }
    }
  }

  private static String source() {
    try (InputStream in = requireNonNull(ClKernels.class.getResourceAsStream("steps.cl"))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void build(long program, long options) {
    int code = CL10.nclBuildProgram(program, 0, 0, options, 0, 0);
    if (code == CL10.CL_BUILD_PROGRAM_FAILURE) {
      String log =
          Cl.text(
              "clGetProgramBuildInfo",
              (room, value, size) ->
                  CL10.nclGetProgramBuildInfo(
                      program, device, CL10.CL_PROGRAM_BUILD_LOG, room, value, size));
      throw new DeviceException("clBuildProgram", Cl.name(code) + ": " + log);
    }
    Cl.check("clBuildProgram", code);
  }

  private synchronized void launch(long queue, Step step, long[] pointers) {
    long kernel =
        switch (step) {
          case Step.Fill filling -> {
            setNumbers(fill, 5, Cl.words(filling.pattern()));
            yield fill;
          }
          case Step.Copy copying -> {
            setOperand(copy, 5, copying.source());
            yield copy;
          }
        };
    setNumbers(kernel, 0, step.rows(), step.rowBytes());
    setOperand(kernel, 2, step.target());
    // Memory that a kernel reaches through a pointer in other memory has to be declared.
    Cl.pass(
        "clSetKernelExecInfo",
        all ->
            CL20.nclSetKernelExecInfo(
                kernel,
                CL20.CL_KERNEL_EXEC_INFO_SVM_PTRS,
                (long) Long.BYTES * pointers.length,
                all),
        pointers);
    // One group size for every launch, since a driver may compile again for each.
    long group =
        Math.min(
            64,
            Cl.get(
                "clGetKernelWorkGroupInfo",
                out ->
                    CL10.nclGetKernelWorkGroupInfo(
                        kernel, device, CL10.CL_KERNEL_WORK_GROUP_SIZE, Long.BYTES, out, 0)));
    long groups =
        Math.min(
            MAX_GROUPS,
            Math.ceilDiv(step.rows() * Math.ceilDiv(step.rowBytes(), CHUNK_BYTES), group));
    Cl.pass(
        "clEnqueueNDRangeKernel",
        sizes ->
            CL10.nclEnqueueNDRangeKernel(queue, kernel, 1, 0, sizes, sizes + Long.BYTES, 0, 0, 0),
        groups * group,
        group);
  }

  private static void setOperand(long kernel, int index, Step.Operand operand) {
    Cl.check(
        "clSetKernelArgSVMPointer",
        CL20.nclSetKernelArgSVMPointer(kernel, index, operand.slotAddress()));
    setNumbers(kernel, index + 1, operand.offset(), operand.rowStride());
  }

  private static void setNumbers(long kernel, int firstIndex, long... values) {
    for (int i = 0; i < values.length; i++) {
      Cl.check("clSetKernelArg", CL10.clSetKernelArg1l(kernel, firstIndex + i, values[i]));
    }
  }
}
