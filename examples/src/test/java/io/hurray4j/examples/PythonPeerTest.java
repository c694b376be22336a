package io.hurray4j.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.Counters;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TensorRequest;
import io.hurray4j.transport.TensorServer;
import io.hurray4j.transport.TensorStore;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Runs test_hurray.py against three servers. Some keys ask them for more than a store does. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "shared memory needs Linux")
class PythonPeerTest {
  private static final int BYTES = 1 << 16;

  private final Allocator host = Allocator.host("host", 8L << 30);
  private final Allocator dedicated = Allocator.shared("dedicated", 1 << 30);
  @AutoClose private final TensorStore store = TensorStore.create(1 << 30);
  @AutoClose private final Programs programs = new Programs();
  @AutoClose private volatile TensorServer sharing;

  @Test
  void passesItsTests(@TempDir Path folder) throws Exception {
    Programs.assumeNumpy();
    TransportOptions options = TransportOptions.on(DeviceRuntime.on(host));
    sharing = listen(new Address.Unix(folder + "/sharing"), options);
    try (TensorServer unused =
            listen(new Address.Unix(folder + "/copying"), options.withSharedMemory(false));
        TensorServer tcp = listen(new Address.Tcp("127.0.0.1", 0), options)) {
      Map<String, String> addresses =
          Map.of(
              "SHARING", folder + "/sharing",
              "COPYING", folder + "/copying",
              "PORT", Integer.toString(((Address.Tcp) tcp.address()).port()));

      assertThat(Programs.output(programs.python(addresses, "src/test/python/test_hurray.py")))
          .endsWith("OK")
          .noneMatch(line -> line.startsWith("Ran 0") || line.contains("Exception ignored"));
    }
  }

  private TensorServer listen(Address address, TransportOptions options) throws IOException {
    return TensorServer.listen(address, options, this::accept, this::answer);
  }

  private void accept(ReceivedTensor received) {
    switch (received.key()) {
      case "drop" -> received.close();
      case "refuse" -> received.refuse("not wanted");
      default -> store.accept(received);
    }
  }

  private void answer(TensorRequest request) {
    String[] words = request.key().split(" ", 2);
    if (words.length == 1) {
      store.answer(request);
      return;
    }
    try (Tensor tensor =
        switch (words[0]) {
          case "counter" ->
              Tensor.wrap(
                  ElementType.INT64, Shape.of(), Bytes.copyOf(new long[] {counter(words[1])}));
          case "bool" -> Tensor.allocate(dedicated, ElementType.BOOL, Shape.of(BYTES));
          case "dedicated" -> filled(dedicated, words[1]);
          case "pooled" -> filled(request.allocator(), words[1]);
          default -> filled(host, words[1]);
        }) {
      request.respond(tensor);
    }
  }

  private long counter(String name) {
    Counters counters = sharing.counters();
    return switch (name) {
      case "leases" -> counters.liveLeases();
      case "socket" -> counters.socketBytes();
      case "mapped" -> host.reservedBytes();
      default -> counters.refusals().values().stream().mapToLong(Long::longValue).sum();
    };
  }

  private static Tensor filled(Allocator allocator, String value) {
    Bytes bytes = allocator.allocate(BYTES);
    try (View view = bytes.write()) {
      view.segment().fill(Byte.parseByte(value));
    }
    return Tensor.wrap(ElementType.UINT8, Shape.of(BYTES), bytes);
  }
}
