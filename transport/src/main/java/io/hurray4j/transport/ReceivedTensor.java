package io.hurray4j.transport;

import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.internal.receive.DefaultReceivedTensor;
import java.util.List;
import java.util.Optional;

/**
 * A whole tensor from the peer. Its descriptor is valid; what its buffers hold is not checked.
 * Whoever takes it closes it, on any thread, which lets the sender reuse the memory. Netty's own
 * release closes it too, as {@code SimpleChannelInboundHandler} does; to keep it past that, take
 * {@code tensor().share()}. It stays valid after its connection has closed or its sender has died,
 * unless it came by {@link TransferPath#CUDA_IPC}.
 *
 * <p>A put is accepted when the consumer or the handler that took it returns, whether it was closed
 * or kept. To answer otherwise, or later, use {@link #refuse} and {@link #defer}.
 */
public sealed interface ReceivedTensor extends AutoCloseable permits DefaultReceivedTensor {
  /** Returns its name: any text, and never to be used as a path. */
  String key();

  /**
   * Returns the tensor, which closes with this; of a composite, the head. Writing to one in shared
   * memory copies it.
   */
  default Tensor tensor() {
    return parts().getFirst();
  }

  /** Returns {@link #tensor()} and then, if that is a composite's head, its members in order. */
  List<Tensor> parts();

  /** Returns how the bytes crossed. */
  TransferPath path();

  /** Returns why the bytes were copied on the way, or nothing if they were not. */
  Optional<String> copyReason();

  /** Returns who sent it. */
  Peer peer();

  /**
   * Holds a put's answer back until {@link #accept} or {@link #refuse} is called, from any thread.
   * Closing does not answer it then. One that is dropped unanswered is refused, and logged.
   *
   * @throws IllegalStateException unless called within the call that delivered a put
   */
  void defer();

  /** Acknowledges a put, unless it has been answered. It stays open, or closed, as it is. */
  void accept();

  /**
   * Closes this, and sends the peer an error with {@code reason} in place of the acknowledgement.
   *
   * @throws IllegalStateException unless this is a put that is being delivered, or that has been
   *     deferred and not answered
   */
  void refuse(String reason);

  @Override
  void close();
}
