package io.hurray4j.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.runtime.internal.host.SegmentPool;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Both kinds of pool are in one test, since it waits for the real timer. */
@EnabledOnOs(OS.LINUX)
class IdlePoolTest {
  private static final int MIB = 1 << 20;

  @Test
  void idleMemoryGoesBackWithinAMinuteAndMemoryInUseStays() throws InterruptedException {
    AtomicInteger retired = new AtomicInteger();
    try (Allocator pool = new SegmentPool("test", 1 << 30, 16, null);
        DeviceContext context = Device.first(DeviceTag.CPU).open("test", 1 << 30);
        Bytes held = pool.allocate(MIB)) {
      BytesContract.fill(held, 7, AccessPolicy.ZERO_COPY);
      for (int size = 2 * MIB; size <= 16 * MIB; size *= 2) {
        PooledBytesTest.onDrop(pool.allocate(size), ignored -> retired.incrementAndGet()).close();
        context.allocate(ElementType.UINT8, size).close();
      }
      context.synchronize();
      assertThat(pool.reservedBytes()).isEqualTo(31 * MIB);
      assertThat(context.reservedBytes()).isEqualTo(30 * MIB);

      long deadline = System.nanoTime() + Duration.ofMinutes(1).toNanos();
      while (pool.reservedBytes() > 3 * MIB || context.reservedBytes() > 2 * MIB) {
        assertThat(deadline - System.nanoTime()).as("the time left to wait").isPositive();
        pool.allocateUninitialized(2 * MIB, 64).close();
        context.allocate(ElementType.UINT8, 2 * MIB).close();
        context.synchronize();
        Thread.sleep(500);
      }
      assertThat(retired).hasValue(3);
      assertThat(context.reservedBytes()).isEqualTo(2 * MIB);
      assertThat(BytesContract.contents(held)).containsOnly(7);
    }
  }
}
