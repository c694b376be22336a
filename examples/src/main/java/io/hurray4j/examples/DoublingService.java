package io.hurray4j.examples;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.TensorRequest;
import io.hurray4j.transport.TensorServer;
import io.hurray4j.transport.TensorStore;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.FloatBuffer;
import java.util.List;

/** A service for python/doubling.py: a fetch gives twice the tensor last put under its key. */
public final class DoublingService {
  private DoublingService() {}

  /** Takes the socket's path, and serves until its input ends. */
  public static void main(String[] args) throws IOException {
    // With this policy, a transfer that would copy fails instead.
    TransportOptions options = TransportOptions.defaults().withPolicy(AccessPolicy.ZERO_COPY);
    try (TensorStore inputs = TensorStore.create(1L << 30);
        TensorServer server =
            TensorServer.listen(
                new Address.Unix(args[0]),
                options,
                inputs::accept,
                request -> answer(request, inputs))) {
      System.out.println("listening on " + server.address() + "; Ctrl-D stops");
      System.in.transferTo(OutputStream.nullOutputStream());
    }
  }

  // This runs on an event loop. Give longer work to an executor: any thread may answer a request.
  private static void answer(TensorRequest request, TensorStore inputs) {
    List<Tensor> parts = inputs.get(request.key());
    try (request) { // Closing it unanswered says that there is no such tensor.
      if (!parts.isEmpty()) {
        respondWithDouble(request, parts.getFirst());
      }
    } finally {
      parts.forEach(Tensor::close);
    }
  }

  private static void respondWithDouble(TensorRequest request, Tensor input) {
    TensorDescriptor given = input.descriptor();
    if (!given.elementType().equals(ElementType.FLOAT32)
        || !given.layout().equals(Layout.ROW_MAJOR)
        || given.byteOffset() != 0) {
      request.refuse("only plain row-major float32 is doubled");
      return;
    }
    // Memory from the request's allocator reaches this client with no copy.
    Bytes bytes = request.allocator().allocate(input.bytes(0).byteSize());
    try (Tensor output = Tensor.wrap(ElementType.FLOAT32, given.shape(), bytes)) {
      try (View from = input.bytes(0).read(AccessPolicy.ZERO_COPY);
          View to = bytes.write(AccessPolicy.ZERO_COPY)) {
        FloatBuffer values = from.byteBuffer().asFloatBuffer();
        FloatBuffer doubled = to.byteBuffer().asFloatBuffer();
        while (values.hasRemaining()) {
          doubled.put(2 * values.get());
        }
      }
      request.respond(output);
    }
  }
}
