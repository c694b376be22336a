package io.hurray4j.transport;

import static java.util.Objects.requireNonNull;

import io.hurray4j.runtime.Allocator;
import io.hurray4j.transport.internal.ChannelLink;
import io.hurray4j.transport.internal.FrameDecoder;
import io.hurray4j.transport.internal.Message;
import io.hurray4j.transport.internal.Outgoing;
import io.hurray4j.transport.internal.UnixSideChannels;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One end of a Hurray connection, for a Netty pipeline. A client writes {@link OutgoingTensor}s,
 * whose write promise completes when the peer has answered. A server reads {@link ReceivedTensor}s,
 * each validated before any storage was allocated or mapped for it.
 *
 * <pre>{@code
 * channel.pipeline().addLast(HurrayHandler.server(options, sideChannels), new MyTensorHandler());
 * }</pre>
 *
 * <p>A tensor is acknowledged once the pipeline has seen it, unless a handler called {@link
 * ReceivedTensor#refuse}. Netty passes a handler's exception onward and not back, so throwing does
 * not refuse it.
 *
 * <p>Each channel needs a handler of its own, on the channel's event loop. The accessors may be
 * called from any thread.
 */
public final class HurrayHandler extends ChannelDuplexHandler {
  private final TransportOptions options;
  private final boolean isClient;
  private final @Nullable UnixSideChannels listener;
  private final FrameDecoder decoder;
  private final CompletableFuture<Void> ready = new CompletableFuture<>();
  private volatile @Nullable ChannelLink link;

  private HurrayHandler(
      TransportOptions options, boolean isClient, @Nullable UnixSideChannels listener) {
    this.options = options;
    this.isClient = isClient;
    this.listener = options.sharedMemory() ? listener : null;
    this.decoder = new FrameDecoder(options.limits().maxMessageBytes());
  }

  /** Returns the connecting end. On a Unix socket it uses shared memory if the server offers it. */
  public static HurrayHandler client(TransportOptions options) {
    return new HurrayHandler(options, true, null);
  }

  /** Returns the accepting end, for tensors that come through the socket. */
  public static HurrayHandler server(TransportOptions options) {
    return new HurrayHandler(options, false, null);
  }

  /** Returns the accepting end of a Unix socket, for tensors in shared memory too. */
  public static HurrayHandler server(TransportOptions options, SideChannelListener sideChannels) {
    return new HurrayHandler(options, false, (UnixSideChannels) requireNonNull(sideChannels));
  }

  /** Returns a future that completes after the handshake. Tensors written sooner wait for it. */
  public CompletableFuture<Void> ready() {
    return ready.copy();
  }

  /**
   * Returns where a client allocates tensors so that they cross with no copy: this connection's
   * pool of shared memory, or ordinary memory if it has none. It closes with the connection, and
   * what was allocated stays valid.
   *
   * @throws IllegalStateException before {@link #ready()} has completed
   */
  public Allocator allocator() {
    ChannelLink current = link;
    if (current == null || !ready.isDone()) {
      throw new IllegalStateException("the handshake has not finished");
    }
    return current.session().allocator();
  }

  /** Returns the bytes written and read so far, on the socket and its side channel. */
  public long socketBytes() {
    ChannelLink current = link;
    return current == null
        ? 0
        : decoder.bytesRead() + current.bytesWritten() + current.session().sideChannelBytes();
  }

  /** Returns the buffers that this end has lent or borrowed, and that are not released yet. */
  public int liveLeases() {
    ChannelLink current = link;
    return current == null ? 0 : current.session().liveLeases();
  }

  @Override
  public void handlerAdded(ChannelHandlerContext ctx) {
    ctx.pipeline().addBefore(ctx.name(), null, decoder);
    link = new ChannelLink(ctx, ready, options, isClient, listener);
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
    if (msg instanceof Message message) {
      link().read(message);
    } else {
      ctx.fireChannelRead(msg);
    }
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext ctx) {
    link().flush();
    ctx.fireChannelReadComplete();
  }

  @Override
  public void write(ChannelHandlerContext ctx, Object msg, ChannelPromise promise) {
    if (msg instanceof Outgoing tensor) {
      link().session().put(tensor.notifying(promise));
    } else {
      var _ = ctx.write(msg, promise);
    }
  }

  @Override
  public void flush(ChannelHandlerContext ctx) {
    link().flush();
    ctx.flush();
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
    link().end(new IOException("the connection closed"));
    ctx.fireChannelInactive();
  }

  @Override
  public void handlerRemoved(ChannelHandlerContext ctx) {
    link().end(new IOException("the connection closed"));
    if (ctx.pipeline().context(decoder) != null) {
      ctx.pipeline().remove(decoder);
    }
  }

  private ChannelLink link() {
    return requireNonNull(link);
  }
}
