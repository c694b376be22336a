package io.hurray4j.python;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.Call;
import io.hurray4j.transport.CallEvent;
import io.hurray4j.transport.Counters;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TensorRequest;
import io.hurray4j.transport.TensorServer;
import io.hurray4j.transport.TensorService;
import io.hurray4j.transport.TensorStore;
import io.hurray4j.transport.TlsOptions;
import io.hurray4j.transport.Transfer;
import io.hurray4j.transport.TransferException;
import io.hurray4j.transport.TransportOptions;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufAllocatorMetricProvider;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * The JVM that Python's clients are tested against. It serves one store on a Unix socket, TCP and
 * TLS, and prints the three addresses. A key with a space in it asks for more than a store does.
 * The method {@code relay} calls the {@code method} of the server at {@code to}, both named in the
 * metadata, and {@code describe} does the same and says how that call ended.
 */
public final class ServingPeer {
  private static final int FILLED_BYTES = 1 << 16;

  private final Allocator dedicated = Allocator.shared("dedicated", 1 << 30);
  private final TensorStore store = TensorStore.create(1 << 30);
  private final TransportOptions options;

  private ServingPeer(Path folder) {
    Path certificate = folder.resolve("cert.pem");
    options =
        TransportOptions.defaults()
            .withTls(
                TlsOptions.defaults()
                    .withIdentity(certificate, folder.resolve("key.pem"))
                    .withTrustedServers(certificate));
  }

  /** Takes a folder that holds cert.pem and key.pem, and serves until its input ends. */
  public static void main(String[] args) throws IOException {
    Path folder = Path.of(args[0]);
    ServingPeer peer = new ServingPeer(folder);
    try (TensorServer unix = peer.listen("unix:" + folder.resolve("jvm"));
        TensorServer tcp = peer.listen("tcp://127.0.0.1:0");
        TensorServer tls = peer.listen("tls://127.0.0.1:0")) {
      System.out.println(unix.address() + " " + tcp.address() + " " + tls.address());
      System.in.transferTo(OutputStream.nullOutputStream());
    }
  }

  private TensorServer listen(String address) throws IOException {
    TensorService service =
        TensorService.builder()
            .store(store)
            .puts(this::accept)
            .requests(this::answer)
            .method("echo", Call::inputs)
            .method("increment", ServingPeer::increment)
            .asyncMethod("fail", call -> call.fail("no good"))
            .method("relay", this::relay)
            .method("paths", ServingPeer::paths)
            .method("describe", ServingPeer::describe)
            .build();
    return TensorServer.listen(Address.parse(address), optionsFor(address), service);
  }

  private TransportOptions optionsFor(String address) {
    return address.startsWith("tls:") ? options : TransportOptions.defaults();
  }

  private static NamedTensors increment(Call call) {
    int[] y = Arrays.stream(call.inputs().get("x").toIntArray()).map(x -> x + 1).toArray();
    return NamedTensors.of("y", Tensor.copyOf(call.allocator(), y, Shape.of(y.length)));
  }

  private NamedTensors relay(Call call) throws IOException {
    String address = call.inputs().metadata().get("to");
    try (TensorClient client = TensorClient.connect(Address.parse(address), optionsFor(address));
        NamedTensors inputs = copy(call.inputs(), client.allocator())) {
      Transfer<NamedTensors> relayed = client.call(inputs.metadata().get("method"), inputs);
      var unused = call.whenCancelled().thenRun(() -> relayed.cancel(false));
      return relayed.join();
    }
  }

  private static NamedTensors describe(Call call) throws IOException {
    Map<String, String> asked = call.inputs().metadata();
    CompletableFuture<CallEvent> ended = new CompletableFuture<>();
    TransportOptions observed =
        TransportOptions.defaults().withCallObserver((method, metadata) -> ended::complete);
    try (TensorClient client = TensorClient.connect(Address.parse(asked.get("to")), observed)) {
      var unused = client.call(asked.get("method"), NamedTensors.builder().build());
      CallEvent event = ended.join();
      NamedTensors.Builder told =
          NamedTensors.builder().metadata("outcome", event.outcome().name());
      if (event.failure().orElse(null) instanceof TransferException failure) {
        told.metadata("type", failure.exceptionType().orElseThrow());
      } else {
        told.metadata("method millis", "" + event.timing().orElseThrow().methodTime().toMillis());
      }
      return told.build();
    }
  }

  /** Says how the input x goes in a first call, in a later one, and in one that may not copy. */
  private static NamedTensors paths(Call call) throws IOException {
    TransportOptions usual = TransportOptions.defaults();
    return NamedTensors.builder()
        .metadata("first", pathOfCall(1, call.inputs(), usual))
        .metadata("later", pathOfCall(3, call.inputs(), usual))
        .metadata("strict", pathOfCall(3, call.inputs(), usual.withPolicy(AccessPolicy.ZERO_COPY)))
        .build();
  }

  private static String pathOfCall(int number, NamedTensors asked, TransportOptions options)
      throws IOException {
    Address address = Address.parse(asked.metadata().get("to"));
    try (TensorClient client = TensorClient.connect(address, options);
        NamedTensors inputs = copy(asked, client.allocator())) {
      String path = "";
      for (int i = 0; i < number; i++) {
        Transfer<NamedTensors> transfer = client.call(asked.metadata().get("method"), inputs);
        transfer.join().close();
        path = transfer.receipts().get("x").path().name();
      }
      return path;
    }
  }

  private static NamedTensors copy(NamedTensors tensors, Allocator pool) {
    NamedTensors.Builder copies = NamedTensors.builder();
    tensors.metadata().forEach(copies::metadata);
    for (String name : tensors.names()) {
      Tensor tensor = tensors.get(name);
      Bytes bytes = pool.allocate(tensor.bytes(0).byteSize());
      try (View from = tensor.bytes(0).read();
          View to = bytes.write()) {
        to.segment().copyFrom(from.segment());
      }
      TensorDescriptor given = tensor.descriptor();
      copies.add(name, Tensor.wrap(given.elementType(), given.shape(), bytes));
    }
    return copies.build();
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
    Allocator pool = request.allocator();
    try (Tensor tensor =
        switch (words[0]) {
          case "counter" -> Tensor.copyOf(pool, new long[] {counter(words[1])}, Shape.of());
          case "values" -> values(pool, words[1]);
          case "dedicated" -> filled(dedicated, words[1]);
          case "pooled" -> filled(pool, words[1]);
          default -> Tensor.allocate(pool, ElementType.Named.INT4, Shape.of(8));
        }) {
      request.respond(tensor);
    }
  }

  private static long counter(String name) {
    Counters counters = Counters.ofProcess();
    return switch (name) {
      case "leases" -> counters.liveLeases();
      case "memory" -> heapAndDirectMemory();
      default -> counters.socketBytes();
    };
  }

  private static long heapAndDirectMemory() {
    System.gc();
    long heap = Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    return ByteBufAllocator.DEFAULT instanceof ByteBufAllocatorMetricProvider provider
        ? heap + provider.metric().usedDirectMemory()
        : heap;
  }

  /** Returns the values of a stored tensor as Java reads them, widened. */
  private Tensor values(Allocator pool, String key) {
    List<Tensor> parts = store.get(key);
    try (Tensor stored = parts.getFirst()) {
      Shape shape = stored.descriptor().shape();
      ElementType type = stored.descriptor().elementType();
      if (type.equals(ElementType.BOOL)) {
        return Tensor.copyOf(pool, stored.toBooleanArray(), shape);
      }
      return type.toString().contains("float")
          ? Tensor.copyOf(pool, stored.toDoubleArray(), shape)
          : Tensor.copyOf(pool, stored.toLongArray(), shape);
    }
  }

  private static Tensor filled(Allocator allocator, String value) {
    byte[] bytes = new byte[FILLED_BYTES];
    Arrays.fill(bytes, Byte.parseByte(value));
    return Tensor.copyOf(allocator, bytes, Shape.of(FILLED_BYTES));
  }
}
