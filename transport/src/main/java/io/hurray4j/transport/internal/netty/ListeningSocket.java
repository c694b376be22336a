package io.hurray4j.transport.internal.netty;

import static java.util.Objects.requireNonNull;

import io.hurray4j.transport.Address;
import io.hurray4j.transport.TransportOptions;
import io.hurray4j.transport.internal.unix.DirectoryLock;
import io.hurray4j.transport.internal.unix.SideChannelAcceptor;
import io.hurray4j.transport.internal.unix.SocketFile;
import io.hurray4j.transport.internal.unix.UnixSideChannelAcceptor;
import io.hurray4j.transport.internal.unix.UnixSockets;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.socket.nio.NioServerDomainSocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A server's bound socket, with its file and its side channels if it is a Unix socket. */
final class ListeningSocket {
  private @Nullable ServerChannel channel;
  private @Nullable SocketFile file;
  private volatile @Nullable SideChannelAcceptor sideChannels;

  /**
   * Starts listening, and returns the address with its real port. If it throws, close the rest.
   *
   * @param acceptor reads each new connection's channel
   */
  Address bind(Address address, TransportOptions options, EventLoops loops, ChannelHandler acceptor)
      throws IOException, ExecutionException, InterruptedException {
    boolean epoll = loops.isEpoll();
    if (address instanceof Address.Unix(String path)) {
      SocketAddress local = Channels.socketAddress(address, epoll);
      if (epoll) {
        start(listenForEpoll(path, options), local, loops, acceptor);
      } else {
        try (DirectoryLock lock = DirectoryLock.toBind(path)) {
          SocketFile.claim(path, UnixSockets.STREAM);
          start(new NioServerDomainSocketChannel(), local, loops, acceptor);
          file = SocketFile.adopt(path, !options.trustedUserIds().isEmpty());
        }
      }
      // Also where memory cannot be shared, so that a client which attaches is told why.
      if (options.sharedMemory() && UnixSideChannelAcceptor.IS_SUPPORTED) {
        sideChannels = UnixSideChannelAcceptor.takeOver(path, options.trustedUserIds());
      }
    } else {
      SocketAddress local = Channels.listeningAddress(address, options.insecure());
      start(
          epoll ? new EpollServerSocketChannel() : new NioServerSocketChannel(),
          local,
          loops,
          acceptor);
    }
    ServerChannel server = requireNonNull(channel);
    server.config().setAutoRead(true);
    int port = server.localAddress() instanceof InetSocketAddress inet ? inet.getPort() : 0;
    return switch (address) {
      case Address.Unix unix -> unix;
      case Address.Tcp tcp -> new Address.Tcp(tcp.host(), port);
      case Address.Tls secure -> new Address.Tls(secure.host(), port);
    };
  }

  private void start(
      ServerChannel server, SocketAddress local, EventLoops loops, ChannelHandler acceptor)
      throws ExecutionException, InterruptedException {
    server.config().setAutoRead(false); // Until the side channels listen too.
    server.pipeline().addLast(acceptor);
    ChannelFuture registered = loops.next().register(server);
    channel = server; // So that it is closed if this thread is interrupted.
    registered.get();
    if (!server.isActive()) {
      server.bind(local).get();
    }
  }

  // A channel that Netty has bound deletes whatever is at its path when it closes.
  private ServerChannel listenForEpoll(String path, TransportOptions options) throws IOException {
    int socket;
    try (DirectoryLock lock = DirectoryLock.toBind(path)) {
      SocketFile.claim(path, UnixSockets.STREAM);
      socket = UnixSockets.listen(path, UnixSockets.STREAM);
    }
    ServerChannel server = new EpollServerDomainSocketChannel(socket, true);
    try {
      file = SocketFile.adopt(path, !options.trustedUserIds().isEmpty());
      return server;
    } catch (IOException e) {
      server.unsafe().closeForcibly();
      throw e;
    }
  }

  @Nullable SideChannelAcceptor sideChannels() {
    return sideChannels;
  }

  /** Stops listening and removes our files. The future completes when no more can be accepted. */
  @SuppressWarnings("FutureReturnValueIgnored") // On its own loop, a channel closes at once.
  CompletableFuture<Void> close() {
    if (sideChannels != null) {
      sideChannels.close();
    }
    ServerChannel server = channel;
    SocketFile deletedByNetty = server instanceof NioServerDomainSocketChannel ? file : null;
    if (file != null && deletedByNetty == null) {
      file.remove();
    }
    if (server == null) {
      return CompletableFuture.completedFuture(null);
    }
    CompletableFuture<Void> closed = new CompletableFuture<>();
    Consumer<Runnable> finish =
        close -> {
          if (deletedByNetty != null) {
            deletedByNetty.closeSparingOthers(close);
          } else {
            close.run();
          }
          closed.complete(null);
        };
    try {
      server.eventLoop().execute(() -> finish.accept(server::close));
    } catch (RejectedExecutionException stopped) {
      finish.accept(() -> Channels.closeWithoutLoop(server));
    }
    return closed;
  }
}
