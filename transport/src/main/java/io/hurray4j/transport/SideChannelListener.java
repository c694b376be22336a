package io.hurray4j.transport;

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
    return new UnixSideChannelAcceptor(server.path(), Set.of());
  }

  /** Starts listening beside {@code server}, for the trusted users of {@code options} too. */
  static SideChannelListener open(Address.Unix server, TransportOptions options)
      throws IOException {
    return new UnixSideChannelAcceptor(server.path(), options.trustedUserIds());
  }

  /** Stops listening and removes the socket's file. Connections that are attached go on. */
  @Override
  void close();
}
