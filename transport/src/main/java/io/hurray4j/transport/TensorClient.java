package io.hurray4j.transport;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.interop.PeerPool;
import io.hurray4j.transport.internal.metrics.MetricsGroup;
import io.hurray4j.transport.internal.netty.Connector;
import io.hurray4j.transport.internal.verb.ClientStream;
import io.netty.util.concurrent.BlockingOperationException;
import io.netty.util.concurrent.EventExecutor;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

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
public final class TensorClient implements ClientOperations, AutoCloseable {
  private final MetricsGroup metrics = MetricsGroup.PROCESS.newGroup();
  private final TransportOptions options;
  private final Connector connector;
  private final Allocator allocator;

  private TensorClient(Address address, TransportOptions options) throws IOException {
    Connector made =
        Connector.connect(
            address,
            options,
            options.tls()::forClient,
            pipeline -> new HurrayHandler(options, null, null, metrics).addTo(pipeline));
    this.options = options;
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

  /** {@inheritDoc} With reconnecting, it follows the connection. */
  @Override
  public Allocator allocator() {
    return allocator;
  }

  @Override
  public DeviceContext deviceContext(DeviceTag device) {
    return connector.latest().session().deviceContext(device);
  }

  /**
   * Returns its event loop. What a callback sends is written only after the callback has returned,
   * so a callback that has more to do can leave the rest to a task here, and the peer need not
   * wait. A task must not block. Once the client has closed, tasks may be rejected.
   */
  public EventExecutor eventLoop() {
    return connector.loop();
  }

  /**
   * Pauses or resumes the {@linkplain TransportOptions#polling polling} of the socket, for a caller
   * that knows when other threads need the CPU more. It lasts until the client reconnects, and does
   * not affect the rings between two JVMs.
   */
  public void setPollingPaused(boolean paused) {
    connector.setPollingPaused(paused);
  }

  TransportOptions options() {
    return options;
  }

  <T> Transfer<T> submit(ClientStream<T> stream) {
    try {
      return connector.current().submit(stream);
    } catch (IOException noSocket) {
      stream.reject(noSocket);
      return stream.future();
    }
  }

  @Override
  public CompletableFuture<Duration> ping() {
    try {
      return connector.current().session().ping();
    } catch (IOException noSocket) {
      return CompletableFuture.failedFuture(noSocket);
    }
  }

  @Override
  public boolean isWritable() {
    return connector.latest().session().sendWindow().hasRoom();
  }

  @Override
  public CompletableFuture<Void> whenWritable() {
    return connector.latest().session().sendWindow().whenRoom();
  }

  @Override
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

  @Override
  public void abort() {
    connector.abort();
  }
}
