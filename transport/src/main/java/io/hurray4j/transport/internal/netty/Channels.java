package io.hurray4j.transport.internal.netty;

import io.hurray4j.transport.Address;
import io.hurray4j.transport.internal.connection.Workers;
import io.hurray4j.transport.internal.unix.UnixSockets;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioDomainSocketChannel;
import io.netty.channel.socket.nio.NioServerDomainSocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.Future;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The Netty parts that the client and the server stand on: epoll where it loads, or else NIO. */
public final class Channels {
  private static final System.Logger LOG = System.getLogger(Channels.class.getName());

  private static final WriteBufferWaterMark WATER_MARK = new WriteBufferWaterMark(1 << 20, 2 << 20);

  private Channels() {}

  public static EventLoopGroup newEventLoops(String name, int threads) {
    return new MultiThreadIoEventLoopGroup(
        threads,
        new DefaultThreadFactory(name),
        Epoll.isAvailable() ? EpollIoHandler.newFactory() : NioIoHandler.newFactory());
  }

  public static ChannelFactory<Channel> clientChannels(Address address) {
    boolean epoll = Epoll.isAvailable();
    return switch (address) {
      case Address.Unix _ -> epoll ? EpollDomainSocketChannel::new : NioDomainSocketChannel::new;
      case Address.Tcp _, Address.Tls _ -> epoll ? EpollSocketChannel::new : NioSocketChannel::new;
    };
  }

  public static ChannelFactory<ServerChannel> serverChannels(Address address) {
    boolean epoll = Epoll.isAvailable();
    return switch (address) {
      case Address.Unix _ ->
          epoll ? EpollServerDomainSocketChannel::new : NioServerDomainSocketChannel::new;
      case Address.Tcp _, Address.Tls _ ->
          epoll ? EpollServerSocketChannel::new : NioServerSocketChannel::new;
    };
  }

  public static SocketAddress socketAddress(Address address) {
    return switch (address) {
      case Address.Tcp(String host, int port) -> new InetSocketAddress(host, port);
      case Address.Tls(String host, int port) -> new InetSocketAddress(host, port);
      case Address.Unix(String path) when Epoll.isAvailable() ->
          new DomainSocketAddress(UnixSockets.kernelName(path));
      case Address.Unix(String path) when UnixSockets.isAbstract(path) ->
          throw new IllegalArgumentException(
              "an abstract socket needs Linux and Netty's epoll library");
      case Address.Unix(String path) -> UnixDomainSocketAddress.of(path);
    };
  }

  /**
   * Returns where a server may bind. Anyone who can reach a plain TCP port can read and replace
   * tensors.
   */
  public static SocketAddress listeningAddress(Address address, boolean insecure)
      throws IOException {
    SocketAddress local = socketAddress(address);
    if (local instanceof InetSocketAddress inet) {
      if (inet.isUnresolved()) {
        throw new IOException("the host is not known");
      }
      if (address instanceof Address.Tcp && !insecure && !inet.getAddress().isLoopbackAddress()) {
        throw new IOException(
            "it is not a loopback address, so it needs tls://, or the insecure option");
      }
    }
    return local;
  }

  /** Adds TLS to a new pipeline, if there is a context. */
  public static void secure(Channel channel, @Nullable SslContext tls, Address address) {
    if (tls != null && address instanceof Address.Tls(String host, int port)) {
      SslHandler handler =
          tls.isClient()
              ? tls.newHandler(channel.alloc(), host, port)
              : tls.newHandler(channel.alloc());
      handler.setHandshakeTimeoutMillis(0); // The session's own timeout covers it.
      channel.pipeline().addLast(handler);
    }
  }

  /** Returns the path of a Unix socket as an {@link Address} spells it, or null for any other. */
  static @Nullable String unixPath(@Nullable SocketAddress address) {
    return switch (address) {
      case DomainSocketAddress unix -> unix.path().replace('\0', '@');
      case UnixDomainSocketAddress unix -> unix.getPath().toString();
      case null, default -> null;
    };
  }

  /** Returns false if the kernel says that another user is at the far end of {@code channel}. */
  public static boolean isSameUser(Channel channel) {
    try {
      return !(channel instanceof EpollDomainSocketChannel unix)
          || UnixSockets.isSameUser(unix.fd().intValue());
    } catch (IOException gone) {
      return false;
    }
  }

  /** Returns an initializer that runs {@code setUp}, and keeps a lost peer out of Netty's log. */
  public static ChannelHandler initializer(Consumer<Channel> setUp) {
    return new ChannelInitializer<>() {
      @Override
      protected void initChannel(Channel channel) {
        channel.config().setWriteBufferWaterMark(WATER_MARK);
        setUp.accept(channel);
        channel.pipeline().addLast(new Tail());
      }
    };
  }

  /** Closes every channel of {@code loops} and stops them, waiting unless it is one of them. */
  public static void shutDown(EventLoopGroup loops) {
    Future<?> stopped = loops.shutdownGracefully(0, 5, TimeUnit.SECONDS);
    for (EventExecutor loop : loops) {
      if (loop.inEventLoop()) {
        return;
      }
    }
    stopped.awaitUninterruptibly();
    Workers.awaitPending();
  }

  public static IOException failure(String what, Exception thrown) {
    if (thrown instanceof InterruptedException) {
      Thread.currentThread().interrupt();
    }
    Throwable cause =
        thrown instanceof ExecutionException && thrown.getCause() != null
            ? thrown.getCause()
            : thrown;
    cause = unwrap(cause);
    String why =
        cause instanceof FileNotFoundException
            ? "no such socket"
            : Objects.requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName());
    return new IOException(what + ": " + why, cause);
  }

  /** Returns what a TLS handler failed with, which Netty wraps. */
  private static Throwable unwrap(Throwable thrown) {
    return thrown instanceof DecoderException && thrown.getCause() != null
        ? thrown.getCause()
        : thrown;
  }

  private static final class Tail extends ChannelInboundHandlerAdapter {
    @Override
    public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
      System.Logger.Level level =
          unwrap(cause) instanceof IOException
              ? System.Logger.Level.DEBUG
              : System.Logger.Level.ERROR;
      LOG.log(level, "a connection failed", cause);
    }
  }
}
