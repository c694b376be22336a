package io.hurray4j.runtime.opencl;

import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.internal.linux.CValues;
import io.hurray4j.runtime.spi.Driver;
import io.hurray4j.runtime.spi.Memory;
import io.hurray4j.runtime.spi.Program;
import io.hurray4j.runtime.spi.Queue;
import io.hurray4j.runtime.spi.Segments;
import io.hurray4j.runtime.spi.Step;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.lwjgl.opencl.CL;
import org.lwjgl.opencl.CL10;
import org.lwjgl.opencl.CL20;

/** One device, with a context of its own that is made on first use. */
final class ClDevice implements Driver {
  private static final Pattern VERSION =
      Pattern.compile("OpenCL (\\d+)\\.(\\d+).*", Pattern.DOTALL);

  private final long platform;
  private final long id;
  private final String name;
  private final long memoryBytes;
  private final long maxAllocationBytes;
  private final long svmCapabilities;
  private long context;
  private @Nullable ClQueue mapper;
  private @Nullable ClKernels kernels;

  ClDevice(long platform, long id) {
    this(platform, id, svmCapabilities(id));
  }

  private ClDevice(long platform, long id, long svmCapabilities) {
    this.platform = platform;
    this.id = id;
    this.name = text(id, CL10.CL_DEVICE_NAME);
    this.memoryBytes = number(id, CL10.CL_DEVICE_GLOBAL_MEM_SIZE);
    this.maxAllocationBytes = number(id, CL10.CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    this.svmCapabilities = svmCapabilities;
  }

  /** Returns the same device with the least SVM that a driver may offer, for tests. */
  ClDevice coarseGrained() {
    return new ClDevice(platform, id, svmCapabilities & CL20.CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
  }

  private static long svmCapabilities(long id) {
    return version(id) >= 20
            && number(id, CL10.CL_DEVICE_ADDRESS_BITS) == Long.SIZE
            && CL.getICD().clSVMAlloc != 0
        ? number(id, CL20.CL_DEVICE_SVM_CAPABILITIES)
        : 0;
  }

  static boolean isUsable(long id) {
    return version(id) >= 12
        && number(id, CL10.CL_DEVICE_AVAILABLE) != 0
        && number(id, CL10.CL_DEVICE_ENDIAN_LITTLE) != 0;
  }

  private static int version(long id) {
    Matcher version = VERSION.matcher(text(id, CL10.CL_DEVICE_VERSION));
    return version.matches()
        ? 10 * Integer.parseInt(version.group(1)) + Integer.parseInt(version.group(2))
        : 0;
  }

  private static long number(long id, int property) {
    return Cl.get(
        "clGetDeviceInfo", out -> CL10.nclGetDeviceInfo(id, property, Long.BYTES, out, 0));
  }

  private static String text(long id, int property) {
    return Cl.text(
        "clGetDeviceInfo",
        (room, value, size) -> CL10.nclGetDeviceInfo(id, property, room, value, size));
  }

  boolean isGpu() {
    return (number(id, CL10.CL_DEVICE_TYPE) & CL10.CL_DEVICE_TYPE_GPU) != 0;
  }

  /** Returns whether the host may touch shared virtual memory without mapping it. */
  boolean isFineGrained() {
    return (svmCapabilities & CL20.CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0;
  }

  long id() {
    return id;
  }

  synchronized long context() {
    if (context == 0) {
      try (Arena arena = Arena.ofConfined()) {
        long properties = CValues.longs(arena, CL10.CL_CONTEXT_PLATFORM, platform, 0).address();
        long devices = CValues.longs(arena, id).address();
        context =
            SignalGuard.around(
                () ->
                    Cl.create(
                        "clCreateContext",
                        code -> CL10.nclCreateContext(properties, 1, devices, 0, 0, code)));
      }
    }
    return context;
  }

  /** Returns the queue on which memory is first touched, mapped and unmapped. */
  synchronized ClQueue mapper() {
    if (mapper == null) {
      mapper = new ClQueue(this);
    }
    return mapper;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public long memoryBytes() {
    return memoryBytes;
  }

  @Override
  public List<MemoryClass> memoryClasses() {
    return svmCapabilities == 0
        ? List.of(MemoryClass.STANDARD, MemoryClass.HOST_PINNED)
        : List.of(MemoryClass.STANDARD, MemoryClass.HOST_PINNED, MemoryClass.UNIFIED);
  }

  @Override
  public boolean hasAddresses(MemoryClass memoryClass) {
    return memoryClass.equals(MemoryClass.UNIFIED);
  }

  // That of the largest type that every profile has: int16.
  @Override
  public long alignment(MemoryClass memoryClass) {
    return 64;
  }

  @Override
  public Memory allocate(MemoryClass memoryClass, long byteSize) {
    if (byteSize > maxAllocationBytes) {
      throw new NoRoomException(
          byteSize
              + " bytes wanted; CL_DEVICE_MAX_MEM_ALLOC_SIZE of "
              + name
              + " is "
              + maxAllocationBytes);
    }
    return memoryClass.equals(MemoryClass.UNIFIED)
        ? SvmMemory.allocate(this, byteSize)
        : BufferMemory.allocate(this, byteSize, memoryClass.equals(MemoryClass.HOST_PINNED));
  }

  @Override
  public Memory wrap(MemoryClass memoryClass, long address, long byteSize) {
    return new SvmMemory(this, address, byteSize, false);
  }

  @Override
  public Queue newQueue() {
    return new ClQueue(this);
  }

  @Override
  public synchronized Program compile(List<Step> steps) {
    if (kernels == null) {
      kernels = SignalGuard.around(() -> new ClKernels(this));
    }
    return new ClKernels.Steps(kernels, steps);
  }

  @Override
  public Segments segments() {
    throw new DeviceUnavailableException("OpenCL cannot share memory between processes");
  }
}
