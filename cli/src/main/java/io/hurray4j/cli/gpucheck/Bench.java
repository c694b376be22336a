package io.hurray4j.cli.gpucheck;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Device;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.TransportOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** The GPU of one of the check's processes, and what all of them do with it. None closes it. */
final class Bench {
  private static final Duration PATIENCE = Duration.ofSeconds(8);

  final DeviceContext gpu = Device.first(DeviceTag.CUDA).open();
  final TransportOptions options =
      TransportOptions.on(DeviceRuntime.on(Allocator.host("check", gpu.limitBytes())).with(gpu))
          .withHandshakeTimeout(Duration.ofMinutes(1));

  /** Returns a tensor of bytes whose filling is enqueued. */
  static Tensor filled(DeviceContext context, long byteSize, long value) {
    DeviceBuffer buffer =
        context.allocateUninitialized(ElementType.UINT8, byteSize, MemoryClass.STANDARD, 1);
    buffer.fill(value);
    return Tensor.wrap(ElementType.UINT8, Shape.of(byteSize), buffer);
  }

  /** Checks some bytes of a tensor, the first and the last among them. */
  static void requireFilled(Tensor tensor, long value) {
    DeviceBuffer buffer = tensor.deviceBuffer(0);
    for (long at : new long[] {0, buffer.length() / 3, buffer.length() - 1}) {
      long found = buffer.getLong(at);
      require(found == value, "byte " + at + " is " + found + ", and " + value + " was sent");
    }
  }

  static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new AssertionError(otherwise);
    }
  }

  static void await(BooleanSupplier condition, Supplier<String> otherwise) {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      require(System.nanoTime() - start < PATIENCE.toNanos(), otherwise.get());
      LockSupport.parkNanos(5_000_000);
    }
  }

  /** Returns the median time of {@code body} in the later half of its runs, in microseconds. */
  static double median(long millis, Runnable body) {
    List<Long> nanos = new ArrayList<>();
    long end = System.nanoTime() + millis * 1_000_000;
    while (nanos.size() < 6 || System.nanoTime() - end < 0) {
      long start = System.nanoTime();
      body.run();
      nanos.add(System.nanoTime() - start);
    }
    List<Long> warm = nanos.subList(nanos.size() / 2, nanos.size());
    warm.sort(null);
    return warm.get(warm.size() / 2) / 1e3;
  }
}
