package io.hurray4j.transport.internal.netty;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.hurray4j.transport.Address;
import io.hurray4j.transport.internal.unix.UnixSockets;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.AbstractNioChannel;
import io.netty.channel.socket.nio.NioDomainSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.channel.unix.Errors;
import io.netty.channel.unix.UnixChannel;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Makes the channels of a client and a server, and puts their failures into words. */
public final class Channels {
  private static final System.Logger LOG = System.getLogger(Channels.class.getName());
  private static final WriteBufferWaterMark WATER_MARK = new WriteBufferWaterMark(1 << 20, 2 << 20);

  private Channels() {}

  static Channel newClient(Address address, boolean epoll) {
    if (address instanceof Address.Unix) {
      return epoll ? new EpollDomainSocketChannel() : new NioDomainSocketChannel();
    }
    return epoll ? new EpollSocketChannel() : new NioSocketChannel();
  }

  /** Returns Netty's form of an address. It resolves a host's name, and so may block. */
  static SocketAddress socketAddress(Address address, boolean epoll) throws IOException {
    SocketAddress resolved =
        switch (address) {
          case Address.Tcp(String host, int port) -> new InetSocketAddress(host, port);
          case Address.Tls(String host, int port) -> new InetSocketAddress(host, port);
          case Address.Unix(String path) when epoll ->
              new DomainSocketAddress(UnixSockets.kernelName(path));
          case Address.Unix(String path) when UnixSockets.isAbstract(path) ->
              throw new IOException("an abstract socket needs Linux and Netty's epoll library");
          case Address.Unix(String path) -> UnixDomainSocketAddress.of(path);
        };
    if (resolved instanceof InetSocketAddress inet && inet.isUnresolved()) {
      throw new IOException("the host is not known");
    }
    return resolved;
  }

  /**
   * Returns where a server may bind a port. Anyone who can reach a plain TCP port can read and
   * replace tensors.
   */
  public static SocketAddress listeningAddress(Address address, boolean insecure)
      throws IOException {
    InetSocketAddress local = (InetSocketAddress) socketAddress(address, false);
    if (address instanceof Address.Tcp && !insecure && !local.getAddress().isLoopbackAddress()) {
      throw new IOException(
          "it is not a loopback address, so it needs tls://, or the insecure option");
    }
    return local;
  }

  /** Fills the pipeline of a channel that is not registered yet, and returns its link. */
  static ChannelLink setUp(
      Channel channel,
      Address address,
      @Nullable SslContext tls,
      LinkFactory links,
      EventLoops loops) {
    channel.config().setWriteBufferWaterMark(WATER_MARK);
    if (tls != null && address instanceof Address.Tls(String host, int port)) {
      SslHandler handler =
          tls.isClient()
              ? tls.newHandler(channel.alloc(), host, port)
              : tls.newHandler(channel.alloc());
      handler.setHandshakeTimeoutMillis(0); // The session's own timeout covers it.
      channel.pipeline().addLast(handler);
    }
    ChannelLink link = links.addTo(channel.pipeline());
    link.polling().setOnByDefault(loops.isOwn());
    channel.pipeline().addLast(new Tail());
    return link;
  }

  /** Registers a channel, or ends its link if the loop has stopped. */
  static void register(Channel channel, ChannelLink link, EventLoop loop) {
    Throwable failure = loop.register(channel).cause();
    if (failure != null) {
      link.endWithoutLoop(new IOException("the event loop has stopped", failure));
    }
  }

  /**
   * Closes the socket of a channel whose event loop has stopped. Netty's own ways need that loop.
   */
  static void closeWithoutLoop(Channel channel) {
    try {
      if (channel instanceof UnixChannel unix) {
        unix.fd().close();
      } else if (channel.unsafe() instanceof AbstractNioChannel.NioUnsafe nio) {
        nio.ch().close();
      }
    } catch (IOException e) {
      LOG.log(System.Logger.Level.DEBUG, "a socket could not be closed", e);
    }
  }

  static IOException failure(String what, Throwable thrown) {
    if (thrown instanceof InterruptedException) {
      Thread.currentThread().interrupt();
    }
    Throwable cause = unwrap(thrown instanceof ExecutionException ? thrown.getCause() : thrown);
    String why =
        cause instanceof FileNotFoundException
            ? "no such socket"
            : requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName());
    return new IOException(what + ": " + why, cause);
  }

  /** Returns whether no handler lies between this one and the socket. */
  static boolean isFirst(ChannelHandlerContext ctx) {
    return ctx.equals(ctx.pipeline().firstContext());
  }

  /** Returns whether this is how a socket says that its peer left with bytes unread. */
  static boolean isReset(Throwable cause) {
    return cause instanceof Errors.NativeIoException || cause instanceof SocketException;
  }

  /** Returns what a TLS handler failed with, which Netty wraps. */
  private static Throwable unwrap(@Nullable Throwable thrown) {
    return requireNonNull(thrown) instanceof DecoderException && thrown.getCause() != null
        ? thrown.getCause()
        : thrown;
  }

  /** Keeps a lost peer out of Netty's log. */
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
