package io.hurray4j.transport;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.internal.Text;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.transport.internal.SocketFiles;
import io.hurray4j.transport.internal.Sockets;
import io.hurray4j.transport.internal.UnixSockets;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.file.Path;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Accepts connections and passes each tensor that is put to a consumer. It admits only this user on
 * a Unix socket, and listens only on loopback for TCP. Usable from any thread.
 */
public final class TensorServer implements AutoCloseable {
  private static final System.Logger LOG = System.getLogger(TensorServer.class.getName());

  private final EventLoopGroup loops =
      Sockets.newEventLoops("hurray4j-server", Runtime.getRuntime().availableProcessors());
  private final TransportOptions options;
  private final Consumer<ReceivedTensor> consumer;
  private volatile Address address;
  private volatile @Nullable SideChannelListener sideChannels;
  private volatile @Nullable Path socketFile;

  private TensorServer(
      Address address, TransportOptions options, Consumer<ReceivedTensor> consumer) {
    this.address = address;
    this.options = requireNonNull(options);
    this.consumer = requireNonNull(consumer);
  }

  /**
   * Starts listening. The caller closes the server.
   *
   * @param consumer owns each tensor. It runs on an event loop, so it must not block, and for
   *     different connections it may run at once. If it throws, the tensor is refused and closed.
   * @throws IOException naming the address and the cause
   */
  public static TensorServer listen(
      Address address, TransportOptions options, Consumer<ReceivedTensor> consumer)
      throws IOException {
    TensorServer server = new TensorServer(address, options, consumer);
    try {
      server.bind();
      return server;
    } catch (IOException | ExecutionException | InterruptedException | RuntimeException e) {
      server.close();
      throw Sockets.failure("could not listen on " + address, e);
    }
  }

  private void bind() throws IOException, ExecutionException, InterruptedException {
    SocketAddress local = Sockets.socketAddress(address);
    if (local instanceof InetSocketAddress inet
        && (inet.isUnresolved() || !inet.getAddress().isLoopbackAddress())) {
      throw new IOException("it is not a loopback address, and the connection is not encrypted");
    }
    if (address instanceof Address.Unix unix) {
      SocketFiles.claim(unix.path(), UnixSockets.STREAM);
      if (options.sharedMemory() && Allocator.isSharedMemoryAvailable()) {
        sideChannels = SideChannelListener.open(unix);
      }
    }
    ChannelFuture bound =
        new ServerBootstrap()
            .group(loops)
            .channelFactory(Sockets.serverChannels(address))
            .childOption(
                ChannelOption.RECVBUF_ALLOCATOR,
                new AdaptiveRecvByteBufAllocator(512, 4096, 1 << 19))
            .childHandler(Sockets.initializer(this::accept))
            .bind(local);
    bound.get();
    switch (address) {
      case Address.Unix unix -> socketFile = SocketFiles.restrict(unix.path());
      case Address.Tcp tcp ->
          address =
              new Address.Tcp(
                  tcp.host(), ((InetSocketAddress) bound.channel().localAddress()).getPort());
    }
  }

  private void accept(Channel channel) {
    if (!Sockets.isSameUser(channel)) {
      LOG.log(
          System.Logger.Level.WARNING, "refused a connection from another user on {0}", address);
      var _ = channel.close();
      return;
    }
    SideChannelListener listener = sideChannels;
    channel
        .pipeline()
        .addLast(
            listener == null
                ? HurrayHandler.server(options)
                : HurrayHandler.server(options, listener),
            new ChannelInboundHandlerAdapter() {
              @Override
              public void channelRead(ChannelHandlerContext ctx, Object msg) {
                deliver((ReceivedTensor) msg);
              }
            });
  }

  private void deliver(ReceivedTensor received) {
    try {
      consumer.accept(received);
    } catch (RuntimeException | Error e) {
      LOG.log(
          System.Logger.Level.WARNING, "the consumer failed on " + Text.quote(received.key()), e);
      received.refuse("the receiving application failed");
    }
  }

  /** Returns where it listens, with the real port. */
  public Address address() {
    return address;
  }

  /** Disconnects every client and removes the socket's files. Delivered tensors stay valid. */
  @Override
  public void close() {
    Sockets.shutDown(loops);
    SideChannelListener listener = sideChannels;
    if (listener != null) {
      listener.close();
    }
    SocketFiles.remove(socketFile);
    socketFile = null;
  }
}
