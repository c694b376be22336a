package io.hurray4j.transport;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.transport.internal.connection.LoopFuture;
import io.hurray4j.transport.internal.metrics.ConnectionMetrics;
import io.hurray4j.transport.internal.metrics.MetricsGroup;
import io.hurray4j.transport.internal.netty.ChannelLink;
import io.hurray4j.transport.internal.service.Service;
import io.hurray4j.transport.internal.session.Session;
import io.hurray4j.transport.internal.unix.SideChannelAcceptor;
import io.hurray4j.transport.internal.verb.ClientStream;
import io.hurray4j.transport.internal.verb.DefaultOutgoingTensor;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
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
 * <p>A put is acknowledged once a handler has taken it and returned, whatever queued it before,
 * unless it was {@linkplain ReceivedTensor#refuse refused} or {@linkplain ReceivedTensor#defer
 * deferred}. It is refused if a handler throws, or if it reaches the pipeline's end. To see all
 * that, this wraps the later handlers in small ones of its own while a put or a request is on its
 * way through them.
 *
 * <p>Closing the channel first lets its transfers finish, within {@link
 * TransportOptions#closeTimeout()}; {@link #abort} does not.
 *
 * <p>Each channel needs a handler of its own. Once it is in a pipeline, the methods that it adds to
 * Netty's may be called from any thread, and none of them blocks.
 */
public final class HurrayHandler extends ChannelDuplexHandler implements ClientOperations {
  private final ChannelLink.Role role;
  private final ConnectionMetrics metrics;
  private final CompletableFuture<Void> ready = new LoopFuture<>(this::inEventLoop);
  private volatile @Nullable ChannelLink link;

  /** The end that serves {@code service}; or if that is null, the connecting end. */
  HurrayHandler(
      TransportOptions options,
      @Nullable Service service,
      @Nullable SideChannelListener sideChannels,
      MetricsGroup group) {
    this.role =
        new ChannelLink.Role(
            options, service, options.sharedMemory() ? (SideChannelAcceptor) sideChannels : null);
    this.metrics = new ConnectionMetrics(group);
  }

  /**
   * Returns the connecting end. On a Unix socket it first checks whose the socket is, as {@link
   * TensorClient#connect} does, and uses shared memory if the server offers it.
   */
  public static HurrayHandler client(TransportOptions options) {
    return new HurrayHandler(options, null, null, MetricsGroup.PROCESS);
  }

  /** Returns the accepting end, for tensors that cross through the socket. */
  public static HurrayHandler server(TransportOptions options) {
    return new HurrayHandler(options, Service.NONE, null, MetricsGroup.PROCESS);
  }

  /** Returns the accepting end of a Unix socket, for tensors in shared memory too. */
  public static HurrayHandler server(TransportOptions options, SideChannelListener sideChannels) {
    return new HurrayHandler(
        options, Service.NONE, requireNonNull(sideChannels), MetricsGroup.PROCESS);
  }

  /**
   * Returns an accepting end that serves {@code service}. Puts and requests for which that has no
   * consumer go to the pipeline.
   */
  public static HurrayHandler server(TransportOptions options, TensorService service) {
    return new HurrayHandler(options, service.service(), null, MetricsGroup.PROCESS);
  }

  /** Returns an accepting end of a Unix socket that serves {@code service}, with shared memory. */
  public static HurrayHandler server(
      TransportOptions options, SideChannelListener sideChannels, TensorService service) {
    return new HurrayHandler(
        options, service.service(), requireNonNull(sideChannels), MetricsGroup.PROCESS);
  }

  /** Returns a future that completes after the handshake. Transfers begun sooner wait for it. */
  public CompletableFuture<Void> whenReady() {
    return ready.copy();
  }

  /**
   * {@inheritDoc}
   *
   * @throws IllegalStateException before {@link #whenReady()} has completed
   */
  @Override
  public Allocator allocator() {
    return readySession().allocator();
  }

  /**
   * {@inheritDoc}
   *
   * @throws IllegalStateException before {@link #whenReady()} has completed
   */
  @Override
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
    return link().submit(((DefaultOutgoingTensor) tensor).take());
  }

  TransportOptions options() {
    return role.options();
  }

  <T> Transfer<T> submit(ClientStream<T> stream) {
    return link().submit(stream);
  }

  /** {@inheritDoc} A server can ping too. */
  @Override
  public CompletableFuture<Duration> ping() {
    return session().ping();
  }

  @Override
  public boolean isWritable() {
    return session().sendWindow().hasRoom();
  }

  @Override
  public CompletableFuture<Void> whenWritable() {
    return session().sendWindow().whenRoom();
  }

  @Override
  public Counters counters() {
    return metrics.read();
  }

  @Override
  public void abort() {
    link().abort(new IOException("the connection was aborted"));
  }

  /** Adds this to a pipeline whose channel need not be registered yet, and returns its link. */
  ChannelLink addTo(ChannelPipeline pipeline) {
    return linkOn(pipeline.addLast(this).context(this));
  }

  private ChannelLink linkOn(ChannelHandlerContext ctx) {
    ChannelLink current = link;
    if (current == null) {
      current = new ChannelLink(ctx, role, metrics, ready);
      link = current;
    }
    return current;
  }

  @Override
  public void handlerAdded(ChannelHandlerContext ctx) {
    linkOn(ctx).onAdded();
  }

  @Override
  public void channelRegistered(ChannelHandlerContext ctx) {
    link().onRegistered();
    ctx.fireChannelRegistered();
  }

  @Override
  public void channelUnregistered(ChannelHandlerContext ctx) {
    link().onUnregistered();
    ctx.fireChannelUnregistered();
  }

  @Override
  public void channelActive(ChannelHandlerContext ctx) {
    link().start();
    ctx.fireChannelActive();
  }

  @Override
  public void channelRead(ChannelHandlerContext ctx, Object msg) {
    if (msg instanceof ByteBuf bytes) {
      link().onBytes(bytes);
    } else {
      ctx.fireChannelRead(msg);
    }
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext ctx) {
    link().onReadComplete();
    ctx.fireChannelReadComplete();
  }

  @Override
  public void write(ChannelHandlerContext ctx, Object msg, ChannelPromise promise) {
    link().onWrite(msg, promise);
  }

  @Override
  public void flush(ChannelHandlerContext ctx) {
    link().onFlush();
  }

  @Override
  public void read(ChannelHandlerContext ctx) {
    link().onReadRequest();
  }

  @Override
  public void close(ChannelHandlerContext ctx, ChannelPromise promise) {
    link().onClose(promise);
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext ctx, Object event) {
    ctx.fireUserEventTriggered(event);
    if (event instanceof ChannelInputShutdownReadComplete) { // Only with ALLOW_HALF_CLOSURE.
      link().onInputShutdown();
    }
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext ctx) {
    link().onWritabilityChanged();
    ctx.fireChannelWritabilityChanged();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
    link().onException(cause);
  }

  @Override
  public void channelInactive(ChannelHandlerContext ctx) {
    link().onDisconnected();
    ctx.fireChannelInactive();
  }

  @Override
  public void handlerRemoved(ChannelHandlerContext ctx) {
    link().onDisconnected();
  }

  private boolean inEventLoop() {
    ChannelLink current = link;
    return current != null && current.inEventLoop();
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
