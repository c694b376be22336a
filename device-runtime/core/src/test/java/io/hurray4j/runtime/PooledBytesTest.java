package io.hurray4j.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.runtime.internal.host.SegmentPool;
import io.hurray4j.runtime.interop.HostMemory;
import io.hurray4j.runtime.interop.Segment;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class PooledBytesTest extends BytesContract {
  private final List<Segment> retired = new CopyOnWriteArrayList<>();

  @Override
  Allocator newAllocator(long limit) {
    return new SegmentPool("test", limit, 16, null);
  }

  /** Tells {@code listener} when the segment of {@code bytes} is dropped, and returns them. */
  static Bytes onDrop(Bytes bytes, Consumer<Segment> listener) {
    HostMemory memory = HostMemory.hold(bytes);
    memory.sharedRange().segment().addDropListener(listener);
    memory.release();
    return bytes;
  }

  @Test
  void aFreedBlockIsTheNextOneUsed() {
    long first;
    try (Bytes bytes = allocator.allocate(64 << 20)) {
      first = address(bytes);
    }
    try (Bytes bytes = allocator.allocate((64 << 20) - 100)) {
      assertThat(address(bytes)).isEqualTo(first);
      assertThat(allocator.reservedBytes()).isEqualTo(64 << 20);
    }
  }

  @Test
  void manyBlocksNeedFewSegmentsAndNeverOverlap() {
    List<Bytes> all = Stream.generate(() -> allocator.allocate(1)).limit(20_000).toList();
    assertThat(all.stream().map(BytesContract::address).distinct()).hasSize(20_000);
    all.forEach(Bytes::close);
  }

  @Test
  void blocksOfManySizesShareSegmentsAndStayAlignedAndApart() {
    SegmentPool pool = new SegmentPool("test", 1L << 40, 300, null);
    Random random = new Random(1);
    TreeMap<Long, Bytes> live = new TreeMap<>();
    for (int i = 0; i < 6000; i++) {
      long alignment = 4096L << random.nextInt(6);
      Bytes bytes =
          pool.allocateUninitialized((long) Math.pow(2, random.nextDouble(24)), alignment);
      assertThat(address(bytes) % alignment).isZero();
      assertThat(live.put(address(bytes), bytes)).isNull();
      if (i % 4 == 3) {
        live.pollFirstEntry().getValue().close();
      }
    }
    long end = 0;
    for (Bytes bytes : live.values()) {
      assertThat(address(bytes)).isGreaterThanOrEqualTo(end);
      end = address(bytes) + bytes.byteSize();
    }
    live.values().forEach(Bytes::close);
    pool.trim();
    assertThat(pool.reservedBytes()).isZero();
    pool.close();
  }

  @Test
  void idleSegmentsAreRetiredToMakeRoom() {
    try (Allocator pool = newAllocator(4 << 20)) {
      onDrop(pool.allocate(1), retired::add).close();
      onDrop(pool.allocate(512 << 10), retired::add).close();
      assertThat(retired).isEmpty();
      pool.allocate(4 << 20).close();
      assertThat(retired).hasSize(2);
      assertThat(pool.reservedBytes()).isEqualTo(4 << 20);
    }
  }

  @Test
  void theNumberOfSegmentsIsLimited() {
    List<Bytes> all =
        IntStream.rangeClosed(1, 16).mapToObj(pages -> allocator.allocate(pages * 4096L)).toList();
    assertThatThrownBy(() -> allocator.allocate(1 << 20)).hasMessageContaining("all 16 segments");
    all.forEach(bytes -> onDrop(bytes, retired::add).close());
    allocator.allocate(1 << 20).close();
    assertThat(retired).hasSize(1);
  }
}
