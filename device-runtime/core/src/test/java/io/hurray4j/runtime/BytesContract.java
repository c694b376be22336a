package io.hurray4j.runtime;

import static io.hurray4j.runtime.AccessPolicy.ALLOW_COPY;
import static io.hurray4j.runtime.AccessPolicy.ZERO_COPY;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.BufferHandle;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the bytes of every allocator do. Closing the allocator fails a test that leaks. */
abstract class BytesContract {
  static final long LIMIT = 8L << 30;

  Allocator allocator;

  abstract Allocator newAllocator(long limit);

  @BeforeEach
  void open() {
    allocator = newAllocator(LIMIT);
  }

  @AfterEach
  void nothingIsLeft() {
    allocator.close();
    assertThat(allocator.reservedBytes()).isZero();
  }

  static long address(Bytes bytes) {
    try (View view = bytes.read(ZERO_COPY)) {
      return view.segment().address();
    }
  }

  static byte[] contents(Bytes bytes) {
    try (View view = bytes.read()) {
      return view.segment().toArray(JAVA_BYTE);
    }
  }

  static void fill(Bytes bytes, int value, AccessPolicy policy) {
    try (View view = bytes.write(policy)) {
      view.segment().fill((byte) value);
    }
  }

  Bytes of(int... values) {
    byte[] bytes = new byte[values.length];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = (byte) values[i];
    }
    return allocator.copyOf(MemorySegment.ofArray(bytes));
  }

  /** Runs {@code task} on that many threads at once, and rethrows what any of them throws. */
  static void race(int threads, IntConsumer task) throws Exception {
    CyclicBarrier start = new CyclicBarrier(threads);
    try (ExecutorService pool = Executors.newFixedThreadPool(threads)) {
      List<Callable<Object>> tasks = new ArrayList<>();
      for (int i = 0; i < threads; i++) {
        int index = i;
        tasks.add(
            () -> {
              start.await();
              task.accept(index);
              return index;
            });
      }
      for (var result : pool.invokeAll(tasks)) {
        result.get();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 64, 4096, 65536, 2 << 20})
  void theAddressAndItsCopyHaveTheAlignmentAskedFor(long alignment) {
    try (Bytes bytes = allocator.allocate(100, alignment);
        Bytes copy = bytes.share()) {
      fill(copy, 1, ALLOW_COPY);
      assertThat(bytes.alignment()).isGreaterThanOrEqualTo(Math.max(64, alignment));
      assertThat(address(bytes) % bytes.alignment()).isZero();
      assertThat(address(copy) % bytes.alignment()).isZero();
      assertThat(copy.handle()).isEqualTo(BufferHandle.cpu(100, bytes.alignment()));
    }
  }

  @Test
  void memoryIsZeroedEvenWhenReused() {
    for (int round = 0; round < 3; round++) {
      try (Bytes bytes = allocator.allocate(5000)) {
        assertThat(contents(bytes)).hasSize(5000).containsOnly(0);
        fill(bytes, 0xAB, ZERO_COPY);
      }
    }
  }

  @Test
  void reachesPast4GiB() {
    long size = (1L << 32) + 1;
    try (Bytes bytes = allocator.allocate(size)) {
      try (View view = bytes.write(ZERO_COPY)) {
        view.segment().set(JAVA_BYTE, size - 1, (byte) 7);
      }
      try (View view = bytes.read()) {
        assertThat(view.length()).isEqualTo(size);
        assertThat(view.segment().get(JAVA_BYTE, size - 1)).isEqualTo((byte) 7);
        assertThat(view.segment().get(JAVA_BYTE, 0)).isZero();
      }
    }
  }

  @Test
  void aSoleHolderWritesInPlace() {
    try (Bytes bytes = of(1, 2)) {
      long address = address(bytes);
      bytes.share().close();
      assertThat(bytes.isUniquelyOwned()).isTrue();
      fill(bytes, 9, ALLOW_COPY);
      assertThat(address(bytes)).isEqualTo(address);
      assertThat(allocator.allocationCount()).isEqualTo(1);
    }
  }

  @Test
  void aWriteToSharedBytesCopiesOnceAndOthersKeepTheOld() {
    try (Bytes mine = of(1, 2);
        Bytes yours = mine.share()) {
      long address = address(mine);
      assertThat(address(yours)).isEqualTo(address);
      assertThat(mine.isUniquelyOwned()).isFalse();
      for (int i = 0; i < 2; i++) {
        try (View view = mine.write()) {
          view.segment().set(JAVA_BYTE, 0, (byte) 9);
        }
      }
      assertThat(contents(mine)).containsExactly(9, 2);
      assertThat(contents(yours)).containsExactly(1, 2);
      assertThat(address(mine)).isNotEqualTo(address);
      assertThat(address(yours)).isEqualTo(address);
      assertThat(allocator.allocationCount()).isEqualTo(2);
      assertThat(yours.isUniquelyOwned()).isTrue();
    }
  }

  @Test
  void aZeroCopyWriteToSharedBytesChangesNothing() {
    try (Bytes mine = of(1, 2);
        Bytes yours = mine.share()) {
      assertThatThrownBy(() -> mine.write(ZERO_COPY)).isInstanceOf(WouldCopyException.class);
      assertThat(address(mine)).isEqualTo(address(yours));
      assertThat(allocator.allocationCount()).isEqualTo(1);
    }
  }

  @Test
  void anOpenReadViewNeverSeesAWriteOrAFree() {
    Bytes bytes = of(1, 2);
    try (View before = bytes.read()) {
      fill(bytes, 9, ALLOW_COPY);
      bytes.close();
      assertThat(before.segment().toArray(JAVA_BYTE)).containsExactly(1, 2);
      assertThatThrownBy(() -> before.segment().fill((byte) 0)).hasMessageContaining("read-only");
    }
  }

  @Test
  void anOpenWriteViewExcludesEverythingElseAndOutlivesAClose() {
    Bytes bytes = of(1, 2);
    try (View view = bytes.write()) {
      assertThatThrownBy(bytes::share).hasMessageContaining("write view is open");
      assertThatThrownBy(bytes::read).hasMessageContaining("write view is open");
      assertThatThrownBy(bytes::write).hasMessageContaining("write view is open");
      bytes.close();
      view.segment().fill((byte) 3);
      assertThat(allocator.liveCount()).isEqualTo(1);
    }
  }

  @Test
  void useAfterCloseThrowsAndASecondCloseDoesNothing() {
    try (Bytes other = of(1)) {
      Bytes bytes = other.share();
      View view = bytes.read();
      MemorySegment segment = view.segment();
      for (int i = 0; i < 2; i++) {
        view.close();
        bytes.close();
      }
      assertThatThrownBy(() -> segment.get(JAVA_BYTE, 0)).isInstanceOf(IllegalStateException.class);
      assertThatThrownBy(view::segment).hasMessageContaining("closed");
      assertThatThrownBy(bytes::share).hasMessageContaining("closed");
      assertThatThrownBy(bytes::write).hasMessageContaining("closed");
      assertThat(contents(other)).containsExactly(1);
    }
  }

  @Test
  void aViewBelongsToOneThread() throws Exception {
    try (Bytes bytes = of(1);
        View view = bytes.read()) {
      race(
          1,
          thread -> {
            assertThatThrownBy(() -> view.segment().get(JAVA_BYTE, 0))
                .isInstanceOf(WrongThreadException.class);
            assertThatThrownBy(view::close).isInstanceOf(WrongThreadException.class);
            assertThat(contents(bytes)).containsExactly(1);
          });
    }
  }

  @Test
  void aTypedViewMustFitAndIsCheckedBeforeAnyCopy() {
    try (Bytes bytes = allocator.allocate(12);
        Bytes shared = bytes.share();
        View floats = shared.read(JAVA_FLOAT, ZERO_COPY)) {
      assertThat(floats.length()).isEqualTo(3);
      assertThatThrownBy(() -> bytes.write(JAVA_LONG, ALLOW_COPY))
          .hasMessage("12 bytes are not a whole number of 8-byte elements");
      assertThatThrownBy(() -> bytes.write(JAVA_INT.withByteAlignment(8192), ALLOW_COPY))
          .hasMessageContaining("needs alignment 8192");
      assertThat(allocator.allocationCount()).isEqualTo(1);
    }
  }

  @Test
  void emptyBytesHaveNoAddressAndNeverCopy() {
    try (Bytes empty = allocator.allocate(0);
        Bytes shared = empty.share()) {
      fill(shared, 1, ZERO_COPY);
      assertThat(address(empty)).isZero();
      assertThat(allocator.reservedBytes()).isZero();
    }
  }

  @Test
  void racingWritersEachGetTheirOwnBytes() throws Exception {
    int writers = 4;
    for (int round = 1; round <= 100; round++) {
      try (Bytes original = allocator.allocate(4096)) {
        Bytes[] holders = Stream.generate(original::share).limit(writers).toArray(Bytes[]::new);
        race(writers, i -> fill(holders[i], i + 1, ALLOW_COPY));
        Set<Long> addresses = new HashSet<>(Set.of(address(original)));
        for (int i = 0; i < writers; i++) {
          assertThat(contents(holders[i])).containsOnly(i + 1);
          addresses.add(address(holders[i]));
        }
        assertThat(contents(original)).containsOnly(0);
        assertThat(addresses).hasSize(writers + 1);
        assertThat(allocator.allocationCount()).isEqualTo(round * (writers + 1L));
        Stream.of(holders).forEach(Bytes::close);
      }
    }
  }

  @Test
  void aShareThatRacesAWriterNeverSeesItsBytesChange() throws Exception {
    AtomicInteger shares = new AtomicInteger();
    try (Bytes bytes = allocator.allocate(512)) {
      race(
          2,
          thread -> {
            for (int i = 0; shares.get() < 5_000; i++) {
              if (thread == 0) {
                fill(bytes, i, ALLOW_COPY);
                Thread.onSpinWait();
              } else {
                checkSnapshot(bytes, shares);
              }
            }
          });
    }
  }

  private static void checkSnapshot(Bytes bytes, AtomicInteger shares) {
    Bytes snapshot;
    try {
      snapshot = bytes.share();
    } catch (IllegalStateException writing) {
      return;
    }
    try (snapshot) {
      byte[] first = contents(snapshot);
      assertThat(first).containsOnly(first[0]);
      assertThat(contents(snapshot)).isEqualTo(first);
      shares.incrementAndGet();
    } catch (AssertionError changed) {
      shares.set(Integer.MAX_VALUE); // Stops the writer.
      throw changed;
    }
  }

  @Test
  void theLimitRefusesByNameAndLeavesTheBytesUsable() {
    try (Allocator small = newAllocator(1 << 20);
        Bytes most = small.allocate(600_000);
        Bytes shared = most.share()) {
      assertThatThrownBy(shared::write)
          .isInstanceOf(NoRoomException.class)
          .hasMessageMatching(".*\\d+ bytes wanted, \\d+ free of 1048576");
      assertThatThrownBy(() -> small.allocate(Long.MAX_VALUE)).isInstanceOf(NoRoomException.class);
      assertThat(address(shared)).isEqualTo(address(most));
    }
  }

  @Test
  void closingNamesLeaksAndLeavesThemValid() {
    Allocator leaky = newAllocator(LIMIT);
    leaky.allocate(1).close();
    try (Bytes leak = leaky.allocate(77);
        Bytes shared = leak.share()) {
      assertThatThrownBy(leaky::close).hasMessageEndingWith("1 live: number 2 of 77 bytes");
      assertThatThrownBy(() -> leaky.allocate(1)).hasMessageContaining("closed");
      fill(shared, 1, ALLOW_COPY);
      assertThat(contents(leak)).containsOnly(0);
    }
    assertThat(leaky.reservedBytes()).isZero();
  }

  @Test
  void lazyBytesLoadOnceUnderARaceAndNeverUnderZeroCopy() throws Exception {
    AtomicInteger loads = new AtomicInteger();
    try (Bytes lazy =
        allocator.lazy(3, "sevens", target -> target.fill((byte) (6 + loads.incrementAndGet())))) {
      assertThatThrownBy(() -> lazy.read(ZERO_COPY)).isInstanceOf(WouldCopyException.class);
      assertThatThrownBy(() -> lazy.write(ZERO_COPY)).isInstanceOf(WouldCopyException.class);
      assertThat(lazy.isResident()).isFalse();
      assertThat(allocator.allocationCount()).isZero();

      race(8, thread -> assertThat(contents(lazy)).containsExactly(7, 7, 7));
      fill(lazy, 1, ZERO_COPY);
      assertThat(loads).hasValue(1);
      assertThat(allocator.allocationCount()).isEqualTo(1);
    }
  }

  @Test
  void aFailedLoadKeepsItsCauseAndIsTriedAgain(@TempDir Path dir) throws IOException {
    Path file = dir.resolve("late.bin");
    try (Bytes lazy = allocator.lazyFile(file, 1, 2)) {
      assertThatThrownBy(lazy::read)
          .isInstanceOf(LoadFailedException.class)
          .hasCauseInstanceOf(NoSuchFileException.class);
      Files.write(file, new byte[] {1, 2});
      assertThatThrownBy(lazy::write).hasMessageEndingWith("expected 2 bytes; found 1");
      assertThat(allocator.liveCount()).isZero();
      Files.write(file, new byte[] {1, 2, 3, 4});
      assertThat(contents(lazy)).containsExactly(2, 3);
    }
  }
}
