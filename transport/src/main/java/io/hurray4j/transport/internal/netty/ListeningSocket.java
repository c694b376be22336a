package io.hurray4j.transport.internal.netty;

import io.hurray4j.transport.Address;
import io.hurray4j.transport.TransportOptions;
import io.hurray4j.transport.internal.unix.SideChannelAcceptor;
import io.hurray4j.transport.internal.unix.SocketFile;
import io.hurray4j.transport.internal.unix.UnixSideChannelAcceptor;
import io.hurray4j.transport.internal.unix.UnixSockets;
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
    SocketAddress local =
        address instanceof Address.Unix
            ? Channels.socketAddress(address, epoll)
            : Channels.listeningAddress(address, options.insecure());
    ServerChannel server =
        address instanceof Address.Unix unix
            ? openUnix(unix.path(), options, epoll)
            : epoll ? new EpollServerSocketChannel() : new NioServerSocketChannel();
    server.config().setAutoRead(false); // Until the side channels listen too.
    server.pipeline().addLast(acceptor);
    loops.next().register(server).get();
    channel = server;
    if (!server.isActive()) {
      server.bind(local).get();
      if (address instanceof Address.Unix(String path)) {
        file = SocketFile.adopt(path, !options.trustedUserIds().isEmpty());
      }
    }
    // Also where memory cannot be shared, so that a client which attaches is told why.
    if (address instanceof Address.Unix(String path)
        && options.sharedMemory()
        && UnixSideChannelAcceptor.IS_SUPPORTED) {
      sideChannels = UnixSideChannelAcceptor.takeOver(path, options.trustedUserIds());
    }
    server.config().setAutoRead(true);
    int port = server.localAddress() instanceof InetSocketAddress inet ? inet.getPort() : 0;
    return switch (address) {
      case Address.Unix unix -> unix;
      case Address.Tcp tcp -> new Address.Tcp(tcp.host(), port);
      case Address.Tls secure -> new Address.Tls(secure.host(), port);
    };
  }

  private ServerChannel openUnix(String path, TransportOptions options, boolean epoll)
      throws IOException {
    SocketFile.claim(path, UnixSockets.STREAM);
    if (!epoll) {
      return new NioServerDomainSocketChannel();
    }
    // A channel that Netty has bound deletes whatever is at its path when it closes.
    int socket = UnixSockets.listen(path, UnixSockets.STREAM);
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
    CompletableFuture<Void> closed = new CompletableFuture<>();
    if (server == null) {
      closeWith(() -> {}, closed);
      return closed;
    }
    try {
      server.eventLoop().execute(() -> closeWith(server::close, closed));
    } catch (RejectedExecutionException stopped) {
      closeWith(() -> Channels.closeWithoutLoop(server), closed);
    }
    return closed;
  }

  private void closeWith(Runnable close, CompletableFuture<Void> closed) {
    if (file != null) {
      file.remove();
    }
    if (file != null && channel instanceof NioServerDomainSocketChannel) {
      file.closeSparingOthers(close);
    } else {
      close.run();
    }
    closed.complete(null);
  }
}
