package io.hurray4j.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.internal.host.AbstractAllocator;
import io.hurray4j.runtime.internal.host.SegmentPool;
import io.hurray4j.runtime.interop.HostMemory;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What pools keep idle. No page is touched, so these sizes cost no memory. */
@EnabledOnOs(OS.LINUX)
class PoolRetentionTest {
  private static final long MIB = 1 << 20;
  private static final long LIMIT = 1L << 40;

  private static int[] sizesInMib(String order) {
    return switch (order) {
      case "growing" -> IntStream.rangeClosed(1, 128).toArray();
      case "shrinking" -> IntStream.range(0, 128).map(i -> 128 - i).toArray();
      default -> new Random(1).ints(500, 1, 129).toArray();
    };
  }

  @ParameterizedTest
  @ValueSource(strings = {"growing", "shrinking", "random"})
  void aPoolHoldsASmallMultipleOfTheMostThatWasLive(String order) {
    try (Allocator pool = new SegmentPool("test", LIMIT, 1024, null);
        DeviceContext context = Device.first(DeviceTag.CPU).open("test", LIMIT)) {
      for (int size : sizesInMib(order)) {
        pool.allocateUninitialized(size * MIB, 64).close();
        context
            .allocateUninitialized(ElementType.UINT8, size * MIB, MemoryClass.STANDARD, 64)
            .close();
        assertThat(pool.reservedBytes()).isLessThanOrEqualTo(3 * 128 * MIB);
        assertThat(context.reservedBytes()).isLessThanOrEqualTo(3 * 128 * MIB);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"growing", "shrinking", "random"})
  void aSeriesOfSizesThatRepeatsSoonNeedsNoNewSegment(String order) {
    AtomicInteger retired = new AtomicInteger();
    try (Allocator pool = new SegmentPool("test", LIMIT, 1024, null)) {
      for (int round = 0; round < 10; round++) {
        retired.set(0);
        for (int size : sizesInMib(order)) {
          Bytes bytes = pool.allocateUninitialized(size * MIB, 64);
          PooledBytesTest.onDrop(bytes, segment -> retired.incrementAndGet()).close();
        }
      }
      assertThat(retired).hasValue(0);
    }
  }

  @Test
  void aLargerBlockIsReusedZeroedUnlessRoomIsShort() {
    try (Allocator pool = new SegmentPool("test", 16 * MIB, 1024, null)) {
      try (Bytes large = pool.allocate(2 * MIB)) {
        BytesContract.fill(large, 7, AccessPolicy.ZERO_COPY);
      }
      try (Bytes smaller = pool.allocate(MIB + 1)) {
        assertThat(pool.reservedBytes()).isEqualTo(2 * MIB);
        assertThat(BytesContract.contents(smaller)).isEqualTo(new byte[(int) MIB + 1]);
      }
      pool.allocate(16 * MIB).close();
      try (Bytes first = pool.allocate(8 * MIB);
          Bytes second = pool.allocate(8 * MIB)) {
        assertThat(first.byteSize() + second.byteSize()).isEqualTo(pool.limitBytes());
      }
    }
  }

  @Test
  void threadsWithAPoolEachFindRoomWhileWhatIsLiveFits() {
    Semaphore live = new Semaphore(3);
    try (Allocator total = Allocator.host("total", 64 * MIB);
        var threads = Executors.newCachedThreadPool()) {
      List<CompletableFuture<Void>> users = new ArrayList<>();
      for (int i = 0; i < 16; i++) {
        Runnable user =
            () -> {
              try (Allocator pool = new SegmentPool("own", LIMIT, 16, (AbstractAllocator) total)) {
                for (int round = 0; round < 200; round++) {
                  live.acquireUninterruptibly();
                  try {
                    pool.allocateUninitialized(16 * MIB, 64).close();
                  } finally {
                    live.release();
                  }
                }
              }
            };
        users.add(CompletableFuture.runAsync(user, threads));
      }
      users.forEach(CompletableFuture::join);
    }
  }

  @Test
  void aRequestThatCanNeverFitEvictsNothing() {
    try (Allocator total = Allocator.host("total", 64 * MIB);
        Allocator idle = new SegmentPool("idle", LIMIT, 16, (AbstractAllocator) total);
        Allocator small = new SegmentPool("small", MIB, 16, (AbstractAllocator) total)) {
      idle.allocate(8 * MIB).close();
      assertThatThrownBy(() -> small.allocate(2 * MIB)).isInstanceOf(NoRoomException.class);
      assertThatThrownBy(() -> total.allocate(65 * MIB)).isInstanceOf(NoRoomException.class);
      assertThat(idle.reservedBytes()).isEqualTo(8 * MIB);
    }
  }

  @Test
  void unrelatedPoolsTogetherKeepNoMoreThanTheProcessMay() {
    long budget = Allocator.defaultLimitBytes() / 4;
    long each = Math.max(64 * MIB, Long.highestOneBit(budget / 4));
    List<Allocator> pools = new ArrayList<>();
    while (pools.size() * each < 3 * budget) {
      pools.add(new SegmentPool("test", LIMIT, 16, null));
      pools.getLast().allocateUninitialized(each, 64).close();
    }
    long kept = pools.stream().mapToLong(Allocator::reservedBytes).sum();
    pools.forEach(Allocator::close);
    assertThat(kept).isBetween(each, budget + each);
  }

  @Test
  void aBlockThatAPeerHeldWhenItWasCutOffIsNotReused() {
    try (Allocator pool = new SegmentPool("test", LIMIT, 16, null);
        Bytes neighbour = pool.allocate(4096)) {
      long lent;
      try (Bytes bytes = pool.allocate(neighbour.byteSize())) {
        lent = BytesContract.address(bytes);
        HostMemory.hold(bytes).endLease(false);
      }
      try (Bytes next = pool.allocate(4096)) {
        assertThat(BytesContract.address(next)).isNotEqualTo(lent);
      }
    }
  }
}
