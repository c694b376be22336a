package io.hurray4j.transport;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.internal.verb.ClientStream;
import io.hurray4j.transport.internal.verb.FetchVerb;
import io.hurray4j.transport.internal.verb.OperationVerb;
import io.hurray4j.transport.internal.verb.PutVerb;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * What a client can ask of a server, through a {@link TensorClient} or a {@link HurrayHandler}. A
 * handler sends these past the handlers that follow it. Usable from any thread; nothing blocks.
 */
public sealed interface ClientOperations permits TensorClient, HurrayHandler {
  /**
   * Returns where to allocate tensors so that they cross with no copy: the connection's pool of
   * shared memory, or ordinary memory if it has none. It closes with the connection, and what was
   * allocated stays valid.
   */
  Allocator allocator();

  /**
   * Returns where to allocate on a device so that tensors cross with no copy: the connection's pool
   * of CUDA memory, or where there can be none, the runtime's own context. Do not close it. Once
   * the connection has ended, it allocates from the runtime's context.
   *
   * @throws DeviceUnavailableException if the runtime has no context for {@code device}
   */
  DeviceContext deviceContext(DeviceTag device);

  /** Sends {@code tensor}, copied if it has to be. The caller still closes it, and may at once. */
  default Transfer<Receipt> put(String key, Tensor tensor) {
    return put(key, tensor, AccessPolicy.ALLOW_COPY);
  }

  /** Sends {@code tensor} as {@link OutgoingTensor#of(String, Tensor, AccessPolicy)} describes. */
  default Transfer<Receipt> put(String key, Tensor tensor, AccessPolicy policy) {
    return put(key, List.of(tensor), policy);
  }

  /** Sends a composite as {@link OutgoingTensor#of(String, List, AccessPolicy)} describes. */
  default Transfer<Receipt> put(String key, List<Tensor> parts, AccessPolicy policy) {
    return begin(new PutVerb.Outbound(key, parts, requireNonNull(policy)));
  }

  /** Fetches a tensor into host memory, copied if it has to be. The caller closes the result. */
  default Transfer<ReceivedTensor> fetch(String key) {
    return fetch(Fetch.of(key));
  }

  /** Fetches a tensor as {@code fetch} says. The caller closes the result. */
  default Transfer<ReceivedTensor> fetch(Fetch fetch) {
    return begin(new FetchVerb.Outbound(fetch));
  }

  /**
   * Calls a method, in one round trip. The caller still closes {@code inputs}, and may at once; and
   * closes the outputs. Cancelling the transfer, or timing it out, tells the method.
   */
  default Transfer<NamedTensors> call(String method, NamedTensors inputs) {
    return beginCall(method, inputs, null);
  }

  /**
   * Calls a method, and tells it how long the caller will wait. After {@code timeout} the transfer
   * fails with {@link TimeoutException}.
   */
  default Transfer<NamedTensors> call(String method, NamedTensors inputs, Duration timeout) {
    return beginCall(method, inputs, requireNonNull(timeout));
  }

  /**
   * Replaces all these keys of the server's store at one moment, or none. The caller still closes
   * {@code tensors}, and may at once.
   */
  default Transfer<Void> putAll(NamedTensors tensors) {
    return begin(OperationVerb.putAll(tensors));
  }

  /**
   * Puts {@code tensors} as {@link #putAll} does, and at the same moment deletes the other keys
   * that have {@code prefix}. The result is how many those were.
   */
  default Transfer<Long> replaceAll(String prefix, NamedTensors tensors) {
    return begin(OperationVerb.replaceAll(prefix, tensors));
  }

  /**
   * Fetches into host memory every tensor whose key has {@code prefix}, as the store held them at
   * one moment. The caller closes the result.
   */
  default Transfer<NamedTensors> fetchAll(String prefix) {
    return fetchAll(prefix, DeviceTag.CPU);
  }

  /** Fetches as {@link #fetchAll(String)} does, onto a device. */
  default Transfer<NamedTensors> fetchAll(String prefix, DeviceTag device) {
    return begin(OperationVerb.fetchAll(prefix, device));
  }

  /**
   * Fetches as {@link #fetchAll(String)} does, once the prefix has a {@linkplain
   * NamedTensors#version() version} above {@code version}. If none comes within {@code wait}, which
   * may be zero, it fails with {@link TimeoutException}.
   */
  default Transfer<NamedTensors> fetchNewer(String prefix, long version, Duration wait) {
    return fetchNewer(prefix, version, wait, DeviceTag.CPU);
  }

  /** Fetches as {@link #fetchNewer(String, long, Duration)} does, onto a device. */
  default Transfer<NamedTensors> fetchNewer(
      String prefix, long version, Duration wait, DeviceTag device) {
    return begin(OperationVerb.fetchNewer(prefix, version, requireNonNull(wait), device));
  }

  /** Lists the clients that hold replaced or deleted tensors, those that pin most first. */
  default Transfer<List<Holder>> holders() {
    return begin(OperationVerb.holders());
  }

  /** Lists the first page of the store's keys that have {@code prefix}. */
  default Transfer<KeyPage> list(String prefix) {
    return begin(OperationVerb.list(prefix, null));
  }

  /** Lists the page of those keys that follows the key {@code after}. */
  default Transfer<KeyPage> list(String prefix, String after) {
    return begin(OperationVerb.list(prefix, requireNonNull(after)));
  }

  /** Deletes a key of the store, and returns whether it was there. */
  default Transfer<Boolean> delete(String key) {
    return begin(OperationVerb.delete(key));
  }

  /** Completes once the store has {@code key}, or fails with {@link TimeoutException}. */
  default Transfer<Void> whenPresent(String key, Duration timeout) {
    return begin(OperationVerb.await(key, requireNonNull(timeout)));
  }

  /** Pings the peer, and returns the time until its answer. */
  CompletableFuture<Duration> ping();

  /**
   * Returns whether the send queue has room. While it is full, a transfer fails with {@link
   * SendQueueFullException}. It is also false while tensors that were sent are unanswered and the
   * process is running out of file descriptors for segments.
   */
  boolean isWritable();

  /** Returns a future that is done if the send queue has room, or else once it is half empty. */
  CompletableFuture<Void> whenWritable();

  /** Returns what this end has done so far. */
  Counters counters();

  /** Disconnects at once. Transfers that were not answered fail. */
  void abort();

  // An interface has no package-private methods, so these two name its implementations.

  private Transfer<NamedTensors> beginCall(
      String method, NamedTensors inputs, @Nullable Duration timeout) {
    TransportOptions options =
        this instanceof TensorClient client ? client.options() : ((HurrayHandler) this).options();
    return begin(OperationVerb.call(method, inputs, timeout, options.callObserver().orElse(null)));
  }

  private <T> Transfer<T> begin(ClientStream<T> stream) {
    return this instanceof TensorClient client
        ? client.submit(stream)
        : ((HurrayHandler) this).submit(stream);
  }
}
