package io.hurray4j.transport;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.internal.netty.Channels;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.handler.ssl.SslContext;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;

/**
 * A connection to a server. Usable from any thread; only connecting and closing block. Futures
 * complete on its event loop, so what is chained to them must not block.
 *
 * <pre>{@code
 * try (TensorClient client = TensorClient.connect(address, TransportOptions.defaults());
 *     Tensor tensor =
 *         Tensor.wrap(ElementType.FLOAT32, Shape.of(3, 4), client.allocator().allocate(48))) {
 *   client.put("weights", tensor).orTimeout(5, TimeUnit.SECONDS).join();
 * }
 * }</pre>
 */
public final class TensorClient implements AutoCloseable {
  private final EventLoopGroup loop;
  private final HurrayHandler handler;
  private final CompletableFuture<Void> closed = new CompletableFuture<>();

  private TensorClient(EventLoopGroup loop, Channel channel, HurrayHandler handler) {
    this.loop = loop;
    this.handler = handler;
    channel.closeFuture().addListener(done -> closed.complete(null));
  }

  /**
   * Connects, on an event loop of its own, and blocks until the handshake is done or has timed out.
   * The caller closes the client.
   *
   * @throws IOException naming the address and the cause
   */
  public static TensorClient connect(Address address, TransportOptions options) throws IOException {
    HurrayHandler handler = HurrayHandler.client(options);
    EventLoopGroup loop = Channels.newEventLoops("hurray4j-client", 1);
    try {
      SslContext tls = address instanceof Address.Tls ? options.tls().forClient() : null;
      long timeout = TimeUnit.MILLISECONDS.convert(options.handshakeTimeout());
      ChannelFuture connected =
          new Bootstrap()
              .group(loop)
              .channelFactory(Channels.clientChannels(address))
              .option(
                  ChannelOption.CONNECT_TIMEOUT_MILLIS, Math.clamp(timeout, 1, Integer.MAX_VALUE))
              .handler(
                  Channels.initializer(
                      channel -> {
                        Channels.secure(channel, tls, address);
                        channel.pipeline().addLast(handler);
                      }))
              .connect(Channels.socketAddress(address));
      connected.get();
      handler.whenReady().get();
      return new TensorClient(loop, connected.channel(), handler);
    } catch (IOException | ExecutionException | InterruptedException | RuntimeException e) {
      Channels.shutDown(loop);
      throw Channels.failure("could not connect to " + address, e);
    }
  }

  /** Returns where to allocate tensors; see {@link HurrayHandler#allocator()}. */
  public Allocator allocator() {
    return handler.allocator();
  }

  /** Returns where to allocate on a device; see {@link HurrayHandler#deviceContext}. */
  public DeviceContext deviceContext(DeviceTag device) {
    return handler.deviceContext(device);
  }

  /** Sends {@code tensor}, copied if it has to be. The caller still closes it, and may at once. */
  public Transfer<Receipt> put(String key, Tensor tensor) {
    return handler.put(OutgoingTensor.of(key, tensor));
  }

  /** Sends {@code tensor} as {@link OutgoingTensor#of(String, Tensor, AccessPolicy)} describes. */
  public Transfer<Receipt> put(String key, Tensor tensor, AccessPolicy policy) {
    return handler.put(OutgoingTensor.of(key, tensor, policy));
  }

  /** Sends a composite as {@link OutgoingTensor#of(String, List, AccessPolicy)} describes. */
  public Transfer<Receipt> put(String key, List<Tensor> parts, AccessPolicy policy) {
    return handler.put(OutgoingTensor.of(key, parts, policy));
  }

  /** Fetches a tensor into host memory, copied if it has to be. The caller closes the result. */
  public Transfer<ReceivedTensor> fetch(String key) {
    return fetch(Fetch.of(key));
  }

  /** Fetches a tensor as {@code fetch} says. The caller closes the result. */
  public Transfer<ReceivedTensor> fetch(Fetch fetch) {
    return handler.fetch(fetch);
  }

  /** Pings the server, and returns the time until its answer. */
  public CompletableFuture<Duration> ping() {
    return handler.ping();
  }

  /** Returns whether another transfer would be taken; see {@link HurrayHandler#isWritable()}. */
  public boolean isWritable() {
    return handler.isWritable();
  }

  /** Returns when to go on sending; see {@link HurrayHandler#whenWritable()}. */
  public CompletableFuture<Void> whenWritable() {
    return handler.whenWritable();
  }

  /** Returns what this connection has done so far. */
  public Counters counters() {
    return handler.counters();
  }

  /** Returns a future that completes when either end has closed the connection. */
  public CompletableFuture<Void> whenClosed() {
    return closed.copy();
  }

  /** Disconnects. Transfers that were not answered fail; each end keeps what it holds. */
  @Override
  public void close() {
    Channels.shutDown(loop);
  }
}
