package io.hurray4j.transport;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.transport.internal.metrics.ConnectionMetrics;
import io.hurray4j.transport.internal.metrics.MetricsGroup;
import io.hurray4j.transport.internal.netty.ChannelLink;
import io.hurray4j.transport.internal.send.DefaultOutgoingTensor;
import io.hurray4j.transport.internal.session.Session;
import io.hurray4j.transport.internal.unix.SideChannelAcceptor;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One end of a Hurray connection, for a Netty pipeline.
 *
 * <ul>
 *   <li>A client writes {@link OutgoingTensor}s and {@link Fetch}es, and reads a {@link
 *       ReceivedTensor} for each fetch. A write's promise completes when the peer has answered, and
 *       cancelling it ends the transfer.
 *   <li>A server reads {@link ReceivedTensor}s, each validated before any storage was allocated or
 *       mapped for it, and {@link TensorRequest}s.
 * </ul>
 *
 * <pre>{@code
 * channel.pipeline().addLast(HurrayHandler.server(options, sideChannels), new MyTensorHandler());
 * }</pre>
 *
 * <p>A put is acknowledged once the pipeline has seen it, unless a handler called {@link
 * ReceivedTensor#refuse}. Netty passes a handler's exception onward and not back, so throwing does
 * not refuse it.
 *
 * <p>Each channel needs a handler of its own. Once it is in a pipeline, the methods that it adds to
 * Netty's may be called from any thread, and none of them blocks.
 */
public final class HurrayHandler extends ChannelDuplexHandler {
  private final TransportOptions options;
  private final boolean isClient;
  private final @Nullable SideChannelAcceptor listener;
  private final ConnectionMetrics meter;
  private final CompletableFuture<Void> ready = new CompletableFuture<>();
  private volatile @Nullable ChannelLink link;

  HurrayHandler(
      TransportOptions options,
      boolean isClient,
      @Nullable SideChannelListener listener,
      MetricsGroup group) {
    this.options = options;
    this.isClient = isClient;
    this.listener = options.sharedMemory() ? (SideChannelAcceptor) listener : null;
    this.meter = new ConnectionMetrics(group);
  }

  /** Returns the connecting end. On a Unix socket it uses shared memory if the server offers it. */
  public static HurrayHandler client(TransportOptions options) {
    return new HurrayHandler(options, true, null, MetricsGroup.PROCESS);
  }

  /** Returns the accepting end, for tensors that cross through the socket. */
  public static HurrayHandler server(TransportOptions options) {
    return new HurrayHandler(options, false, null, MetricsGroup.PROCESS);
  }

  /** Returns the accepting end of a Unix socket, for tensors in shared memory too. */
  public static HurrayHandler server(TransportOptions options, SideChannelListener sideChannels) {
    return new HurrayHandler(options, false, requireNonNull(sideChannels), MetricsGroup.PROCESS);
  }

  /** Returns a future that completes after the handshake. Transfers begun sooner wait for it. */
  public CompletableFuture<Void> whenReady() {
    return ready.copy();
  }

  /**
   * Returns where to allocate tensors so that they cross with no copy: this connection's pool of
   * shared memory, or ordinary memory if it has none. It closes with the connection, and what was
   * allocated stays valid.
   *
   * @throws IllegalStateException before {@link #whenReady()} has completed
   */
  public Allocator allocator() {
    return readySession().allocator();
  }

  /**
   * Returns where to allocate on a device so that tensors cross with no copy: this connection's
   * pool of CUDA memory, or where there can be none, the runtime's own context. Do not close it.
   *
   * @throws DeviceUnavailableException if the runtime has no context for {@code device}
   * @throws IllegalStateException before {@link #whenReady()} has completed
   */
  public DeviceContext deviceContext(DeviceTag device) {
    return readySession().deviceContext(device);
  }

  private Session readySession() {
    if (!ready.isDone()) {
      throw new IllegalStateException("the handshake has not finished");
    }
    return session();
  }

  /** Puts a tensor, as writing and flushing it does, but past the handlers after this one. */
  public Transfer<Receipt> put(OutgoingTensor tensor) {
    session().put((DefaultOutgoingTensor) tensor);
    link().wake();
    return tensor.transfer();
  }

  /** Fetches a tensor. It goes to the result and not to the pipeline; the caller closes it. */
  public Transfer<ReceivedTensor> fetch(Fetch fetch) {
    Transfer<ReceivedTensor> transfer = session().fetch(fetch);
    link().wake();
    return transfer;
  }

  /** Pings the peer, from either end, and returns the time until its answer. */
  public CompletableFuture<Duration> ping() {
    return session().ping();
  }

  /**
   * Returns whether the send queue has room. While it has none, a put or a fetch fails with {@link
   * SendQueueFullException}.
   */
  public boolean isWritable() {
    return session().sendQueue().hasRoom();
  }

  /** Returns a future that is done if the send queue has room, or else once it is half empty. */
  public CompletableFuture<Void> whenWritable() {
    return session().sendQueue().whenRoom();
  }

  /** Returns what this connection has done so far. */
  public Counters counters() {
    return meter.read();
  }

  @Override
  public void handlerAdded(ChannelHandlerContext ctx) {
    link = new ChannelLink(ctx, ready, options, isClient, listener, meter);
    if (ctx.channel().isActive()) {
      link().start();
    }
  }

  @Override
  public void channelActive(ChannelHandlerContext ctx) {
    link().start();
    ctx.fireChannelActive();
  }

  @Override
  public void channelRead(ChannelHandlerContext ctx, Object msg) {
    if (msg instanceof ByteBuf bytes) {
      link().read(bytes);
    } else {
      ctx.fireChannelRead(msg);
    }
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext ctx) {
    link().readComplete();
    ctx.fireChannelReadComplete();
  }

  @Override
  public void write(ChannelHandlerContext ctx, Object msg, ChannelPromise promise) {
    switch (msg) {
      case DefaultOutgoingTensor tensor -> {
        session().put(tensor);
        relay(tensor.transfer(), promise, receipt -> {});
      }
      case Fetch fetch -> relay(session().fetch(fetch), promise, link()::deliver);
      default -> {
        var _ = ctx.write(msg, promise);
      }
    }
  }

  // A void promise would report a refusal as an exception, which closes the whole connection.
  private static <T> void relay(Transfer<T> transfer, ChannelPromise promise, Consumer<T> result) {
    ChannelPromise outcome = promise.isVoid() ? promise.channel().newPromise() : promise;
    outcome.addListener(
        done -> {
          if (done.isCancelled()) {
            transfer.cancel(false);
          }
        });
    var _ =
        transfer.whenComplete(
            (value, failure) -> {
              if (failure != null) {
                outcome.tryFailure(failure);
              } else {
                result.accept(value);
                outcome.trySuccess();
              }
            });
  }

  @Override
  public void flush(ChannelHandlerContext ctx) {
    link().flushAll();
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext ctx) {
    link().writabilityChanged();
    ctx.fireChannelWritabilityChanged();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
    link().close(cause);
    ctx.fireExceptionCaught(cause);
  }

  @Override
  public void channelInactive(ChannelHandlerContext ctx) {
    link().disconnected();
    ctx.fireChannelInactive();
  }

  @Override
  public void handlerRemoved(ChannelHandlerContext ctx) {
    link().disconnected();
  }

  private Session session() {
    return link().session();
  }

  private ChannelLink link() {
    ChannelLink current = link;
    if (current == null) {
      throw new IllegalStateException("the handler is not in a pipeline");
    }
    return current;
  }
}
