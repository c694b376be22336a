package io.hurray4j.runtime.cuda;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.hurray4j.runtime.internal.linux.CValues;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;

/**
 * The calls of CUDA's virtual memory API, in one device's context. They go through the foreign
 * function API, since JCuda's {@code cuMemExportToShareableHandle} returns no descriptor.
 *
 * <pre>
 * CUmemAllocationProp  type i32, handle types i32, location type i32, device i32, 16 bytes of 0
 * CUmemAccessDesc      location type i32, device i32, flags i32
 * </pre>
 */
final class VirtualMemory {
  private static final int TYPE_PINNED = 1;
  private static final int POSIX_FILE_DESCRIPTOR = 1;
  private static final int LOCATION_DEVICE = 1;
  private static final int GRANULARITY_MINIMUM = 0;
  private static final int PROT_READ = 1;
  private static final int PROT_READWRITE = 3;
  private static final int PROPERTIES_BYTES = 32;
  private static final long NO_FLAGS = 0;

  private final Libcuda libcuda;
  private final Context context;
  private final MemorySegment properties = Arena.ofAuto().allocate(PROPERTIES_BYTES, Long.BYTES);

  VirtualMemory(Libcuda libcuda, Context context) {
    this.libcuda = libcuda;
    this.context = context;
    int[] fields = {TYPE_PINNED, POSIX_FILE_DESCRIPTOR, LOCATION_DEVICE, context.gpu().ordinal()};
    properties.copyFrom(MemorySegment.ofArray(fields));
  }

  long granularity() {
    return callForResult("cuMemGetAllocationGranularity", properties, GRANULARITY_MINIMUM);
  }

  /** Returns the handle of a new allocation that can be exported. */
  long create(long byteSize) {
    return callForResult("cuMemCreate", byteSize, properties, NO_FLAGS);
  }

  /** Returns a new file descriptor. The driver writes an int, which is the result's low half. */
  int export(long handle) {
    return (int)
        callForResult("cuMemExportToShareableHandle", handle, POSIX_FILE_DESCRIPTOR, NO_FLAGS);
  }

  /** Returns a handle. The descriptor goes in place of a pointer, and stays open. */
  long importFrom(int descriptor) {
    return callForResult(
        "cuMemImportFromShareableHandle", (long) descriptor, POSIX_FILE_DESCRIPTOR);
  }

  void release(long handle) {
    call("cuMemRelease", handle);
  }

  void close(int descriptor) {
    libcuda.closeDescriptor(descriptor);
  }

  long reserve(long byteSize, long alignment) {
    return callForResult("cuMemAddressReserve", byteSize, alignment, /* hint */ 0L, NO_FLAGS);
  }

  void free(long address, long byteSize) {
    call("cuMemAddressFree", address, byteSize);
  }

  void map(long address, long byteSize, long handle) {
    call("cuMemMap", address, byteSize, /* offset */ 0L, handle, NO_FLAGS);
  }

  void unmap(long address, long byteSize) {
    call("cuMemUnmap", address, byteSize);
  }

  void setAccess(long address, long byteSize, List<Gpu> devices, boolean writable) {
    int[] fields = new int[3 * devices.size()];
    for (int i = 0; i < devices.size(); i++) {
      fields[3 * i] = LOCATION_DEVICE;
      fields[3 * i + 1] = devices.get(i).ordinal();
      fields[3 * i + 2] = writable ? PROT_READWRITE : PROT_READ;
    }
    MemorySegment access = CValues.ints(Arena.ofAuto(), fields);
    call("cuMemSetAccess", address, byteSize, access, (long) devices.size());
  }

  private void call(String function, Object... arguments) {
    context.call(function, () -> libcuda.call(function, arguments));
  }

  /** Makes a call whose first argument points to its result. It may run on another thread. */
  private long callForResult(String function, Object... others) {
    MemorySegment result = Arena.ofAuto().allocate(JAVA_LONG);
    Object[] arguments = new Object[others.length + 1];
    arguments[0] = result;
    System.arraycopy(others, 0, arguments, 1, others.length);
    call(function, arguments);
    return result.get(JAVA_LONG, 0);
  }
}
