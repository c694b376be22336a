package io.hurray4j.transport;

import static io.hurray4j.codec.ElementType.UINT8;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Device;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.zip.CRC32C;

/** One end of a connection, which runs a command for each line of input and answers with a line. */
final class ChildMain {
  static final long MARK_STEP = 1_000_003;
  private static final long LIMIT = 6L << 30;

  private final BlockingQueue<ReceivedTensor> inbox = new LinkedBlockingQueue<>();
  private DeviceRuntime runtime = DeviceRuntime.on(Allocator.host("child", LIMIT));
  private DeviceContext gpu;
  private final Semaphore hanging = new Semaphore(0);
  private TensorClient client;
  private ReceivedTensor taken;

  public static void main(String[] args) throws IOException {
    ChildMain child = new ChildMain();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      try {
        System.out.println(child.run(List.of(line.split(" ", -1))));
      } catch (Exception e) {
        System.out.println(
            "failed: " + (e instanceof CompletionException ? e.getCause() : e).getMessage());
      }
    }
    System.exit(0);
  }

  private Object run(List<String> words) throws Exception {
    String first = words.size() > 1 ? words.get(1) : "";
    TransportOptions options =
        TransportOptions.on(runtime).withHandshakeTimeout(Duration.ofMinutes(1));
    return switch (words.getFirst()) {
      case "gpu" -> {
        gpu =
            Device.all(DeviceTag.CUDA).stream()
                .filter(device -> device.name().endsWith(first))
                .findFirst()
                .orElseThrow()
                .open();
        runtime = runtime.with(gpu);
        yield gpu.device().index();
      }
      case "listen" ->
          TensorServer.listen(Address.parse(first), options, this::hold, this::answer).address();
      case "store" ->
          TensorServer.listen(Address.parse(first), options, TensorStore.create(LIMIT)).address();
      case "methods" -> TensorServer.listen(Address.parse(first), options, methods()).address();
      case "await-hanging" -> {
        hanging.acquire();
        yield "hanging";
      }
      case "count-hanging" -> hanging.availablePermits();
      case "connect" -> {
        client = TensorClient.connect(Address.parse(first), options);
        yield "connected";
      }
      case "put" -> putMarked(Long.parseLong(first), words.get(2), Long.parseLong(words.get(3)));
      case "put-gpu" -> putOnGpu(words.subList(1, words.size()));
      case "put-slices" -> putSlices();
      case "put-paged" -> putWithAnEmptyBuffer();
      case "fetch" -> {
        inbox.add(client.fetch(Fetch.of("k").withDeviceTag(DeviceTag.Named.valueOf(first))).join());
        yield "fetched";
      }
      case "take" -> {
        if (taken != null) {
          taken.close();
        }
        taken = inbox.take();
        yield taken.path();
      }
      case "crc" -> crc(taken.tensor().bytes(0), Long.parseLong(first));
      case "read" -> read(taken.tensor());
      case "drop" -> {
        taken.close();
        yield "dropped";
      }
      case "peak" -> peakBytes();
      case "leases" -> Counters.ofProcess().liveLeases();
      case "connections" -> Counters.ofProcess().connections();
      case "gpu-live" -> gpu.liveCount();
      default -> throw new IllegalArgumentException(words.getFirst());
    };
  }

  private TensorService methods() {
    return TensorService.builder()
        .method("sum", ChildMain::sum)
        .method(
            "hang",
            call -> {
              hanging.release();
              call.whenCancelled().join();
              return call.inputs();
            })
        .build();
  }

  /** Returns the sum of each input, and how many of them were copied on the way. */
  private static NamedTensors sum(Call call) {
    NamedTensors inputs = call.inputs();
    float[] sums = new float[inputs.size()];
    long[] copies = {0};
    int index = 0;
    for (String name : inputs.names()) {
      for (float value : inputs.get(name).toFloatArray()) {
        sums[index] += value;
      }
      copies[0] += inputs.copyReason(name).isPresent() ? 1 : 0;
      index++;
    }
    return NamedTensors.of(
        "sums", Tensor.copyOf(call.allocator(), sums, Shape.of(sums.length)),
        "copies", Tensor.copyOf(call.allocator(), copies, Shape.of(1)));
  }

  private void hold(ReceivedTensor received) {
    inbox.add(received);
    while (received.key().equals("freeze")) {
      LockSupport.park();
    }
  }

  private void answer(TensorRequest request) {
    try (Tensor tensor = filled(request.deviceContext(), MemoryClass.STANDARD, 9, SyncMode.EVENT)) {
      request.respond(tensor);
    }
  }

  /** Puts bytes that are zero but for a mark every megabyte or so, and returns their checksum. */
  private long putMarked(long size, String where, long checked) {
    Allocator allocator =
        where.equals("dedicated") ? Allocator.shared("large", LIMIT) : client.allocator();
    try (Tensor tensor = Tensor.wrap(UINT8, Shape.of(size), allocator.allocate(size))) {
      try (View view = tensor.bytes(0).write()) {
        for (long at = size - 1; at >= 0; at -= MARK_STEP) {
          view.segment().set(JAVA_BYTE, at, (byte) (at % 255 + 1));
        }
      }
      client.put("k", tensor).join();
      return crc(tensor.bytes(0), checked);
    }
  }

  /**
   * Returns the checksum of the {@code checked} bytes up to each mark: of all, for a whole step.
   */
  static long crc(Bytes bytes, long checked) {
    CRC32C crc = new CRC32C();
    try (View view = bytes.read()) {
      for (long end = view.length(); end > 0; end -= MARK_STEP) {
        long length = Math.min(checked, end);
        crc.update(view.segment().asSlice(end - length, length).asByteBuffer());
      }
    }
    return crc.getValue();
  }

  private static long peakBytes() throws IOException {
    String status = Files.readString(Path.of("/proc/self/status"));
    return Long.parseLong(status.replaceAll("(?s).*VmHWM:\\s*(\\d+) kB.*", "$1")) << 10;
  }

  /** Returns a tensor whose fill is enqueued. The stand-in driver runs it only when made to. */
  private static Tensor filled(
      DeviceContext context, MemoryClass memoryClass, int value, SyncMode mode) {
    DeviceBuffer buffer = context.allocate(UINT8, 5000, memoryClass);
    buffer.fill((long) value);
    return Tensor.wrap(
        TensorDescriptor.builder(UINT8, Shape.of(5000))
            .placement(DeviceTag.CUDA, mode, memoryClass)
            .build(),
        List.of(buffer));
  }

  /** Takes a value, a sync mode, a class and a policy. */
  private String putOnGpu(List<String> words) {
    try (Tensor tensor =
        filled(
            client.deviceContext(DeviceTag.CUDA),
            MemoryClass.Named.valueOf(words.get(2)),
            Integer.parseInt(words.get(0)),
            SyncMode.valueOf(words.get(1)))) {
      Receipt receipt = client.put("k", tensor, AccessPolicy.valueOf(words.get(3))).join();
      return receipt.path()
          + " "
          + receipt.descriptor().buffers().getFirst().syncMode()
          + receipt.copyReason().map(why -> ": " + why).orElse("");
    }
  }

  private String putSlices() {
    try (DeviceBuffer whole = client.deviceContext(DeviceTag.CUDA).allocate(UINT8, 4 * 4096)) {
      for (long i = 0; i < 4; i++) {
        DeviceBuffer slice = whole.subBuffer(UINT8, i * 4096, 4096);
        slice.fill(i + 1);
        try (Tensor tensor = Tensor.wrap(UINT8, Shape.of(4096), slice)) {
          client.put("k", tensor, AccessPolicy.ZERO_COPY).join();
        }
      }
    }
    return "sent";
  }

  private Object putWithAnEmptyBuffer() {
    DeviceRuntime forPeer = runtime.with(client.deviceContext(DeviceTag.CUDA));
    try (Tensor tensor =
        forPeer.materialize(Fixture.withAnEmptyBuffer(DeviceTag.CUDA, MemoryClass.STANDARD))) {
      return client.put("k", tensor).join().path();
    }
  }

  /** Describes each buffer by its real device and class, and the distinct values in it. */
  private static String read(Tensor tensor) {
    StringJoiner buffers = new StringJoiner("; ");
    for (Buffer buffer : tensor.buffers()) {
      if (buffer instanceof DeviceBuffer device && device.unsafeAddress() % 4096 != 0) {
        return "misaligned";
      }
      try (Bytes bytes = buffer.toBytes();
          View view = bytes.read()) {
        Set<Byte> values = new TreeSet<>();
        for (byte value : view.segment().toArray(JAVA_BYTE)) {
          values.add(value);
        }
        buffers.add(
            buffer.handle().deviceTag() + " " + buffer.handle().memoryClass() + " " + values);
      }
    }
    return buffers.toString();
  }
}
