package io.hurray4j.runtime.cuda;

import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED;
import static jcuda.driver.CUmemAttach_flags.CU_MEM_ATTACH_GLOBAL;
import static jcuda.driver.JCudaDriver.CU_MEMHOSTALLOC_DEVICEMAP;
import static jcuda.driver.JCudaDriver.CU_MEMHOSTALLOC_PORTABLE;
import static jcuda.driver.JCudaDriver.cuMemAlloc;
import static jcuda.driver.JCudaDriver.cuMemAllocManaged;
import static jcuda.driver.JCudaDriver.cuMemFree;
import static jcuda.driver.JCudaDriver.cuMemGetInfo;

import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.spi.Driver;
import io.hurray4j.runtime.spi.Memory;
import io.hurray4j.runtime.spi.Program;
import io.hurray4j.runtime.spi.Queue;
import io.hurray4j.runtime.spi.Segments;
import io.hurray4j.runtime.spi.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** One GPU. Addresses are unified, as they are for every GPU that CUDA 12 serves on Linux. */
final class CudaDriver implements Driver {
  private static final long ALIGNMENT = 256;

  private final Libcuda libcuda;
  private final Context context;
  private final List<Context> peers;
  private final Kernels kernels;
  private final UUID uuid;
  private final long memoryBytes;
  private final List<MemoryClass> memoryClasses;
  private final boolean sharesMemory;
  private @Nullable Segments segments;

  CudaDriver(Libcuda libcuda, Context context, List<Context> all) {
    Gpu gpu = context.gpu();
    this.libcuda = libcuda;
    this.context = context;
    this.peers =
        all.stream().filter(other -> !other.equals(context) && other.gpu().canAccess(gpu)).toList();
    this.kernels = new Kernels(context);
    this.uuid = gpu.uuid(libcuda);
    this.memoryBytes = gpu.memoryBytes();
    this.sharesMemory =
        gpu.has(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED)
            && gpu.has(CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED);
    List<MemoryClass> served = new ArrayList<>();
    served.add(MemoryClass.STANDARD);
    served.add(MemoryClass.HOST_PINNED);
    // Without this, touching managed memory while any kernel runs is a segmentation fault.
    if (gpu.has(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)) {
      served.add(MemoryClass.UNIFIED);
    }
    if (!peers.isEmpty()) {
      served.add(MemoryClass.PEER);
    }
    this.memoryClasses = List.copyOf(served);
  }

  @Override
  public String name() {
    return context.name();
  }

  @Override
  public UUID uuid() {
    return uuid;
  }

  @Override
  public long memoryBytes() {
    return memoryBytes;
  }

  @Override
  public List<MemoryClass> memoryClasses() {
    return memoryClasses;
  }

  @Override
  public long alignment(MemoryClass memoryClass) {
    return ALIGNMENT;
  }

  @Override
  public Memory allocate(MemoryClass memoryClass, long byteSize) {
    DevicePointer result = new DevicePointer();
    Runnable free = () -> free(memoryClass, result.address());
    openToPeers(memoryClass);
    try {
      switch ((MemoryClass.Named) memoryClass) {
        case STANDARD, PEER ->
            context.create("cuMemAlloc", () -> cuMemAlloc(result, byteSize), free);
        case HOST_PINNED -> {
          int flags = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;
          context.create(
              "cuMemHostAlloc", () -> libcuda.cuMemHostAlloc(result, byteSize, flags), free);
        }
        case UNIFIED ->
            context.create(
                "cuMemAllocManaged",
                () -> cuMemAllocManaged(result, byteSize, CU_MEM_ATTACH_GLOBAL),
                free);
      }
    } catch (NoRoomException e) {
      throw new NoRoomException(
          "cannot allocate "
              + byteSize
              + " bytes of "
              + memoryClass
              + " memory"
              + room(memoryClass),
          e);
    }
    return new CudaMemory(context, memoryClass, result.address(), byteSize, free);
  }

  private void free(MemoryClass memoryClass, long address) {
    if (memoryClass.equals(MemoryClass.HOST_PINNED)) {
      context.call("cuMemFreeHost", () -> libcuda.cuMemFreeHost(address));
    } else {
      context.call("cuMemFree", () -> cuMemFree(DevicePointer.to(address)));
    }
  }

  /** Says how much of the device is free, if that matters and the driver can tell. */
  private String room(MemoryClass memoryClass) {
    if (CudaMemory.isHostVisible(memoryClass)) {
      return "";
    }
    long[] free = {0};
    try {
      context.call("cuMemGetInfo", () -> cuMemGetInfo(free, new long[1]));
      return " with " + free[0] + " free";
    } catch (RuntimeException e) {
      return "";
    }
  }

  private void openToPeers(MemoryClass memoryClass) {
    if (memoryClass.equals(MemoryClass.PEER)) {
      peers.forEach(peer -> peer.enableAccessTo(context));
    }
  }

  @Override
  public Memory wrap(MemoryClass memoryClass, long address, long byteSize) {
    openToPeers(memoryClass);
    return new CudaMemory(context, memoryClass, address, byteSize, () -> {});
  }

  @Override
  public Queue newQueue() {
    return new CudaQueue(context, kernels);
  }

  /** Between GPUs with no peer access, the driver itself copies through the host. */
  @Override
  public boolean canReach(Driver other) {
    return other instanceof CudaDriver;
  }

  @Override
  public Program compile(List<Step> steps) {
    return new CudaProgram(context, steps.stream().map(kernels::launchOf).toList());
  }

  @Override
  public synchronized Segments segments() {
    if (segments == null) {
      if (!sharesMemory) {
        throw new DeviceUnavailableException(
            "the NVIDIA driver cannot export memory of " + name() + " as a file descriptor");
      }
      segments = new CudaSegments(libcuda, context, peers);
    }
    return segments;
  }
}
