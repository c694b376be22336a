package io.hurray4j.runtime.cuda;

import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.spi.Memory;
import java.lang.foreign.MemorySegment;

/** A range of CUDA addresses. Host-visible memory has the same address on the host. */
record CudaMemory(
    Context context, MemoryClass memoryClass, long address, long byteSize, Runnable release)
    implements Memory {

  static boolean isHostVisible(MemoryClass memoryClass) {
    return memoryClass.equals(MemoryClass.HOST_PINNED) || memoryClass.equals(MemoryClass.UNIFIED);
  }

  @Override
  public boolean isHostVisible() {
    return isHostVisible(memoryClass);
  }

  @Override
  @SuppressWarnings("restricted")
  public MemorySegment map(long offset, long byteSize, boolean writable) {
    if (!isHostVisible()) {
      throw new IllegalStateException("the host cannot address CUDA " + memoryClass + " memory");
    }
    return MemorySegment.ofAddress(address + offset).reinterpret(byteSize);
  }

  @Override
  public void free() {
    release.run();
  }
}
