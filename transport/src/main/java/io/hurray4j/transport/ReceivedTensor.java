package io.hurray4j.transport;

import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.internal.Delivery;

/**
 * A whole tensor from the peer. Its descriptor is valid; what its buffers hold is not checked.
 * Whoever takes it from the pipeline closes it, on any thread, which lets the sender reuse the
 * memory. Netty's own release closes it too, as {@code SimpleChannelInboundHandler} does; to keep
 * it past that, take {@code tensor().share()}. It stays valid after its connection has closed, or
 * its sender has died.
 */
public sealed interface ReceivedTensor extends AutoCloseable permits Delivery {
  /** Returns the name that the sender gave it: any text, and never to be used as a path. */
  String key();

  /** Returns the tensor, which closes with this. Writing to one in shared memory copies it. */
  Tensor tensor();

  /** Returns how the bytes crossed. */
  TransferPath path();

  /**
   * Closes this, and sends the peer an error with {@code reason} in place of the acknowledgement.
   *
   * @throws IllegalStateException unless called within the call that delivered the tensor
   */
  void refuse(String reason);

  @Override
  void close();
}
