package io.hurray4j.benchmarks.soak;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.childjvm.ChildJvm;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.TensorRequest;
import io.hurray4j.transport.TensorServer;
import io.hurray4j.transport.TensorService;
import io.hurray4j.transport.TensorStore;
import io.hurray4j.transport.TransportOptions;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A process with 256 file descriptors and 128 MiB of heap, which serves a store of 64 MiB on a Unix
 * socket and on TCP. It prints its usage for each line that it reads, and ends with its input.
 */
final class SmallServer implements AutoCloseable {
  private static final long STORE_BYTES = 64 << 20;
  private static final List<Usage> WATCHED =
      List.of(
          Usage.CONNECTIONS, Usage.LEASES, Usage.TENSOR_BYTES, Usage.DESCRIPTORS, Usage.HEAP_BYTES);

  private final Path socket;
  private final Path log;
  private final Process process;
  private final Address tcp;

  SmallServer(Path folder, List<String> faults) throws IOException {
    socket = folder.resolve("store");
    log = folder.resolve("store.log");
    process =
        new ChildJvm()
            .under(List.of("prlimit", "--nofile=256"))
            .shortLived()
            .flags("-Xmx128m", "-XX:MarkSweepAlwaysCompactCount=1")
            .builder(SmallServer.class.getName(), socket, String.join(" ", faults))
            .redirectError(log.toFile())
            .start();
    tcp = Address.parse(readLine());
  }

  Address.Unix unix() {
    return new Address.Unix(socket.toString());
  }

  Address tcp() {
    return tcp;
  }

  /** Returns what it holds, once its connections have ended. */
  Map<String, Long> readUsage() throws IOException {
    process.outputWriter().append('\n').flush();
    Map<String, Long> usage = new LinkedHashMap<>();
    for (Usage kind : WATCHED) {
      usage.put(kind.label(), Long.parseLong(readLine()));
    }
    return usage;
  }

  /** Returns the lines of its log that tell of an exception, or of a leak. */
  List<String> troubles() throws IOException {
    return Files.readAllLines(log).stream()
        .filter(line -> line.matches(".*(Exception|Error|SEVERE|never closed|LEAK).*"))
        .distinct()
        .limit(10)
        .toList();
  }

  private String readLine() throws IOException {
    String line = process.inputReader().readLine();
    if (line == null) {
      throw new IOException("the server has ended: " + Files.readString(log));
    }
    return line;
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  /** Takes the socket's path, and the options that name faults to commit. */
  public static void main(String[] args) throws IOException, InterruptedException {
    Cargo cargo = new Cargo(System.err::println, ignored -> {});
    TensorStore store = TensorStore.create(STORE_BYTES);
    List<Bytes> leaked = new ArrayList<>();
    AtomicInteger requests = new AtomicInteger();
    TensorService service =
        TensorService.builder()
            .store(store)
            .requests(
                request -> {
                  if (requests.incrementAndGet() == 1000 && args[1].contains("byte")) {
                    corrupt(store, request);
                  }
                  store.answer(request);
                })
            .build();
    TransportOptions options = cargo.options();
    try (TensorServer unused = TensorServer.listen(new Address.Unix(args[0]), options, service);
        TensorServer tcp = TensorServer.listen(new Address.Tcp("127.0.0.1", 0), options, service)) {
      System.out.println(tcp.address());
      BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      while (orders.readLine() != null) {
        var unusedIdle = Soak.eventually(() -> Usage.CONNECTIONS.read(cargo) == 0);
        store.keys().forEach(store::remove); // What writers abandoned part way.
        var unusedEmpty = Soak.eventually(() -> Usage.TENSOR_BYTES.read(cargo) == 0);
        WATCHED.forEach(usage -> System.out.println(usage.read(cargo)));
        if (args[1].contains("leak") && leaked.isEmpty()) {
          leaked.add(options.runtime().hostAllocator().allocate(64));
        }
      }
    }
  }

  private static void corrupt(TensorStore store, TensorRequest request) {
    try (Tensor stored = store.get(request.key()).getFirst()) {
      byte[] bytes = stored.toByteArray();
      bytes[bytes.length - 1] ^= 1;
      try (Tensor wrong = Tensor.copyOf(Allocator.global(), bytes, Shape.of(bytes.length))) {
        store.put(request.key(), wrong);
      }
    }
  }
}
