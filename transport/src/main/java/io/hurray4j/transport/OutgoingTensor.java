package io.hurray4j.transport;

import io.hurray4j.codec.FormatException;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.WouldCopyException;
import io.hurray4j.transport.internal.verb.DefaultOutgoingTensor;
import java.util.List;

/**
 * A tensor to write to a client's channel. Usable from any thread. It has its own share of the
 * buffers, so the caller may close the tensor at once. A write to host memory then copies; device
 * memory cannot be written until the receiver is done with it. Writing this passes it to the
 * pipeline. Close it only if it is never written. A {@code ChannelGroup} sends it on each of its
 * channels.
 */
public sealed interface OutgoingTensor extends AutoCloseable permits DefaultOutgoingTensor {
  /** Returns {@code tensor} to be put under {@code key}, copied if it has to be. */
  static OutgoingTensor of(String key, Tensor tensor) {
    return of(key, tensor, AccessPolicy.ALLOW_COPY);
  }

  /**
   * Returns {@code tensor} to be put under {@code key}. Under {@link AccessPolicy#ZERO_COPY}, a
   * transfer that would copy fails with {@link WouldCopyException} and sends nothing.
   *
   * @throws IllegalStateException if a buffer is closed or has a write view open
   */
  static OutgoingTensor of(String key, Tensor tensor, AccessPolicy policy) {
    return of(key, List.of(tensor), policy);
  }

  /**
   * Returns a composite to be put: its head and then its members, each nested head before its own.
   *
   * @throws FormatException if they are not one whole composite
   */
  static OutgoingTensor of(String key, List<Tensor> parts, AccessPolicy policy) {
    return new DefaultOutgoingTensor(key, parts, policy);
  }

  /**
   * Returns the transfer of its first write, which completes when the peer accepts or refuses the
   * tensor.
   */
  Transfer<Receipt> transfer();

  @Override
  void close();
}
