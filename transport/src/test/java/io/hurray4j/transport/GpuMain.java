package io.hurray4j.transport;

import static io.hurray4j.codec.DeviceTag.CUDA;
import static io.hurray4j.codec.ElementType.UINT8;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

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
import io.hurray4j.runtime.DeviceStream;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import io.hurray4j.runtime.internal.linux.CValues;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * One end of a connection on the stand-in for libcuda, which runs a command for each line of input
 * and answers with a line.
 */
@SuppressWarnings("restricted")
final class GpuMain {
  private static final long LIMIT = 1L << 30;
  private static final int SIZE = 5000;

  private final BlockingQueue<ReceivedTensor> inbox = new LinkedBlockingQueue<>();
  private final List<AutoCloseable> held = new ArrayList<>();
  private final TensorStore store = TensorStore.create(LIMIT);
  private final Arena arena = Arena.global();
  private DeviceContext gpu;
  private TransportOptions options;
  private TensorClient client;
  private Tensor current;
  private CompletableFuture<?> late;
  private MemorySegment gate;

  public static void main(String[] args) throws IOException {
    GpuMain child = new GpuMain();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      try {
        System.out.println(child.run(List.of((line + "     ").split(" ", -1))));
      } catch (Throwable e) {
        System.out.println(
            "failed: " + (e instanceof CompletionException ? e.getCause() : e).getMessage());
      }
    }
    System.exit(0);
  }

  private Object run(List<String> words) throws Throwable {
    String first = words.get(1);
    TensorService.Builder service = TensorService.builder().method("add", this::add);
    switch (words.getFirst()) {
      case "gpu" -> open(first);
      case "limit" -> options = options.withMaxConnectionBytes(Long.parseLong(first));
      case "copies" -> options = options.withDeviceCopies(true);
      case "listen" -> {
        return listen(first, service.puts(inbox::add).requests(this::answer));
      }
      case "discard" -> {
        return listen(first, service.puts(ReceivedTensor::close));
      }
      case "store" -> {
        return listen(first, service.store(store));
      }
      case "connect" -> client = TensorClient.connect(Address.parse(first), options);
      case "close" -> client.close();
      case "put" -> {
        return put(words.subList(1, words.size()));
      }
      case "put-late" -> putLate();
      case "is-late" -> {
        return !late.isDone();
      }
      case "let-go" -> {
        call(libc("sem_post"), gate.address());
        late.join();
      }
      case "put-slices" -> putSlices();
      case "put-paged" -> {
        DeviceRuntime pooled = options.runtime().with(pool());
        try (Tensor paged =
            pooled.materialize(Fixture.withAnEmptyBuffer(CUDA, MemoryClass.STANDARD))) {
          return client.put("k", paged).join().path();
        }
      }
      case "put-random" -> {
        return putRandom(Integer.parseInt(first));
      }
      case "put-all" -> putAll(Integer.parseInt(first), Integer.parseInt(words.get(2)));
      case "hand-over" -> handOver(Integer.parseInt(first));
      case "call" -> {
        return callAdd(Integer.parseInt(first));
      }
      case "fetch" -> {
        return hold(client.fetch(Fetch.of("k").withDeviceTag(CUDA)).join());
      }
      case "fetch-all" -> {
        return fetchAll();
      }
      case "delete" -> client.delete(first).join();
      case "take" -> {
        return hold(inbox.take());
      }
      case "read" -> {
        return read(current);
      }
      case "is-random" -> {
        byte[] found = Fixture.contents(current.deviceBuffer(0));
        return Arrays.equals(found, Fixture.random(found.length));
      }
      case "write" -> current.deviceBuffer(0).fill(1);
      case "trim" -> gpu.trim();
      case "put-kept" -> {
        return putKept();
      }
      case "drop" -> {
        while (!held.isEmpty()) {
          held.removeLast().close();
        }
      }
      case "leases" -> {
        return Counters.ofProcess().liveLeases();
      }
      case "connections" -> {
        return Counters.ofProcess().connections();
      }
      case "live" -> {
        return gpu.liveCount();
      }
      case "reserved" -> {
        return gpu.reservedBytes();
      }
      case "used" -> {
        MemorySegment sizes = arena.allocate(2L * Long.BYTES, Long.BYTES);
        makeCurrent();
        call(libcuda("cuMemGetInfo_v2"), sizes.address(), sizes.address() + Long.BYTES);
        call(libcuda("cuCtxPopCurrent_v2"));
        return (sizes.getAtIndex(JAVA_LONG, 1) - sizes.getAtIndex(JAVA_LONG, 0)) >> 20;
      }
      case "calls" -> {
        MemorySegment text = arena.allocate(4096);
        call(libcuda("standInCalls"), text.address(), text.byteSize());
        return CValues.readString(text).lines().collect(joining(", "));
      }
      default -> throw new IllegalArgumentException(words.getFirst());
    }
    return "ok";
  }

  private void open(String name) {
    gpu =
        Device.all(CUDA).stream()
            .filter(device -> device.name().endsWith(name))
            .findFirst()
            .orElseThrow()
            .open();
    options =
        TransportOptions.on(DeviceRuntime.on(Allocator.host("child", LIMIT)).with(gpu))
            .withHandshakeTimeout(Duration.ofMinutes(1));
  }

  private Address listen(String address, TensorService.Builder service) throws IOException {
    return TensorServer.listen(Address.parse(address), options, service.build()).address();
  }

  private DeviceContext pool() {
    return client.deviceContext(CUDA);
  }

  private String hold(ReceivedTensor received) {
    held.add(received);
    current = received.tensor();
    return received.path().toString();
  }

  /** Returns a tensor whose fill is enqueued. The stand-in runs it only when made to. */
  private static Tensor filled(DeviceContext context, long size, long value) {
    DeviceBuffer buffer = context.allocate(UINT8, size);
    buffer.fill(value);
    return Tensor.wrap(UINT8, Shape.of(size), buffer);
  }

  private void answer(TensorRequest request) {
    try (Tensor tensor = filled(request.deviceContext(), SIZE, 9)) {
      request.respond(tensor);
    }
  }

  /** Answers with the input's first byte plus one, on the GPU, and with the host's input. */
  private NamedTensors add(Call call) {
    long value = call.inputs().get("x").deviceBuffer(0).getLong(0);
    return NamedTensors.of(
        "y",
        filled(call.deviceContext(CUDA), SIZE, value + 1),
        "host",
        Tensor.copyOf(call.allocator(), new int[] {(int) value}, Shape.of(1)));
  }

  private String callAdd(int times) {
    String last = "";
    for (int i = 0; i < times; i++) {
      try (NamedTensors inputs = NamedTensors.of("x", filled(pool(), SIZE, i % 100));
          NamedTensors outputs = client.call("add", inputs).join()) {
        if (outputs.get("y").deviceBuffer(0).getLong(SIZE - 1) != i % 100 + 1) {
          return "wrong in call " + i;
        }
        last = outputs.path("y").orElseThrow() + " " + outputs.path("host").orElseThrow();
      }
    }
    return last;
  }

  /** Takes a value; and then, if they are not the usual ones, a policy, a sync mode and a class. */
  private String put(List<String> words) {
    MemoryClass memoryClass = MemoryClass.Named.valueOf(or(words.get(3), "STANDARD"));
    DeviceBuffer buffer = pool().allocate(UINT8, SIZE, memoryClass);
    buffer.fill(Long.parseLong(words.get(0)));
    TensorDescriptor descriptor =
        TensorDescriptor.builder(UINT8, Shape.of(SIZE))
            .placement(CUDA, SyncMode.valueOf(or(words.get(2), "PRODUCER_SYNCED")), memoryClass)
            .build();
    try (Tensor tensor = Tensor.wrap(descriptor, List.of(buffer))) {
      AccessPolicy policy = AccessPolicy.valueOf(or(words.get(1), "ALLOW_COPY"));
      Receipt receipt = client.put("k", tensor, policy).join();
      return receipt.path() + receipt.copyReason().map(why -> ": " + why).orElse("");
    }
  }

  private static String or(String word, String otherwise) {
    return word.isEmpty() ? otherwise : word;
  }

  /** Puts a tensor of sevens from a stream that does nothing until the command let-go. */
  private void putLate() throws Throwable {
    DeviceStream slow = gpu.newStream();
    gate = arena.allocate(64, 8);
    call(libc("sem_init"), gate.address(), 0, 0);
    makeCurrent();
    call(
        libcuda("cuLaunchHostFunc"),
        slow.unsafeHandle(),
        libc("sem_wait").address(),
        gate.address());
    try (DeviceBuffer allocated = pool().allocate(UINT8, SIZE);
        Tensor tensor = Tensor.wrap(UINT8, Shape.of(SIZE), allocated.shareOn(slow))) {
      tensor.deviceBuffer(0).fill(7);
      late = client.put("late", tensor);
    }
  }

  private void makeCurrent() throws Throwable {
    MemorySegment context = arena.allocate(JAVA_LONG);
    call(libcuda("cuDevicePrimaryCtxRetain"), context.address(), gpu.device().index());
    call(libcuda("cuCtxPushCurrent_v2"), context.get(JAVA_LONG, 0));
  }

  private void putSlices() {
    try (DeviceBuffer whole = pool().allocate(UINT8, 4 * 4096)) {
      for (long i = 0; i < 4; i++) {
        DeviceBuffer slice = whole.subBuffer(UINT8, i * 4096, 4096);
        slice.fill(i + 1);
        try (Tensor tensor = Tensor.wrap(UINT8, Shape.of(4096), slice)) {
          client.put("k", tensor, AccessPolicy.ZERO_COPY).join();
        }
      }
    }
  }

  /** Puts a tensor of eights that it keeps, or the one that it kept before. */
  private String putKept() {
    if (current == null) {
      current = filled(pool(), SIZE, 8);
    }
    return client.put("k", current).join().path().toString();
  }

  private String putRandom(int size) {
    try (Tensor tensor = Tensor.wrap(UINT8, Shape.of(size), pool().allocate(UINT8, size))) {
      tensor.deviceBuffer(0).copyFrom(MemorySegment.ofArray(Fixture.random(size)));
      return client.put("k", tensor).join().path().toString();
    }
  }

  private void putAll(int count, int size) {
    try (NamedTensors.Builder builder = NamedTensors.builder()) {
      for (int i = 0; i < count; i++) {
        builder.add("w" + i, filled(pool(), size, i % 100));
      }
      try (NamedTensors weights = builder.build()) {
        client.putAll(weights).join();
      }
    }
  }

  /** Returns the paths of what {@link #putAll} stored, once each tensor has its value. */
  private String fetchAll() {
    NamedTensors weights = client.fetchAll("w", CUDA).join();
    held.add(weights);
    Set<TransferPath> paths = new TreeSet<>();
    for (int i = 0; i < weights.size(); i++) {
      current = weights.get("w" + i);
      DeviceBuffer buffer = current.deviceBuffer(0);
      if (buffer.getLong(buffer.length() - 1) != i % 100) {
        return "w" + i + " is wrong";
      }
      paths.add(weights.path("w" + i).orElseThrow());
    }
    return weights.size() + " " + paths;
  }

  /** Writes and puts one buffer again and again, and a new one in between. */
  private void handOver(int times) {
    try (Tensor same = filled(pool(), 1 << 20, 0)) {
      for (int i = 0; i < times; i++) {
        same.deviceBuffer(0).set(0, i % 100);
        client.put("k", same, AccessPolicy.ZERO_COPY).join();
        put(List.of("1", "ZERO_COPY", "", ""));
      }
    }
  }

  /** Describes each buffer by its real device and class, and the distinct values in it. */
  private static String read(Tensor tensor) {
    StringJoiner buffers = new StringJoiner("; ");
    for (Buffer buffer : tensor.buffers()) {
      if (((DeviceBuffer) buffer).unsafeReadOnlyAddress() % 4096 != 0) {
        return "misaligned";
      }
      try (Bytes bytes = buffer.toBytes();
          View view = bytes.read()) {
        Set<Byte> values = new TreeSet<>();
        for (byte value : view.segment().toArray(JAVA_BYTE)) {
          values.add(value);
        }
        buffers.add(buffer.handle().memoryClass() + " " + values);
      }
    }
    return buffers.toString();
  }

  private static MemorySegment libcuda(String function) {
    return SymbolLookup.libraryLookup("libcuda.so.1", Arena.global()).find(function).orElseThrow();
  }

  private static MemorySegment libc(String function) {
    return Linker.nativeLinker().defaultLookup().find(function).orElseThrow();
  }

  /** Calls a function whose arguments, at most three, all go in integer registers. */
  private static void call(MemorySegment function, long... arguments) throws Throwable {
    long[] three = Arrays.copyOf(arguments, 3);
    Linker.nativeLinker()
        .downcallHandle(function, FunctionDescriptor.ofVoid(JAVA_LONG, JAVA_LONG, JAVA_LONG))
        .invoke(three[0], three[1], three[2]);
  }
}
