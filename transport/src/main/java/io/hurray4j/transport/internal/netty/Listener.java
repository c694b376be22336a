package io.hurray4j.transport.internal.netty;

import io.hurray4j.codec.Rule;
import io.hurray4j.runtime.interop.DescriptorBudget;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.TransportOptions;
import io.hurray4j.transport.internal.connection.CallerThread;
import io.hurray4j.transport.internal.connection.LoopFuture;
import io.hurray4j.transport.internal.connection.ProcessBudget;
import io.hurray4j.transport.internal.metrics.FlightEvents;
import io.hurray4j.transport.internal.unix.SideChannelAcceptor;
import io.hurray4j.transport.internal.unix.UnixUser;
import io.hurray4j.transport.internal.wire.Refusal;
import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.handler.ssl.SslContext;
import java.io.IOException;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Accepts a server's connections, within the process's budgets, and closes them. Thread-safe. */
public final class Listener {
  private static final System.Logger LOG = System.getLogger(Listener.class.getName());
  private static final int DESCRIPTORS_PER_LOOP = 3;
  private static final long ACCEPT_PAUSE_MILLIS = 100;
  private static final long WARNING_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(10);

  private final TransportOptions options;
  private final EventLoops loops;
  private final int loopDescriptors;
  private final ListeningSocket socket = new ListeningSocket();
  private final Set<ChannelLink> open = ConcurrentHashMap.newKeySet();
  private final CompletableFuture<Void> closed;
  private volatile Address address;
  private @Nullable CompletableFuture<Void> notListening;

  private Listener(Address address, TransportOptions options) throws IOException {
    int threads =
        Math.clamp(
            DescriptorBudget.limit() / (8 * DESCRIPTORS_PER_LOOP),
            1,
            Runtime.getRuntime().availableProcessors());
    int descriptors = options.eventLoops().isPresent() ? 0 : threads * DESCRIPTORS_PER_LOOP;
    this.address = address;
    this.options = options;
    this.loops = new EventLoops(options, "hurray4j-server", threads);
    this.loopDescriptors = DescriptorBudget.CONNECTION.tryAcquire(descriptors) ? descriptors : 0;
    this.closed = new LoopFuture<>(loops::isCaller);
    FlightEvents.retain();
  }

  /**
   * Starts listening. The exception names the address and the cause.
   *
   * @param links gives the factory of a connection that has these side channels, or none
   */
  public static Listener listen(
      Address address,
      TransportOptions options,
      Connector.TlsSource tls,
      Function<@Nullable SideChannelAcceptor, LinkFactory> links)
      throws IOException {
    // The first line of a log needs the time zone's file, and may be about a lack of descriptors.
    var unused = ZoneId.systemDefault().getRules();
    try (CallerThread visit = new CallerThread()) {
      Listener listener = new Listener(address, options);
      listener.start(tls, links);
      return listener;
    }
  }

  private void start(
      Connector.TlsSource tls, Function<@Nullable SideChannelAcceptor, LinkFactory> links)
      throws IOException {
    try {
      loops.requireCanWait("listening");
      SslContext context = address instanceof Address.Tls ? tls.get() : null;
      address = socket.bind(address, options, loops, new Acceptor(context, links));
      loops.watch(this::fail);
    } catch (IOException | ExecutionException | InterruptedException | RuntimeException e) {
      abort();
      throw Channels.failure("could not listen on " + address, e);
    }
  }

  public Address address() {
    return address;
  }

  public CompletableFuture<Void> whenClosed() {
    return closed.copy();
  }

  public void close() {
    stop(ChannelLink::closeGracefully, null);
    EventLoops.awaitClosed(closed);
  }

  public void abort() {
    stop(link -> link.abort(new IOException("the server was aborted")), null);
    EventLoops.awaitClosed(closed);
  }

  private void fail(IOException cause) {
    IOException failure = Channels.failure("the server on " + address + " has stopped", cause);
    stop(link -> link.abort(failure), failure);
    LOG.log(System.Logger.Level.ERROR, failure.getMessage(), cause.getCause());
  }

  private synchronized void stop(Consumer<ChannelLink> close, @Nullable IOException failure) {
    try (CallerThread visit = new CallerThread()) {
      boolean isFirst = notListening == null;
      notListening = notListening != null ? notListening : socket.close();
      CompletableFuture<Void> ended = notListening.thenCompose(ignored -> closeAll(close));
      if (isFirst) {
        var unused = ended.thenCompose(ignored -> loops.release()).thenRun(() -> finish(failure));
      }
    }
  }

  private CompletableFuture<Void> closeAll(Consumer<ChannelLink> close) {
    List<ChannelLink> links = List.copyOf(open);
    links.forEach(close);
    return CompletableFuture.allOf(
        links.stream().map(ChannelLink::whenEnded).toArray(CompletableFuture<?>[]::new));
  }

  private void finish(@Nullable IOException failure) {
    DescriptorBudget.release(loopDescriptors);
    FlightEvents.release();
    if (failure == null) {
      closed.complete(null);
    } else {
      closed.completeExceptionally(failure);
    }
  }

  /** The handler of the listening channel, whose messages are new connections. */
  private final class Acceptor extends ChannelInboundHandlerAdapter {
    private final @Nullable SslContext tls;
    private final Function<@Nullable SideChannelAcceptor, LinkFactory> links;
    private final ConnectionRejector rejector = new ConnectionRejector();
    private long lastWarningNanos = System.nanoTime() - WARNING_PAUSE_NANOS;

    Acceptor(@Nullable SslContext tls, Function<@Nullable SideChannelAcceptor, LinkFactory> links) {
      this.tls = tls;
      this.links = links;
    }

    @Override
    public void channelRead(ChannelHandlerContext ctx, Object message) {
      Channel channel = (Channel) message;
      int descriptors = socket.sideChannels() == null ? 1 : 2;
      try {
        UnixUser user = RemoteEnd.userOf(channel);
        if (user != null && !user.isSelfOrAmong(options.trustedUserIds())) {
          warn("refused a connection from another user, with id " + user.id());
          channel.unsafe().closeForcibly();
        } else {
          reserve(descriptors);
          serve(channel, descriptors);
        }
      } catch (Refusal full) {
        warn("refused a connection: " + full.text());
        rejector.reject(channel, tls == null ? full : null, ctx.channel().eventLoop());
      } catch (IOException gone) {
        channel.unsafe().closeForcibly();
      }
    }

    private static void reserve(int descriptors) throws Refusal {
      if (!ProcessBudget.CONNECTIONS.tryTake(1)) {
        throw new Refusal(
            Rule.LIMIT_EXCEEDED,
            "the server's heap and direct memory allow "
                + ProcessBudget.CONNECTIONS.limit()
                + " connections");
      }
      if (!DescriptorBudget.CONNECTION.tryAcquire(descriptors)) {
        ProcessBudget.CONNECTIONS.add(-1);
        throw new Refusal(Rule.LIMIT_EXCEEDED, DescriptorBudget.describeShortage());
      }
    }

    private void serve(Channel channel, int descriptors) {
      // A client that sends and then shuts its output down still gets its answers.
      channel.config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
      ChannelLink link =
          Channels.setUp(channel, address, tls, links.apply(socket.sideChannels()), loops);
      open.add(link);
      var unused =
          link.whenEnded()
              .thenRun(
                  () -> {
                    open.remove(link);
                    ProcessBudget.CONNECTIONS.add(-1);
                    DescriptorBudget.release(descriptors);
                  });
      Channels.register(channel, link, loops.next());
    }

    // Accepting failed, as it does when the application has taken every descriptor.
    @Override
    public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
      ChannelConfig config = ctx.channel().config().setAutoRead(false);
      var unused =
          ctx.executor()
              .schedule(() -> config.setAutoRead(true), ACCEPT_PAUSE_MILLIS, TimeUnit.MILLISECONDS);
      warn("could not accept a connection: " + cause);
    }

    private void warn(String text) {
      if (System.nanoTime() - lastWarningNanos >= WARNING_PAUSE_NANOS) {
        lastWarningNanos = System.nanoTime();
        LOG.log(System.Logger.Level.WARNING, "the server on " + address + " " + text);
      }
    }
  }
}
