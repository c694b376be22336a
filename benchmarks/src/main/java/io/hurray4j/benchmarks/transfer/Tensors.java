package io.hurray4j.benchmarks.transfer;

import io.hurray4j.benchmarks.transfer.HurrayReceiver.Duty;
import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** Makes tensors, and numbers them as {@link HurrayReceiver} expects. */
final class Tensors {
  private final Map<Integer, List<Tensor>> prepared = new HashMap<>();
  private long sequence;

  static TensorDescriptor describe(Load load) {
    return TensorDescriptor.builder(ElementType.UINT8, Shape.of(load.bytes()))
        .alignment(BufferHandle.PAGE_ALIGNMENT)
        .build();
  }

  /** Allocates the next tensor, and writes what {@code duty} will check. The caller closes it. */
  Tensor next(Allocator allocator, TensorDescriptor descriptor, Duty duty) {
    return make(allocator, descriptor, sequence++, duty == Duty.READ);
  }

  /** Allocates a tensor that has no place in the sequence. The caller closes it. */
  static Tensor unnumbered(Allocator allocator, TensorDescriptor descriptor) {
    return make(allocator, descriptor, 0, false);
  }

  /** Returns a source of tensors that were written beforehand, and stay open. */
  Supplier<Tensor> prepare(Allocator allocator, Load load) {
    List<Tensor> tensors =
        prepared.computeIfAbsent(
            load.bytes(),
            ignored ->
                LongStream.range(0, Payload.PREPARED)
                    .mapToObj(number -> make(allocator, describe(load), number, true))
                    .toList());
    return () -> tensors.get((int) (sequence++ % Payload.PREPARED));
  }

  private static Tensor make(
      Allocator allocator, TensorDescriptor descriptor, long number, boolean everyByte) {
    Bytes bytes =
        allocator.allocateUninitialized(
            descriptor.buffers().getFirst().byteSize(), BufferHandle.PAGE_ALIGNMENT);
    try (View view = bytes.write(AccessPolicy.ZERO_COPY)) {
      if (everyByte) {
        Payload.fill(view.segment(), number);
      } else {
        Payload.stamp(view.segment(), number);
      }
    }
    return Tensor.wrap(descriptor, List.of(bytes));
  }
}
