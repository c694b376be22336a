package io.hurray4j.cli.gpucheck;

import static io.hurray4j.codec.DeviceTag.CUDA;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceStream;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransferPath;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** A client in a JVM of its own, which does what a {@link Peer} asks until its input ends. */
final class PeerMain {
  private final Bench bench = new Bench();
  private final TensorClient client;
  private final DeviceContext pool;
  private final List<NamedTensors> held = new ArrayList<>();
  private Runnable letGo = () -> {};

  private PeerMain(Address server) throws IOException {
    this.client = TensorClient.connect(server, bench.options);
    this.pool = client.deviceContext(CUDA);
  }

  public static void main(String[] arguments) throws IOException {
    PeerMain peer = new PeerMain(Address.parse(arguments[0]));
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = commands.readLine(); line != null; line = commands.readLine()) {
      String[] words = line.split(" ", -1);
      try {
        System.out.println(
            peer.run(words[0], Arrays.stream(words).skip(1).mapToLong(Long::parseLong).toArray()));
      } catch (RuntimeException | AssertionError failure) {
        System.out.println(Peer.FAILED + StepMain.describe(failure));
      }
    }
    Runtime.getRuntime().halt(0);
  }

  private Object run(String command, long[] numbers) {
    return switch (command) {
      case "put" -> put(numbers[0], numbers[1]);
      case "put-late" -> putLate(numbers[0]);
      case "let-go" -> {
        letGo.run();
        yield "going";
      }
      case "close" -> close(numbers[0]);
      case "reserved" -> bench.gpu.reservedBytes();
      case "fetch-all" -> fetchAll();
      case "time" -> time(numbers[0], numbers[1]);
      default -> throw new IllegalArgumentException(command);
    };
  }

  private TransferPath put(long byteSize, long value) {
    try (Tensor tensor = Bench.filled(pool, byteSize, value)) {
      return client.put("x", tensor, AccessPolicy.ZERO_COPY).join().path();
    }
  }

  /** Begins to put a tensor that is written only after the command let-go. */
  private String putLate(long value) {
    DeviceStream slow = bench.gpu.newStream();
    letGo = DriverCalls.stall(slow);
    try (DeviceBuffer allocated = pool.allocate(ElementType.UINT8, 4096);
        Tensor tensor = Tensor.wrap(ElementType.UINT8, Shape.of(4096), allocated.shareOn(slow))) {
      tensor.deviceBuffer(0).fill(value);
      var unused = client.put("late", tensor, AccessPolicy.ZERO_COPY);
    }
    return "begun";
  }

  /** Closes the client, and writes to what memory the driver gives next. */
  private String close(long byteSize) {
    client.close();
    bench.gpu.trim();
    try (Tensor next = Bench.filled(bench.gpu, byteSize, 99)) {
      Bench.requireFilled(next, 99);
    }
    return "closed";
  }

  private String fetchAll() {
    NamedTensors weights = client.fetchAll("w", CUDA).join();
    held.add(weights);
    Set<TransferPath> paths = new TreeSet<>();
    for (int i = 0; i < weights.size(); i++) {
      Bench.requireFilled(weights.get("w" + i), i);
      paths.add(weights.path("w" + i).orElseThrow());
    }
    try {
      weights.get("w0").deviceBuffer(0).fill(0);
      return paths + " writable";
    } catch (IllegalStateException refused) {
      return paths + " read-only";
    }
  }

  /** Times a write of one byte, the handoff, and the release that comes with its answer. */
  private double time(long byteSize, long millis) {
    try (Tensor tensor = Bench.filled(pool, byteSize, 0)) {
      return Bench.median(
          millis,
          () -> {
            tensor.deviceBuffer(0).set(byteSize - 1, 1);
            client.put("x", tensor, AccessPolicy.ZERO_COPY).join();
          });
    }
  }
}
