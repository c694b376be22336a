package io.hurray4j.runtime;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.internal.host.ParallelCopy;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Copies that span many blocks, and are large enough for several threads. */
class LargeCopyTest {
  private static final int ROWS = 1021;
  private static final int COLUMNS = 1031;

  @ParameterizedTest
  @EnumSource(names = {"UINT2", "UINT4", "UINT8", "UINT16", "UINT32", "INT64"})
  void everyLayoutGivesItsElementsInRowMajorOrder(ElementType.Named type) {
    int width = (int) type.bitWidth();
    for (long[] strides : new long[][] {{COLUMNS, 1}, {COLUMNS + 3, 1}, {1, ROWS}, {0, 2}}) {
      TensorDescriptor descriptor =
          TensorDescriptor.builder(type, Shape.of(ROWS, 1, COLUMNS))
              .layout(new Layout.Strided(List.of(strides[0], 5L, strides[1])))
              .build();
      byte[] bytes = new byte[(int) descriptor.buffers().getFirst().byteSize()];
      new Random(width).nextBytes(bytes);
      ByteBuffer words =
          ByteBuffer.wrap(Arrays.copyOf(bytes, bytes.length + 8)).order(LITTLE_ENDIAN);
      long[] expected = new long[ROWS * COLUMNS];
      for (int i = 0; i < expected.length; i++) {
        long bit = (i / COLUMNS * strides[0] + i % COLUMNS * strides[1]) * width;
        expected[i] = (words.getLong((int) (bit / 8)) >>> (bit % 8)) & (-1L >>> (64 - width));
      }
      try (Tensor tensor = Tensor.wrap(descriptor, List.of(Bytes.copyOf(bytes)))) {
        assertThat(Arrays.mismatch(tensor.toLongArray(), expected)).isEqualTo(-1);
      }
    }
  }

  @Test
  void booleansArePackedFromTheLowestBitAndReadBack() {
    Random random = new Random(1);
    boolean[] values = new boolean[5_000_003];
    BitSet bits = new BitSet();
    for (int i = 0; i < values.length; i++) {
      values[i] = random.nextBoolean() || i == values.length - 1;
      bits.set(i, values[i]);
    }
    try (Tensor tensor = Tensor.copyOf(Allocator.global(), values, Shape.of(values.length))) {
      assertThat(Arrays.equals(BytesContract.contents(tensor.bytes(0)), bits.toByteArray()))
          .isTrue();
      assertThat(Arrays.equals(tensor.toBooleanArray(), values)).isTrue();
    }
  }

  @Test
  void eachElementIsCopiedOnceAndAFailureOnAnyThreadReachesTheCaller() {
    for (int round = 0; round < 16; round++) {
      AtomicIntegerArray copies = new AtomicIntegerArray(4099);
      ParallelCopy.run(
          copies.length(),
          4096,
          (from, to) -> IntStream.range((int) from, (int) to).forEach(copies::incrementAndGet));
      assertThat(IntStream.range(0, copies.length()).map(copies::get).distinct()).containsOnly(1);

      long[] values = new long[1 << 20];
      values[round << 16] = -1;
      TensorDescriptor unsigned = TensorDescriptor.of(ElementType.UINT64, values.length);
      try (Tensor tensor = Tensor.wrap(unsigned, List.of(Bytes.copyOf(values)))) {
        assertThatThrownBy(tensor::toLongArray).hasMessageContaining("cannot hold");
      }
    }
  }

  @Test
  void aCopyDoesNotWaitForABusyCommonPool() throws InterruptedException {
    int threads = ForkJoinPool.getCommonPoolParallelism();
    CountDownLatch blocked = new CountDownLatch(threads);
    Semaphore gate = new Semaphore(0);
    for (int i = 0; i < threads; i++) {
      ForkJoinPool.commonPool()
          .execute(
              () -> {
                blocked.countDown();
                gate.acquireUninterruptibly();
              });
    }
    int[] values = IntStream.range(0, 4 << 20).toArray();
    blocked.await();
    try (Tensor tensor = Tensor.copyOf(Allocator.global(), values, Shape.of(values.length))) {
      assertThat(Arrays.equals(tensor.toIntArray(), values)).isTrue();
    } finally {
      gate.release(threads);
    }
  }

  @Test
  void aMappedFileThatWasCutFailsTheCopyWhicheverThreadMeetsIt(@TempDir Path directory)
      throws IOException {
    int size = 16 << 20;
    Path file = Files.write(directory.resolve("f"), new byte[size]);
    try (Tensor tensor =
            Tensor.wrap(ElementType.INT8, Shape.of(size), Bytes.mapFile(file, 0, size));
        FileChannel channel = FileChannel.open(file, WRITE)) {
      channel.truncate(size - 8192);
      for (int round = 0; round < 30; round++) {
        assertThatThrownBy(() -> Thread.holdsLock(tensor.toByteArray()))
            .isInstanceOf(InternalError.class);
      }
    }
  }
}
