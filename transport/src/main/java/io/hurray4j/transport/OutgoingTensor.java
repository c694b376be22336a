package io.hurray4j.transport;

import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.WouldCopyException;
import io.hurray4j.transport.internal.Outgoing;
import java.util.concurrent.CompletableFuture;

/**
 * A tensor to write to a client's channel. It has its own share of the buffers, so the caller may
 * close or change the tensor at once; a change then copies. Writing it passes it to the pipeline.
 * Close it only if it is never written.
 */
public sealed interface OutgoingTensor extends AutoCloseable permits Outgoing {
  /** Returns {@code tensor} to be put under {@code key}, copied if it has to be. */
  static OutgoingTensor of(String key, Tensor tensor) {
    return of(key, tensor, AccessPolicy.ALLOW_COPY);
  }

  /**
   * Returns {@code tensor} to be put under {@code key}. Lazy buffers are loaded here, on the
   * calling thread. Under {@link AccessPolicy#ZERO_COPY}, a transfer that cannot use shared memory
   * fails with {@link WouldCopyException} and sends nothing.
   *
   * @throws IllegalStateException if a buffer is closed or has a write view open
   */
  static OutgoingTensor of(String key, Tensor tensor, AccessPolicy policy) {
    return new Outgoing(key, tensor, policy);
  }

  /** Returns a future that completes, on the event loop, when the peer accepts or refuses it. */
  CompletableFuture<Receipt> receipt();

  @Override
  void close();
}
