package io.hurray4j.transport.internal.netty;

import io.hurray4j.transport.Address;
import io.hurray4j.transport.TransportOptions;
import io.hurray4j.transport.internal.connection.CallerThread;
import io.hurray4j.transport.internal.connection.LoopFuture;
import io.hurray4j.transport.internal.connection.Workers;
import io.netty.channel.Channel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.handler.ssl.SslContext;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A client's connection, and with reconnecting its successors. A new one is made when a transfer
 * needs it, so nothing is retried in the background and nothing is sent twice. Thread-safe.
 */
public final class Connector {
  private final Address address;
  private final TransportOptions options;
  private final @Nullable SslContext tls;
  private final LinkFactory links;
  private final EventLoops loops;
  private final EventLoop loop;
  private final CompletableFuture<Void> stopped = new CompletableFuture<>();
  private final CompletableFuture<Void> closed;
  private volatile ChannelLink link;
  private boolean closing;

  /** Gives the TLS context for a {@code tls://} address. */
  public interface TlsSource {
    SslContext get() throws IOException;
  }

  /** Connects, and waits for the handshake. The exception names the address and the cause. */
  public static Connector connect(
      Address address, TransportOptions options, TlsSource tls, LinkFactory links)
      throws IOException {
    try (CallerThread visit = new CallerThread()) {
      return connect(address, options, tls, links, new EventLoops(options, "hurray4j-client", 1));
    }
  }

  private static Connector connect(
      Address address, TransportOptions options, TlsSource tls, LinkFactory links, EventLoops loops)
      throws IOException {
    loops.requireCanWait("connecting");
    Connector connector = null;
    try {
      SslContext context = address instanceof Address.Tls ? tls.get() : null;
      connector = new Connector(address, options, context, links, loops);
      connector.link.whenReady().get();
      return connector;
    } catch (IOException | ExecutionException | InterruptedException | RuntimeException e) {
      if (connector != null) {
        connector.abort();
      }
      EventLoops.awaitClosed(loops.release());
      throw Channels.failure("could not connect to " + address, e);
    }
  }

  private Connector(
      Address address,
      TransportOptions options,
      @Nullable SslContext tls,
      LinkFactory links,
      EventLoops loops) {
    this.address = address;
    this.options = options;
    this.tls = tls;
    this.links = links;
    this.loops = loops;
    this.loop = loops.next();
    this.closed = new LoopFuture<>(loop::inEventLoop);
    this.link = dial(Runnable::run, UnaryOperator.identity());
    if (!options.reconnecting()) {
      var unused = link.whenEnded().thenRun(() -> closed.complete(null));
    }
    loops.watch(cause -> stop(last -> last.abort(cause)));
  }

  /** Returns a link at once, on which transfers queue while {@code resolver} connects it. */
  @SuppressWarnings("FutureReturnValueIgnored") // The promise has a listener.
  private ChannelLink dial(Executor resolver, UnaryOperator<Throwable> describe) {
    Channel channel = Channels.newClient(address, loops.isEpoll());
    long timeout = TimeUnit.MILLISECONDS.convert(options.handshakeTimeout());
    channel.config().setConnectTimeoutMillis(Math.clamp(timeout, 1, Integer.MAX_VALUE));
    ChannelLink fresh = Channels.setUp(channel, address, tls, links, loops);
    Channels.register(channel, fresh, loop);
    ChannelPromise connected =
        channel
            .newPromise()
            .addListener(
                done -> {
                  if (!done.isSuccess()) {
                    fresh.close(describe.apply(done.cause()));
                  }
                });
    resolver.execute(
        () -> {
          try {
            SocketAddress remote = Channels.socketAddress(address, loops.isEpoll());
            loop.execute(() -> channel.connect(remote, connected)); // After the registration.
          } catch (IOException | RuntimeException e) {
            fresh.abort(describe.apply(e));
          }
        });
    return fresh;
  }

  /** Returns the event loop of all its links. */
  public EventLoop loop() {
    return loop;
  }

  /** Pauses or resumes the polling of the latest link's socket. */
  public void setPollingPaused(boolean paused) {
    link.polling().setSocketPollingPaused(paused);
  }

  /** Returns the latest link, which may have ended. */
  public ChannelLink latest() {
    return link;
  }

  /** Returns the link for a new transfer, reconnecting if that is wanted and the last has ended. */
  public ChannelLink current() throws IOException {
    ChannelLink last = link;
    return options.reconnecting() && last.session().hasEnded() ? reconnect() : last;
  }

  private synchronized ChannelLink reconnect() throws IOException {
    String what = "could not reconnect to " + address;
    try (CallerThread visit = new CallerThread()) {
      if (!closing && link.session().hasEnded()) {
        link = dial(Workers::run, cause -> Channels.failure(what, cause));
      }
      return link;
    } catch (ChannelException noSocket) {
      throw Channels.failure(what, noSocket);
    }
  }

  public CompletableFuture<Void> whenClosed() {
    return closed.copy();
  }

  public void close() {
    stop(ChannelLink::closeGracefully);
    EventLoops.awaitClosed(stopped);
  }

  public void abort() {
    stop(last -> last.abort(new IOException("the client was aborted")));
    EventLoops.awaitClosed(stopped);
  }

  private void stop(Consumer<ChannelLink> close) {
    synchronized (this) {
      closing = true;
    }
    ChannelLink last = link;
    try (CallerThread visit = new CallerThread()) {
      if (!last.whenEnded().isDone()) {
        close.accept(last);
      }
      var unused =
          last.whenEnded()
              .thenRun(() -> closed.complete(null))
              .thenCompose(ignored -> loops.release())
              .thenRun(() -> stopped.complete(null));
    }
  }
}
