package io.hurray4j.benchmarks;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransportOptions;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** Hands pooled tensors to a second process, one at a time, through the public API. */
final class Handoffs {
  private static final Duration WARM_UP = Duration.ofSeconds(4);
  private static final Duration ROUND = Duration.ofMillis(100);

  private final TensorClient client;
  private long sequence;

  private Handoffs(TensorClient client) {
    this.client = client;
  }

  static Samples compareSizes(int ours, int baseline, boolean quick) throws IOException {
    Process receiver =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx256m",
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                System.getProperty("java.class.path"),
                HandoffReceiver.class.getName())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    try (BufferedReader lines = receiver.inputReader(UTF_8);
        TensorClient client =
            TensorClient.connect(
                Address.parse(requireNonNull(lines.readLine(), "the receiver did not start")),
                TransportOptions.defaults())) {
      Handoffs handoffs = new Handoffs(client);
      handoffs.time(ours, WARM_UP);
      handoffs.time(baseline, WARM_UP);
      Samples samples = new Samples();
      for (int round = 0; round < (quick ? 30 : 100); round++) {
        samples.ours.add(handoffs.time(ours, ROUND));
        samples.baseline.add(handoffs.time(baseline, ROUND));
      }
      return samples;
    } finally {
      receiver.destroy();
    }
  }

  /** Returns the nanoseconds from allocating a tensor to having it back in the pool. */
  private double time(int byteSize, Duration duration) {
    TensorDescriptor descriptor =
        TensorDescriptor.builder(ElementType.UINT8, Shape.of(byteSize))
            .alignment(BufferHandle.PAGE_ALIGNMENT)
            .build();
    long start = System.nanoTime();
    long count = 0;
    for (; System.nanoTime() - start < duration.toNanos(); count++) {
      Bytes bytes = client.allocator().allocateUninitialized(byteSize, BufferHandle.PAGE_ALIGNMENT);
      try (Tensor tensor = Tensor.wrap(descriptor, List.of(bytes))) {
        try (View view = bytes.write(AccessPolicy.ZERO_COPY)) {
          view.segment().set(JAVA_LONG, byteSize - Long.BYTES, ++sequence);
        }
        client.put("tensor", tensor, AccessPolicy.ZERO_COPY).join();
        if (!bytes.isUniquelyOwned()) {
          throw new IllegalStateException("the tensor was acknowledged and not released");
        }
      }
    }
    return (System.nanoTime() - start) / (double) count;
  }
}
