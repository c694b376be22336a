package io.hurray4j.runtime.internal.queue;

import io.hurray4j.runtime.spi.Memory;
import io.hurray4j.runtime.spi.Queue;
import java.lang.foreign.MemorySegment;

/** A place in one of a driver's allocations. */
public record Location(Memory memory, long position) {
  public Location plus(long offset) {
    return new Location(memory, position + offset);
  }

  public long address() {
    return memory.address() + position;
  }

  public void fill(Queue queue, long byteSize, byte[] pattern) {
    queue.fill(memory, position, byteSize, pattern);
  }

  public void copy(Queue queue, Location target, long byteSize) {
    queue.copy(memory, position, target.memory, target.position, byteSize);
  }

  public void upload(Queue queue, MemorySegment source) {
    queue.upload(source, memory, position);
  }

  public void download(Queue queue, MemorySegment target) {
    queue.download(memory, position, target);
  }
}
