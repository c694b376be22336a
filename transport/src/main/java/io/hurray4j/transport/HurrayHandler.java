package io.hurray4j.transport;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.transport.internal.connection.LoopFuture;
import io.hurray4j.transport.internal.metrics.ConnectionMetrics;
import io.hurray4j.transport.internal.metrics.MetricsGroup;
import io.hurray4j.transport.internal.netty.ChannelLink;
import io.hurray4j.transport.internal.service.Service;
import io.hurray4j.transport.internal.session.Session;
import io.hurray4j.transport.internal.unix.SideChannelAcceptor;
import io.hurray4j.transport.internal.verb.DefaultOutgoingTensor;
import io.hurray4j.transport.internal.verb.FetchVerb;
import io.hurray4j.transport.internal.verb.OperationVerb;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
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
 * <p>A put is acknowledged once a handler has taken it and returned, unless it was {@linkplain
 * ReceivedTensor#refuse refused} or {@linkplain ReceivedTensor#defer deferred}. It is refused if a
 * handler throws, or if it reaches the pipeline's end. To see those two, this adds a small handler
 * of its own after each later one.
 *
 * <p>Closing the channel first lets its transfers finish, within {@link
 * TransportOptions#closeTimeout()}; {@link #abort} does not.
 *
 * <p>Each channel needs a handler of its own. Once it is in a pipeline, the methods that it adds to
 * Netty's may be called from any thread, and none of them blocks.
 */
public final class HurrayHandler extends ChannelDuplexHandler {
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
   * Once the connection has ended, it allocates from the runtime's context.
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
    return link().submit(((DefaultOutgoingTensor) tensor).take());
  }

  /** Fetches a tensor. It goes to the result and not to the pipeline; the caller closes it. */
  public Transfer<ReceivedTensor> fetch(Fetch fetch) {
    return link().submit(new FetchVerb.Outbound(fetch));
  }

  /** Calls a method, as {@link TensorClient#call(String, NamedTensors)} does. */
  public Transfer<NamedTensors> call(String method, NamedTensors inputs) {
    return link().submit(OperationVerb.call(method, inputs, null));
  }

  /** Calls a method, as {@link TensorClient#call(String, NamedTensors, Duration)} does. */
  public Transfer<NamedTensors> call(String method, NamedTensors inputs, Duration timeout) {
    return link().submit(OperationVerb.call(method, inputs, requireNonNull(timeout)));
  }

  /** Stores all of {@code tensors} or none, as {@link TensorClient#putAll} does. */
  public Transfer<Void> putAll(NamedTensors tensors) {
    return link().submit(OperationVerb.putAll(tensors));
  }

  /** Fetches one version of many keys, as {@link TensorClient#fetchAll(String)} does. */
  public Transfer<NamedTensors> fetchAll(String prefix) {
    return fetchAll(prefix, DeviceTag.CPU);
  }

  /** Fetches one version of many keys onto a device. */
  public Transfer<NamedTensors> fetchAll(String prefix, DeviceTag device) {
    return link().submit(OperationVerb.fetchAll(prefix, device));
  }

  /** Waits for a newer version of a prefix, as {@link TensorClient#fetchNewer} does. */
  public Transfer<NamedTensors> fetchNewer(String prefix, long version, Duration wait) {
    return fetchNewer(prefix, version, wait, DeviceTag.CPU);
  }

  /** Waits for a newer version of a prefix, and fetches it onto a device. */
  public Transfer<NamedTensors> fetchNewer(
      String prefix, long version, Duration wait, DeviceTag device) {
    return link().submit(OperationVerb.fetchNewer(prefix, version, requireNonNull(wait), device));
  }

  /** Replaces a whole prefix, as {@link TensorClient#replaceAll} does. */
  public Transfer<Long> replaceAll(String prefix, NamedTensors tensors) {
    return link().submit(OperationVerb.replaceAll(prefix, tensors));
  }

  /** Lists the clients that hold old versions, as {@link TensorClient#holders} does. */
  public Transfer<List<Holder>> holders() {
    return link().submit(OperationVerb.holders());
  }

  /** Lists the first page of the store's keys that have {@code prefix}. */
  public Transfer<KeyPage> list(String prefix) {
    return link().submit(OperationVerb.list(prefix, null));
  }

  /** Lists the page of those keys that follows the key {@code after}. */
  public Transfer<KeyPage> list(String prefix, String after) {
    return link().submit(OperationVerb.list(prefix, requireNonNull(after)));
  }

  /** Deletes a key of the store, and returns whether it was there. */
  public Transfer<Boolean> delete(String key) {
    return link().submit(OperationVerb.delete(key));
  }

  /** Completes once the store has {@code key}, or fails with {@link TimeoutException}. */
  public Transfer<Void> whenPresent(String key, Duration timeout) {
    return link().submit(OperationVerb.await(key, requireNonNull(timeout)));
  }

  /** Pings the peer, from either end, and returns the time until its answer. */
  public CompletableFuture<Duration> ping() {
    return session().ping();
  }

  /**
   * Returns whether the send queue has room. While it is full, a put or a fetch fails with {@link
   * SendQueueFullException}. It is also false while tensors that were sent are unanswered and the
   * process is running out of file descriptors for segments.
   */
  public boolean isWritable() {
    return session().sendWindow().hasRoom();
  }

  /** Returns a future that is done if the send queue has room, or else once it is half empty. */
  public CompletableFuture<Void> whenWritable() {
    return session().sendWindow().whenRoom();
  }

  /** Returns what this connection has done so far. */
  public Counters counters() {
    return metrics.read();
  }

  /** Closes the channel at once. Transfers that were not answered fail. */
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
