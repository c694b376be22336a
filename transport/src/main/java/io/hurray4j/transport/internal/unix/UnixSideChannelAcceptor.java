package io.hurray4j.transport.internal.unix;

import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.interop.DescriptorBudget;
import java.io.IOException;
import java.security.MessageDigest;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The server's end of every side channel. A client connects and sends its token before it sends the
 * attach, so accepting can wait until an attach is read, and needs no thread.
 */
public final class UnixSideChannelAcceptor implements SideChannelAcceptor {
  /** Whether this system has side channels at all. */
  public static final boolean IS_SUPPORTED = Libc.IS_SUPPORTED;

  private static final int MAX_UNCLAIMED = Math.clamp(DescriptorBudget.limit() / 2, 1, 1024);

  /** A connection that no attach has named yet. Its token is null until that has been read. */
  private static final class Unclaimed {
    final int socket;
    byte @Nullable [] token;

    Unclaimed(int socket) {
      this.socket = socket;
    }
  }

  private final Deque<Unclaimed> unclaimed = new ArrayDeque<>();
  private final int listener;
  private final SocketFile file;
  private final Set<Long> trustedUserIds;
  private boolean closed;

  /** Listens beside {@code serverPath}, for this user and those with the given ids. */
  public UnixSideChannelAcceptor(String serverPath, Set<Long> trustedUserIds) throws IOException {
    this(serverPath + UnixSideChannel.SUFFIX, trustedUserIds, false);
  }

  private UnixSideChannelAcceptor(String path, Set<Long> trustedUserIds, boolean takesOver)
      throws IOException {
    this.trustedUserIds = trustedUserIds;
    try (DirectoryLock lock = DirectoryLock.toBind(path)) {
      if (takesOver) {
        SocketFile.removeIfListening(path, UnixSockets.SEQPACKET);
      }
      SocketFile.claim(path, UnixSockets.SEQPACKET);
      listener = UnixSockets.listen(path, UnixSockets.SEQPACKET);
      try {
        file = SocketFile.adopt(path, !trustedUserIds.isEmpty());
      } catch (IOException e) {
        Libc.close(listener);
        throw e;
      }
    }
  }

  /**
   * Listens for a server that has just bound {@code serverPath}. A side channel that still listens
   * beside it is replaced: its own server's socket has been removed, so no client can use it.
   */
  public static UnixSideChannelAcceptor takeOver(String serverPath, Set<Long> trustedUserIds)
      throws IOException {
    return new UnixSideChannelAcceptor(serverPath + UnixSideChannel.SUFFIX, trustedUserIds, true);
  }

  @Override
  public synchronized @Nullable SideChannel claim(byte[] token) throws IOException {
    if (closed) {
      return null;
    }
    acceptWaiting();
    for (Iterator<Unclaimed> all = unclaimed.iterator(); all.hasNext(); ) {
      Unclaimed candidate = all.next();
      if (!readToken(candidate)) {
        all.remove();
        Libc.close(candidate.socket);
      } else if (MessageDigest.isEqual(candidate.token, token)) {
        SideChannel claimed = new UnixSideChannel(candidate.socket);
        all.remove();
        return claimed;
      }
    }
    return null;
  }

  @Override
  public synchronized void makeRoom() throws IOException {
    if (!closed) {
      acceptWaiting();
    }
  }

  private void acceptWaiting() throws IOException {
    for (int i = 0; i <= UnixSockets.BACKLOG; i++) {
      int socket = UnixSockets.accept(listener);
      if (socket < 0) {
        return;
      }
      if (!isAdmitted(socket)) {
        Libc.close(socket);
        continue;
      }
      if (unclaimed.size() == MAX_UNCLAIMED) {
        Libc.close(unclaimed.remove().socket);
      }
      unclaimed.add(new Unclaimed(socket));
    }
  }

  private boolean isAdmitted(int socket) {
    try {
      return UnixSockets.peerUser(socket).isSelfOrAmong(trustedUserIds);
    } catch (IOException gone) {
      return false;
    }
  }

  /** Reads the token if it has come. Returns false for a connection that can never be claimed. */
  private static boolean readToken(Unclaimed candidate) {
    try {
      byte[] packet = new byte[SideChannel.TOKEN_BYTES];
      if (candidate.token != null) {
        // Nothing may follow before the attach is answered, so this finds only a client that left.
        return UnixSockets.receive(candidate.socket, packet, 0) == null;
      }
      if (UnixSockets.receive(candidate.socket, packet, 0) != null) {
        candidate.token = packet;
      }
      return true;
    } catch (IOException brokenOrGone) {
      return false;
    }
  }

  @Override
  public void close() {
    synchronized (this) {
      if (closed) {
        return;
      }
      closed = true;
      unclaimed.forEach(candidate -> Libc.close(candidate.socket));
    }
    file.remove(); // It may wait, and event loops take our monitor.
    Libc.close(listener);
  }
}
