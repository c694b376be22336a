package io.hurray4j.cli.limits;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Sends tensors of 1 to 128 MiB under one key, then a tiny one, and idles until it reads a line.
 */
final class IdleProducer {
  private IdleProducer() {}

  static long residentSharedBytes(long pid) {
    try {
      return Files.readAllLines(Path.of("/proc/" + pid + "/status")).stream()
          .filter(line -> line.startsWith("RssShmem"))
          .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
          .sum();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static void main(String[] args) throws Exception {
    try (TensorClient client =
        TensorClient.connect(Address.parse(args[0]), TransportOptions.defaults())) {
      for (long size = 1 << 20; size <= 128 << 20; size *= 2) {
        Bytes bytes = client.allocator().allocate(size);
        try (Tensor tensor = Tensor.wrap(ElementType.UINT8, Shape.of(size), bytes)) {
          try (View view = bytes.write(ValueLayout.JAVA_BYTE, AccessPolicy.ZERO_COPY)) {
            view.segment().fill((byte) 1);
          }
          Values.get(client.put("k", tensor));
        }
      }
      Values.putAndCheck(client, "k", 16);
      System.out.println("sent with " + residentSharedBytes(ProcessHandle.current().pid()));
      var unused = System.in.read();
      Values.putAndCheck(client, "k", 1 << 20);
    }
  }
}
