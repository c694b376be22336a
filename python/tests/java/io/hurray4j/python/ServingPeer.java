package io.hurray4j.python;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.Counters;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TensorRequest;
import io.hurray4j.transport.TensorServer;
import io.hurray4j.transport.TensorStore;
import io.hurray4j.transport.TlsOptions;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/**
 * The JVM that Python's clients are tested against. It serves one store on a Unix socket, TCP and
 * TLS, and prints the three addresses. A key with a space in it asks for more than a store does.
 */
public final class ServingPeer {
  private static final int FILLED_BYTES = 1 << 16;

  private final Allocator dedicated = Allocator.shared("dedicated", 1 << 30);
  private final TensorStore store = TensorStore.create(1 << 30);

  /** Takes a folder that holds cert.pem and key.pem, and serves until its input ends. */
  public static void main(String[] args) throws IOException {
    Path folder = Path.of(args[0]);
    TransportOptions plain = TransportOptions.defaults();
    TlsOptions identity =
        TlsOptions.defaults().withIdentity(folder.resolve("cert.pem"), folder.resolve("key.pem"));
    ServingPeer peer = new ServingPeer();
    try (TensorServer unix = peer.listen("unix:" + folder.resolve("jvm"), plain);
        TensorServer tcp = peer.listen("tcp://127.0.0.1:0", plain);
        TensorServer tls = peer.listen("tls://127.0.0.1:0", plain.withTls(identity))) {
      System.out.println(unix.address() + " " + tcp.address() + " " + tls.address());
      System.in.transferTo(OutputStream.nullOutputStream());
    }
  }

  private TensorServer listen(String address, TransportOptions options) throws IOException {
    return TensorServer.listen(Address.parse(address), options, this::accept, this::answer);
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
    return name.equals("leases") ? counters.liveLeases() : counters.socketBytes();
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
