package io.hurray4j.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.runtime.internal.host.SegmentPool;
import io.hurray4j.runtime.internal.host.SharedSegment;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class PooledBytesTest extends BytesContract {
  private final List<SharedSegment> retired = new CopyOnWriteArrayList<>();

  @Override
  Allocator newAllocator(long limit) {
    return new SegmentPool("test", limit, 16, null, retired::add);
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
  void idleSegmentsAreRetiredToMakeRoom() {
    try (Allocator pool = newAllocator(4 << 20)) {
      pool.allocate(1).close();
      pool.allocate(512 << 10).close();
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
    all.forEach(Bytes::close);
    allocator.allocate(1 << 20).close();
    assertThat(retired).hasSize(1);
  }
}
