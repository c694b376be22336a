package io.hurray4j.transport;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.FormatException;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.internal.verb.DefaultTensorRequest;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * A client asks for a tensor. Whoever takes it from the pipeline answers it once, on any thread and
 * at any time; later answers are ignored. Closing it unanswered says that there is no such tensor,
 * and so does Netty's own release.
 */
public sealed interface TensorRequest extends AutoCloseable permits DefaultTensorRequest {
  /** Returns the name asked for: any text, and never to be used as a path. */
  String key();

  /** Returns the device that the client wants. A tensor from elsewhere is copied there. */
  DeviceTag deviceTag();

  /** Returns who is asking. */
  Peer peer();

  /** Returns a future that completes, on the event loop, if the client cancels or goes. */
  CompletableFuture<Void> whenCancelled();

  /** Returns a future of whether the client's end read the whole reply, and did not refuse it. */
  CompletableFuture<Boolean> whenDelivered();

  /**
   * Returns where to allocate a reply so that it reaches this client with no copy. It gives
   * ordinary memory once the client has gone.
   */
  Allocator allocator();

  /**
   * Returns where to allocate a reply on {@link #deviceTag()}, unless that is the CPU; see {@link
   * ClientOperations#deviceContext}.
   */
  DeviceContext deviceContext();

  /** Answers with {@code tensor}. The caller still closes it, and may at once. */
  default void respond(Tensor tensor) {
    respond(List.of(tensor));
  }

  /**
   * Answers with one tensor, or with a composite's head and then its members.
   *
   * @throws FormatException if they are not one whole composite
   */
  void respond(List<Tensor> parts);

  /** Answers with an error that gives {@code reason}. */
  void refuse(String reason);

  @Override
  void close();
}
