package io.hurray4j.transport;

import static java.util.Objects.requireNonNull;

import io.hurray4j.transport.internal.metrics.MetricsGroup;
import io.hurray4j.transport.internal.netty.Listener;
import io.hurray4j.transport.internal.service.Service;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Accepts connections, and serves a {@link TensorService} on them. On a Unix socket it admits only
 * this user and {@linkplain TransportOptions#withTrustedUsers those trusted}, and without TLS it
 * listens only on loopback. Usable from any thread; whoever starts it closes it.
 */
public final class TensorServer implements AutoCloseable {
  private final MetricsGroup metrics = MetricsGroup.PROCESS.newGroup();
  private final Listener listener;

  private TensorServer(Address address, TransportOptions options, Service service)
      throws IOException {
    this.listener =
        Listener.listen(
            address,
            options,
            options.tls()::forServer,
            sideChannels ->
                pipeline ->
                    new HurrayHandler(options, service, sideChannels, metrics).addTo(pipeline));
  }

  /**
   * Starts listening. A put or a request for which the service has no consumer is refused.
   *
   * @throws IOException naming the address and the cause
   */
  public static TensorServer listen(
      Address address, TransportOptions options, TensorService service) throws IOException {
    return new TensorServer(
        requireNonNull(address), requireNonNull(options), service.service().standingAlone());
  }

  /** Starts a server that keeps what is put in {@code store}, and serves what is there. */
  public static TensorServer listen(Address address, TransportOptions options, TensorStore store)
      throws IOException {
    return listen(address, options, TensorService.builder().store(store).build());
  }

  /** Starts a server that takes puts, and has nothing to fetch. */
  public static TensorServer listen(
      Address address, TransportOptions options, Consumer<ReceivedTensor> puts) throws IOException {
    return listen(address, options, TensorService.builder().puts(puts).build());
  }

  /**
   * Starts a server for two consumers, which own what they are given. They run on an event loop, so
   * they must not block, and for different connections they may run at once. If one throws, the put
   * or the request is refused.
   */
  public static TensorServer listen(
      Address address,
      TransportOptions options,
      Consumer<ReceivedTensor> puts,
      Consumer<TensorRequest> requests)
      throws IOException {
    return listen(address, options, TensorService.builder().puts(puts).requests(requests).build());
  }

  /** Returns where it listens, with the real port. */
  public Address address() {
    return listener.address();
  }

  /** Returns the sums over every connection that it has had. */
  public Counters counters() {
    return metrics.read();
  }

  /**
   * Returns a future that completes once the server has closed. If an event loop dies, the server
   * closes itself, and the future fails with the cause.
   */
  public CompletableFuture<Void> whenClosed() {
    return listener.whenClosed();
  }

  /**
   * Stops listening and removes the socket's files, lets the transfers and calls that are under way
   * finish within {@link TransportOptions#closeTimeout()}, and disconnects every client. It waits
   * for all that, unless it is called on an event loop. Delivered tensors stay valid.
   */
  @Override
  public void close() {
    listener.close();
  }

  /** Closes as {@link #close} does, but at once: what is under way fails. */
  public void abort() {
    listener.abort();
  }
}
