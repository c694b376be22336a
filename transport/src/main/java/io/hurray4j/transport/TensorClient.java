package io.hurray4j.transport;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.interop.PeerPool;
import io.hurray4j.transport.internal.metrics.MetricsGroup;
import io.hurray4j.transport.internal.netty.Connector;
import io.hurray4j.transport.internal.verb.ClientStream;
import io.hurray4j.transport.internal.verb.FetchVerb;
import io.hurray4j.transport.internal.verb.OperationVerb;
import io.hurray4j.transport.internal.verb.PutVerb;
import io.netty.util.concurrent.BlockingOperationException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;

/**
 * A connection to a server. Usable from any thread; only connecting and closing block. Futures
 * complete on its event loop, so what is chained to them must not block; waiting there for another
 * throws {@link BlockingOperationException}.
 *
 * <pre>{@code
 * try (TensorClient client = TensorClient.connect(address, TransportOptions.defaults());
 *     Tensor tensor = Tensor.copyOf(client.allocator(), floats, Shape.of(3, 4))) {
 *   client.put("weights", tensor).orTimeout(5, TimeUnit.SECONDS).join();
 * }
 * }</pre>
 */
public final class TensorClient implements AutoCloseable {
  private final MetricsGroup metrics = MetricsGroup.PROCESS.newGroup();
  private final Connector connector;
  private final Allocator allocator;

  private TensorClient(Address address, TransportOptions options) throws IOException {
    Connector made =
        Connector.connect(
            address,
            options,
            options.tls()::forClient,
            pipeline -> new HurrayHandler(options, null, null, metrics).addTo(pipeline));
    this.connector = made;
    this.allocator =
        options.reconnecting()
            ? PeerPool.following(() -> made.latest().session().allocator())
            : made.latest().session().allocator();
  }

  /**
   * Connects, and blocks until the handshake is done or has timed out. The caller closes the
   * client. On a Unix socket, the server must be this user's, root's or a {@linkplain
   * TransportOptions#withTrustedUsers trusted user's}.
   *
   * @throws IOException naming the address and the cause
   */
  public static TensorClient connect(Address address, TransportOptions options) throws IOException {
    return new TensorClient(requireNonNull(address), requireNonNull(options));
  }

  /**
   * Returns where to allocate tensors; see {@link HurrayHandler#allocator()}. With reconnecting, it
   * follows the connection.
   */
  public Allocator allocator() {
    return allocator;
  }

  /** Returns where to allocate on a device; see {@link HurrayHandler#deviceContext}. */
  public DeviceContext deviceContext(DeviceTag device) {
    return connector.latest().session().deviceContext(device);
  }

  /** Sends {@code tensor}, copied if it has to be. The caller still closes it, and may at once. */
  public Transfer<Receipt> put(String key, Tensor tensor) {
    return put(key, tensor, AccessPolicy.ALLOW_COPY);
  }

  /** Sends {@code tensor} as {@link OutgoingTensor#of(String, Tensor, AccessPolicy)} describes. */
  public Transfer<Receipt> put(String key, Tensor tensor, AccessPolicy policy) {
    return put(key, List.of(tensor), policy);
  }

  /** Sends a composite as {@link OutgoingTensor#of(String, List, AccessPolicy)} describes. */
  public Transfer<Receipt> put(String key, List<Tensor> parts, AccessPolicy policy) {
    return submit(new PutVerb.Outbound(key, parts, requireNonNull(policy)));
  }

  /** Fetches a tensor into host memory, copied if it has to be. The caller closes the result. */
  public Transfer<ReceivedTensor> fetch(String key) {
    return fetch(Fetch.of(key));
  }

  /** Fetches a tensor as {@code fetch} says. The caller closes the result. */
  public Transfer<ReceivedTensor> fetch(Fetch fetch) {
    return submit(new FetchVerb.Outbound(fetch));
  }

  /**
   * Calls a method, in one round trip. The caller still closes {@code inputs}, and may at once; and
   * closes the outputs. Cancelling the transfer, or timing it out, tells the method.
   */
  public Transfer<NamedTensors> call(String method, NamedTensors inputs) {
    return submit(OperationVerb.call(method, inputs, null));
  }

  /**
   * Calls a method, and tells it how long the caller will wait. After {@code timeout} the transfer
   * fails with {@link TimeoutException}.
   */
  public Transfer<NamedTensors> call(String method, NamedTensors inputs, Duration timeout) {
    return submit(OperationVerb.call(method, inputs, requireNonNull(timeout)));
  }

  /**
   * Replaces all these keys of the server's store at one moment, or none. The caller still closes
   * {@code tensors}, and may at once.
   */
  public Transfer<Void> putAll(NamedTensors tensors) {
    return submit(OperationVerb.putAll(tensors));
  }

  /**
   * Puts {@code tensors} as {@link #putAll} does, and at the same moment deletes the other keys
   * that have {@code prefix}. The result is how many those were.
   */
  public Transfer<Long> replaceAll(String prefix, NamedTensors tensors) {
    return submit(OperationVerb.replaceAll(prefix, tensors));
  }

  /**
   * Fetches into host memory every tensor whose key has {@code prefix}, as the store held them at
   * one moment. The caller closes the result.
   */
  public Transfer<NamedTensors> fetchAll(String prefix) {
    return fetchAll(prefix, DeviceTag.CPU);
  }

  /** Fetches as {@link #fetchAll(String)} does, onto a device. */
  public Transfer<NamedTensors> fetchAll(String prefix, DeviceTag device) {
    return submit(OperationVerb.fetchAll(prefix, device));
  }

  /**
   * Fetches as {@link #fetchAll(String)} does, once the prefix has a {@linkplain
   * NamedTensors#version() version} above {@code version}. If none comes within {@code wait}, which
   * may be zero, it fails with {@link TimeoutException}.
   */
  public Transfer<NamedTensors> fetchNewer(String prefix, long version, Duration wait) {
    return fetchNewer(prefix, version, wait, DeviceTag.CPU);
  }

  /** Fetches as {@link #fetchNewer(String, long, Duration)} does, onto a device. */
  public Transfer<NamedTensors> fetchNewer(
      String prefix, long version, Duration wait, DeviceTag device) {
    return submit(OperationVerb.fetchNewer(prefix, version, requireNonNull(wait), device));
  }

  /** Lists the clients that hold replaced or deleted tensors, those that pin most first. */
  public Transfer<List<Holder>> holders() {
    return submit(OperationVerb.holders());
  }

  /** Lists the first page of the store's keys that have {@code prefix}. */
  public Transfer<KeyPage> list(String prefix) {
    return submit(OperationVerb.list(prefix, null));
  }

  /** Lists the page of those keys that follows the key {@code after}. */
  public Transfer<KeyPage> list(String prefix, String after) {
    return submit(OperationVerb.list(prefix, requireNonNull(after)));
  }

  /** Deletes a key of the store, and returns whether it was there. */
  public Transfer<Boolean> delete(String key) {
    return submit(OperationVerb.delete(key));
  }

  /** Completes once the store has {@code key}, or fails with {@link TimeoutException}. */
  public Transfer<Void> whenPresent(String key, Duration timeout) {
    return submit(OperationVerb.await(key, requireNonNull(timeout)));
  }

  private <T> Transfer<T> submit(ClientStream<T> stream) {
    try {
      return connector.current().submit(stream);
    } catch (IOException noSocket) {
      stream.reject(noSocket);
      return stream.future();
    }
  }

  /** Pings the server, and returns the time until its answer. */
  public CompletableFuture<Duration> ping() {
    try {
      return connector.current().session().ping();
    } catch (IOException noSocket) {
      return CompletableFuture.failedFuture(noSocket);
    }
  }

  /** Returns whether another transfer would be taken; see {@link HurrayHandler#isWritable()}. */
  public boolean isWritable() {
    return connector.latest().session().sendWindow().hasRoom();
  }

  /** Returns when to go on sending; see {@link HurrayHandler#whenWritable()}. */
  public CompletableFuture<Void> whenWritable() {
    return connector.latest().session().sendWindow().whenRoom();
  }

  /** Returns what this client has done so far. */
  public Counters counters() {
    return metrics.read();
  }

  /**
   * Returns a future that completes when either end has closed the connection; or with
   * reconnecting, when the client has been closed.
   */
  public CompletableFuture<Void> whenClosed() {
    return connector.whenClosed();
  }

  /**
   * Lets the transfers that have been begun finish within {@link TransportOptions#closeTimeout()},
   * and disconnects. It waits for that, unless it is called on an event loop. Each end keeps what
   * it holds.
   */
  @Override
  public void close() {
    connector.close();
  }

  /** Disconnects at once. Transfers that were not answered fail. */
  public void abort() {
    connector.abort();
  }
}
