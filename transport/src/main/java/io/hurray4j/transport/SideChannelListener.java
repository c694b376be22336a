package io.hurray4j.transport;

import io.hurray4j.runtime.interop.PeerPool;
import io.hurray4j.transport.internal.unix.SideChannelAcceptor;
import io.hurray4j.transport.internal.unix.UnixSideChannelAcceptor;
import java.io.IOException;
import java.util.Set;

/**
 * Lets the clients of a Unix socket pass file descriptors, and so use shared memory. It listens
 * beside that socket, on the same path with {@code .fd} added, for this user and trusted ones. It
 * has no thread of its own, and is usable from any. One listener serves all of a server's handlers;
 * close it after the server.
 */
public sealed interface SideChannelListener extends AutoCloseable permits SideChannelAcceptor {
  /**
   * Starts listening beside {@code server}.
   *
   * @throws IOException if the path is taken, or this system has no shared memory
   */
  static SideChannelListener open(Address.Unix server) throws IOException {
    return open(server, Set.of());
  }

  /** Starts listening beside {@code server}, for the trusted users of {@code options} too. */
  static SideChannelListener open(Address.Unix server, TransportOptions options)
      throws IOException {
    return open(server, options.trustedUserIds());
  }

  private static SideChannelListener open(Address.Unix server, Set<Long> trustedUserIds)
      throws IOException {
    String missing = PeerPool.whyUnavailable();
    if (missing != null) {
      throw new IOException(missing);
    }
    return new UnixSideChannelAcceptor(server.path(), trustedUserIds);
  }

  /** Stops listening and removes the socket's file. Connections that are attached go on. */
  @Override
  void close();
}
