package io.hurray4j.runtime.cuda.standin;

import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.internal.linux.CValues;
import io.hurray4j.runtime.spi.Driver;
import io.hurray4j.runtime.spi.Fence;
import io.hurray4j.runtime.spi.Memory;
import io.hurray4j.runtime.spi.Program;
import io.hurray4j.runtime.spi.Queue;
import io.hurray4j.runtime.spi.Step;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** A driver with one queue. Closing it waits for the queue, and releases what the test made. */
public final class Scope implements AutoCloseable {
  public final Driver driver;
  public final Queue queue;
  private final Arena arena = Arena.ofAuto();
  private final Deque<Runnable> releases = new ArrayDeque<>();

  public Scope(Driver driver) {
    this.driver = driver;
    this.queue = newQueue();
  }

  public Scope() {
    this(StandIn.device(0));
  }

  public Queue newQueue() {
    Queue made = driver.newQueue();
    releases.push(made::close);
    return made;
  }

  public Memory allocate(long byteSize) {
    return allocate(MemoryClass.STANDARD, byteSize);
  }

  public Memory allocate(MemoryClass memoryClass, long byteSize) {
    return keep(driver.allocate(memoryClass, byteSize));
  }

  public Memory keep(Memory memory) {
    releases.push(memory::free);
    return memory;
  }

  public Fence keep(Fence fence) {
    releases.push(fence::close);
    return fence;
  }

  public Program compile(Step... steps) {
    Program program = driver.compile(List.of(steps));
    releases.push(program::close);
    return program;
  }

  public void place(Memory slot, long address) {
    queue.upload(CValues.longs(arena, address), slot, 0);
  }

  public void write(Memory memory, byte[] bytes) {
    queue.upload(CValues.bytes(arena, bytes), memory, 0);
  }

  public byte[] read(Memory memory, long offset, int byteSize) {
    MemorySegment bytes = arena.allocate(byteSize);
    queue.download(memory, offset, bytes);
    queue.synchronize();
    return bytes.toArray(ValueLayout.JAVA_BYTE);
  }

  /** Returns 1, 2, 3 and so on. */
  public static byte[] counting(int length) {
    byte[] bytes = new byte[length];
    for (int i = 0; i < length; i++) {
      bytes[i] = (byte) (i + 1);
    }
    return bytes;
  }

  @Override
  public void close() {
    try {
      queue.synchronize();
    } finally {
      releaseAll();
    }
  }

  private void releaseAll() {
    if (!releases.isEmpty()) {
      try {
        releases.pop().run();
      } finally {
        releaseAll();
      }
    }
  }
}
