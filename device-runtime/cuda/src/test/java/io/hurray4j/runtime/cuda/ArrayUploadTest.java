package io.hurray4j.runtime.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Device;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.cuda.standin.StandIn;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The stand-in runs a copy as late as it may, so a chunk that was reused too soon would show. */
@ExtendWith(StandIn.class)
class ArrayUploadTest {
  private static final int INTS_PER_CHUNK = 1 << 20;

  private static int[] counting(int first, int length) {
    return IntStream.range(first, first + length).toArray();
  }

  private static Tensor upload(DeviceContext gpu, int[] values) {
    return Tensor.copyOf(gpu, values, Shape.of(values.length));
  }

  @Test
  void arraysOfAnySizeArriveThoughTheyAndTheChunksAreReusedAtOnce() {
    Random random = new Random(27);
    try (DeviceContext gpu = Device.first(DeviceTag.CUDA).open()) {
      for (int round = 0; round < 8; round++) {
        List<Tensor> tensors = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
          int length = random.nextInt(6) * INTS_PER_CHUNK + random.nextInt(1 << random.nextInt(20));
          int[] values = counting(round + i, length);
          tensors.add(upload(gpu, values));
          Arrays.fill(values, -1);
        }
        for (int i = 0; i < 3; i++) {
          try (Tensor tensor = tensors.get(i)) {
            int[] found = tensor.toIntArray();
            assertThat(Arrays.mismatch(found, counting(round + i, found.length))).isEqualTo(-1);
          }
        }
      }
    }
  }

  @Test
  void threeChunksArePinnedOnceAndAWarmUploadAllocatesNothing() {
    int[] values = counting(0, 5 * INTS_PER_CHUNK);
    try (DeviceContext gpu = Device.first(DeviceTag.CUDA).open()) {
      var unused = StandIn.calls();
      upload(gpu, values).close();
      gpu.synchronize();
      assertThat(StandIn.calls()).containsEntry("cuMemHostAlloc", 3);

      try (Tensor tensor = upload(gpu, values)) {
        gpu.synchronize();
        assertThat(Arrays.equals(tensor.toIntArray(), values)).isTrue();
      }
      assertThat(StandIn.calls().keySet())
          .noneMatch(name -> name.matches("cuMem.*(Alloc|Free|Map|Register).*"));
    }
  }

  @Test
  void aContextWithNoRoomToPinStillUploads() {
    int[] values = counting(0, 4 * INTS_PER_CHUNK);
    try (DeviceContext gpu = Device.first(DeviceTag.CUDA).open("tight", 19 << 20);
        Tensor tensor = upload(gpu, values)) {
      assertThat(tensor.deviceBuffer(0).elementType()).isEqualTo(ElementType.INT32);
      assertThat(Arrays.equals(tensor.toIntArray(), values)).isTrue();
    }
  }
}
