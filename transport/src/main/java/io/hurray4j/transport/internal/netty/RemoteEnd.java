package io.hurray4j.transport.internal.netty;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.transport.Peer;
import io.hurray4j.transport.internal.unix.SideChannel;
import io.hurray4j.transport.internal.unix.SideChannelAcceptor;
import io.hurray4j.transport.internal.unix.SideChannelSource;
import io.hurray4j.transport.internal.unix.UnixSideChannel;
import io.hurray4j.transport.internal.unix.UnixSockets;
import io.hurray4j.transport.internal.unix.UnixUser;
import io.netty.channel.Channel;
import io.netty.channel.ChannelException;
import io.netty.channel.socket.nio.NioChannelOption;
import io.netty.channel.socket.nio.NioDomainSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.channel.unix.DomainSocketChannel;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.security.cert.X509Certificate;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import javax.net.ssl.SSLPeerUnverifiedException;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/** Who is at the far end of a channel, and the way to their side channel. */
final class RemoteEnd implements SideChannelSource {
  private static final AtomicLong CONNECTION_IDS = new AtomicLong();

  private final Channel channel;
  private final @Nullable SideChannelAcceptor acceptor;
  private @Nullable UnixUser user;
  private @Nullable SocketAddress address;
  private volatile Peer peer =
      new Peer(
          CONNECTION_IDS.incrementAndGet(),
          OptionalLong.empty(),
          OptionalLong.empty(),
          Optional.empty());

  RemoteEnd(Channel channel, @Nullable SideChannelAcceptor acceptor) {
    this.channel = channel;
    this.acceptor = acceptor;
  }

  /** Returns the user at the far end, or null unless it is a Unix socket on a system that says. */
  static @Nullable UnixUser userOf(Channel channel) throws IOException {
    if (!UnixUser.isKnowable()) {
      return null;
    }
    try {
      return switch (channel) {
        case DomainSocketChannel unix -> UnixSockets.peerUser(unix.fd().intValue());
        case NioDomainSocketChannel ignored -> {
          var credentials = NioChannelOption.of(ExtendedSocketOptions.SO_PEERCRED);
          yield UnixUser.named(channel.config().getOption(credentials).user().getName());
        }
        default -> null;
      };
    } catch (ChannelException | IllegalArgumentException e) {
      throw new IOException("the peer's user could not be found", e);
    }
  }

  /** Any thread. */
  Peer peer() {
    return peer;
  }

  /** Returns the peer's address, which a channel may no longer know once it has closed. */
  @Nullable SocketAddress address() {
    return address;
  }

  boolean isLocal() {
    return channel instanceof DomainSocketChannel || channel instanceof NioDomainSocketChannel;
  }

  /** Asks the kernel for the peer's user, once the channel is connected. */
  void identify() throws IOException {
    address = channel.remoteAddress();
    user = userOf(channel);
    if (user != null) {
      OptionalLong process =
          channel instanceof DomainSocketChannel unix
              ? UnixSockets.peerProcess(unix.fd().intValue())
              : OptionalLong.empty();
      peer = new Peer(peer.connectionId(), OptionalLong.of(user.id()), process, peer.certificate());
    }
  }

  /** Throws if a Unix socket belongs to a user other than our own, root, and those trusted. */
  void requireTrustedServer(Set<Long> trustedUserIds) throws IOException {
    if (user != null && !user.equals(UnixUser.ROOT) && !user.isSelfOrAmong(trustedUserIds)) {
      throw new IOException(
          "the socket belongs to user "
              + Text.quote(user.name())
              + ", who is not among the trusted users; nothing was sent");
    }
  }

  /** Takes the peer's certificate, if TLS has verified one. */
  void noteCertificate() {
    SslHandler tls = channel.pipeline().get(SslHandler.class);
    try {
      if (tls != null
          && tls.engine().getSession().getPeerCertificates()[0] instanceof X509Certificate leaf) {
        peer = new Peer(peer.connectionId(), peer.userId(), peer.processId(), Optional.of(leaf));
      }
    } catch (SSLPeerUnverifiedException anonymous) {
      // A client shows a certificate only if the server demands one.
    }
  }

  @Override
  public SideChannel openSideChannel(byte[] token) throws IOException {
    String path =
        address instanceof DomainSocketAddress unix
            ? unix.path().replace('\0', '@')
            : ((UnixDomainSocketAddress) requireNonNull(address)).getPath().toString();
    return UnixSideChannel.connect(path, requireNonNull(user), token);
  }

  @Override
  public @Nullable SideChannel claimSideChannel(byte[] token) throws IOException {
    return acceptor == null ? null : acceptor.claim(token);
  }
}
