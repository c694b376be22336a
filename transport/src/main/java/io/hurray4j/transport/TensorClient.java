package io.hurray4j.transport;

import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.internal.Sockets;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.WriteBufferWaterMark;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/**
 * A connection to a server, with an event loop of its own. Usable from any thread. Futures complete
 * on that loop, so what is chained to them must not block.
 *
 * <pre>{@code
 * try (TensorClient client = TensorClient.connect(address, TransportOptions.defaults());
 *     Tensor tensor =
 *         Tensor.wrap(ElementType.FLOAT32, Shape.of(3, 4), client.allocator().allocate(48))) {
 *   client.put("weights", tensor).join();
 * }
 * }</pre>
 */
public final class TensorClient implements AutoCloseable {
  private static final WriteBufferWaterMark WATER_MARK = new WriteBufferWaterMark(1 << 20, 2 << 20);

  private final EventLoopGroup loop;
  private final Channel channel;
  private final HurrayHandler handler;

  private TensorClient(EventLoopGroup loop, Channel channel, HurrayHandler handler) {
    this.loop = loop;
    this.channel = channel;
    this.handler = handler;
  }

  /**
   * Connects, and blocks until the handshake is done or has timed out. The caller closes the
   * client.
   *
   * @throws IOException naming the address and the cause
   */
  public static TensorClient connect(Address address, TransportOptions options) throws IOException {
    HurrayHandler handler = HurrayHandler.client(options);
    EventLoopGroup loop = Sockets.newEventLoops("hurray4j-client", 1);
    try {
      ChannelFuture connected =
          new Bootstrap()
              .group(loop)
              .channelFactory(Sockets.clientChannels(address))
              .option(ChannelOption.WRITE_BUFFER_WATER_MARK, WATER_MARK)
              .option(
                  ChannelOption.CONNECT_TIMEOUT_MILLIS,
                  Math.clamp(options.handshakeTimeout().toMillis(), 1, Integer.MAX_VALUE))
              .handler(Sockets.initializer(channel -> channel.pipeline().addLast(handler)))
              .connect(Sockets.socketAddress(address));
      connected.get();
      handler.ready().get();
      return new TensorClient(loop, connected.channel(), handler);
    } catch (ExecutionException | InterruptedException | RuntimeException e) {
      Sockets.shutDown(loop);
      throw Sockets.failure("could not connect to " + address, e);
    }
  }

  /** Returns where to allocate tensors; see {@link HurrayHandler#allocator()}. */
  public Allocator allocator() {
    return handler.allocator();
  }

  /** Sends {@code tensor}, copied if it has to be. The caller still closes it, and may at once. */
  public CompletableFuture<Receipt> put(String key, Tensor tensor) {
    return put(key, tensor, AccessPolicy.ALLOW_COPY);
  }

  /** Sends {@code tensor} as {@link OutgoingTensor#of(String, Tensor, AccessPolicy)} describes. */
  public CompletableFuture<Receipt> put(String key, Tensor tensor, AccessPolicy policy) {
    OutgoingTensor outgoing = OutgoingTensor.of(key, tensor, policy);
    var _ = channel.writeAndFlush(outgoing);
    return outgoing.receipt();
  }

  /** Returns the bytes written and read so far, on the socket and its side channel. */
  public long socketBytes() {
    return handler.socketBytes();
  }

  /** Returns the buffers that the server has not released yet. */
  public int liveLeases() {
    return handler.liveLeases();
  }

  /** Disconnects. Puts that were not answered fail; the server keeps what it holds. */
  @Override
  public void close() {
    Sockets.shutDown(loop);
  }
}
