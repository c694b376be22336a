package io.hurray4j.transport;

import static io.hurray4j.codec.ElementType.UINT8;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Bytes;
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
  private final Semaphore hanging = new Semaphore(0);
  private final DeviceRuntime runtime = DeviceRuntime.on(Allocator.host("child", LIMIT));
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
      case "listen" ->
          TensorServer.listen(Address.parse(first), options, this::hold, TensorRequest::close)
              .address();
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
      case "take" -> {
        if (taken != null) {
          taken.close();
        }
        taken = inbox.take();
        yield taken.path();
      }
      case "crc" -> crc(taken.tensor().bytes(0), Long.parseLong(first));
      case "drop" -> {
        taken.close();
        yield "dropped";
      }
      case "peak" -> peakBytes();
      case "leases" -> Counters.ofProcess().liveLeases();
      case "connections" -> Counters.ofProcess().connections();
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
}
