package io.hurray4j.runtime.cuda;

import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceException;
import io.hurray4j.runtime.spi.Memory;
import io.hurray4j.runtime.spi.Segments;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;

/**
 * Segments through CUDA's virtual memory API. An allocation's handle is released as soon as it is
 * mapped, so that the mapping and the descriptor are all that keep it.
 */
final class CudaSegments implements Segments {
  private final VirtualMemory api;
  private final Context context;
  private final List<Context> peers;
  private final long granularity;

  CudaSegments(Libcuda libcuda, Context context, List<Context> peers) {
    this.api = new VirtualMemory(libcuda, context);
    this.context = context;
    this.peers = peers;
    this.granularity = api.granularity();
  }

  @Override
  public long granularity() {
    return granularity;
  }

  @Override
  public Created create(MemoryClass memoryClass, long byteSize) {
    requireWholeUnits("cuMemCreate", byteSize);
    try (Undo undo = new Undo()) {
      long handle = api.create(byteSize);
      Runnable release = undo.add(() -> api.release(handle));
      Memory memory = map(handle, memoryClass, byteSize, true, undo);
      int descriptor = api.export(handle);
      undo.add(() -> api.close(descriptor));
      undo.finishWith(release);
      return new Created(memory, descriptor);
    }
  }

  @Override
  public Memory map(int descriptor, MemoryClass memoryClass, long byteSize, boolean writable) {
    requireWholeUnits("cuMemMap", byteSize);
    try (Undo undo = new Undo()) {
      long handle = api.importFrom(descriptor);
      Runnable release = undo.add(() -> api.release(handle));
      Memory memory = map(handle, memoryClass, byteSize, writable, undo);
      undo.finishWith(release);
      return memory;
    }
  }

  private Memory map(
      long handle, MemoryClass memoryClass, long byteSize, boolean writable, Undo undo) {
    long address = api.reserve(byteSize, Math.max(granularity, Allocator.MAX_ALIGNMENT));
    Runnable free = undo.add(() -> api.free(address, byteSize));
    api.map(address, byteSize, handle);
    Runnable unmap = undo.add(() -> api.unmap(address, byteSize));
    // Enabling peer access does not reach this memory: each device is named.
    Stream<Context> others = memoryClass.equals(MemoryClass.PEER) ? peers.stream() : Stream.empty();
    api.setAccess(
        address,
        byteSize,
        Stream.concat(Stream.of(context), others).map(Context::gpu).toList(),
        writable);
    Runnable release =
        () -> {
          unmap.run();
          free.run();
        };
    return new CudaMemory(context, memoryClass, address, byteSize, release);
  }

  private void requireWholeUnits(String function, long byteSize) {
    if (byteSize <= 0 || byteSize % granularity != 0) {
      throw new DeviceException(
          function,
          "a segment of "
              + Long.toUnsignedString(byteSize)
              + " bytes is no multiple of "
              + granularity);
    }
  }

  /** The steps that take back an unfinished sequence of calls, last first. */
  private static final class Undo implements AutoCloseable {
    private final Deque<Runnable> steps = new ArrayDeque<>();

    Runnable add(Runnable step) {
      steps.push(step);
      return step;
    }

    /** Runs one of the steps now, and if it succeeds, forgets the others. */
    void finishWith(Runnable step) {
      steps.remove(step);
      step.run();
      steps.clear();
    }

    @Override
    public void close() {
      if (!steps.isEmpty()) {
        try {
          steps.pop().run();
        } finally {
          close();
        }
      }
    }
  }
}
