package io.hurray4j.transport;

import static java.util.Objects.requireNonNull;

import io.hurray4j.runtime.Allocator;
import io.hurray4j.transport.internal.metrics.MetricsGroup;
import io.hurray4j.transport.internal.netty.Channels;
import io.hurray4j.transport.internal.unix.SocketFiles;
import io.hurray4j.transport.internal.unix.UnixSockets;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.handler.ssl.SslContext;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.file.Path;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Accepts connections, and passes puts and requests to the application. It admits only this user on
 * a Unix socket, and without TLS listens only on loopback. Usable from any thread; whoever starts
 * it closes it.
 */
public final class TensorServer implements AutoCloseable {
  private static final System.Logger LOG = System.getLogger(TensorServer.class.getName());

  private final EventLoopGroup loops =
      Channels.newEventLoops("hurray4j-server", Runtime.getRuntime().availableProcessors());
  private final MetricsGroup meters = MetricsGroup.PROCESS.newGroup();
  private final TransportOptions options;
  private final Consumer<ReceivedTensor> puts;
  private final Consumer<TensorRequest> requests;
  private volatile Address address;
  private volatile @Nullable SideChannelListener sideChannels;
  private volatile @Nullable Path socketFile;

  private TensorServer(
      Address address,
      TransportOptions options,
      Consumer<ReceivedTensor> puts,
      Consumer<TensorRequest> requests) {
    this.address = address;
    this.options = options;
    this.puts = puts;
    this.requests = requests;
  }

  /**
   * Starts a server that keeps what is put in {@code store}, and serves what is there. It turns
   * {@link TransportOptions#deviceCopies()} on, since what it keeps has to outlive the sender.
   */
  public static TensorServer listen(Address address, TransportOptions options, TensorStore store)
      throws IOException {
    return listen(address, options.withDeviceCopies(true), store::accept, store::answer);
  }

  /** Starts a server that takes puts, and has nothing to fetch. */
  public static TensorServer listen(
      Address address, TransportOptions options, Consumer<ReceivedTensor> puts) throws IOException {
    return listen(address, options, puts, TensorRequest::close);
  }

  /**
   * Starts listening. The two consumers own what they are given. They run on an event loop, so they
   * must not block, and for different connections they may run at once. If one throws, the put or
   * the request is refused.
   *
   * @throws IOException naming the address and the cause
   */
  public static TensorServer listen(
      Address address,
      TransportOptions options,
      Consumer<ReceivedTensor> puts,
      Consumer<TensorRequest> requests)
      throws IOException {
    TensorServer server =
        new TensorServer(
            address, requireNonNull(options), requireNonNull(puts), requireNonNull(requests));
    try {
      server.bind();
      return server;
    } catch (IOException | ExecutionException | InterruptedException | RuntimeException e) {
      server.close();
      throw Channels.failure("could not listen on " + address, e);
    }
  }

  private void bind() throws IOException, ExecutionException, InterruptedException {
    SocketAddress local = Channels.listeningAddress(address, options.insecure());
    SslContext tls = address instanceof Address.Tls ? options.tls().forServer() : null;
    if (address instanceof Address.Unix unix) {
      SocketFiles.claim(unix.path(), UnixSockets.STREAM);
      if (options.sharedMemory() && Allocator.isSharedMemoryAvailable()) {
        sideChannels = SideChannelListener.open(unix);
      }
    }
    ChannelFuture bound =
        new ServerBootstrap()
            .group(loops)
            .channelFactory(Channels.serverChannels(address))
            .childHandler(Channels.initializer(channel -> accept(channel, tls)))
            .bind(local);
    bound.get();
    int port =
        bound.channel().localAddress() instanceof InetSocketAddress inet ? inet.getPort() : 0;
    switch (address) {
      case Address.Unix unix -> socketFile = SocketFiles.restrict(unix.path());
      case Address.Tcp tcp -> address = new Address.Tcp(tcp.host(), port);
      case Address.Tls secure -> address = new Address.Tls(secure.host(), port);
    }
  }

  private void accept(Channel channel, @Nullable SslContext tls) {
    if (!Channels.isSameUser(channel)) {
      LOG.log(
          System.Logger.Level.WARNING, "refused a connection from another user on {0}", address);
      var _ = channel.close();
      return;
    }
    Channels.secure(channel, tls, address);
    channel
        .pipeline()
        .addLast(new HurrayHandler(options, false, sideChannels, meters), new Dispatcher());
  }

  private final class Dispatcher extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext ctx, Object msg) {
      try {
        if (msg instanceof ReceivedTensor tensor) {
          puts.accept(tensor);
        } else {
          requests.accept((TensorRequest) msg);
        }
      } catch (RuntimeException | Error e) {
        LOG.log(System.Logger.Level.WARNING, "the application failed on " + msg, e);
        if (msg instanceof ReceivedTensor tensor) {
          tensor.refuse("the receiving application failed");
        } else {
          ((TensorRequest) msg).refuse("the serving application failed");
        }
      }
    }
  }

  /** Returns where it listens, with the real port. */
  public Address address() {
    return address;
  }

  /** Returns the sums over every connection that it has had. */
  public Counters counters() {
    return meters.read();
  }

  /** Disconnects every client and removes the socket's files. Delivered tensors stay valid. */
  @Override
  public void close() {
    Channels.shutDown(loops);
    SideChannelListener listener = sideChannels;
    if (listener != null) {
      listener.close();
    }
    SocketFiles.remove(socketFile);
    socketFile = null;
  }
}
