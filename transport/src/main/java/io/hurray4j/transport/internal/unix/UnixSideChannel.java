package io.hurray4j.transport.internal.unix;

import io.hurray4j.codec.internal.bytes.LittleEndian;
import io.hurray4j.runtime.internal.linux.Libc;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A side channel on a {@code SOCK_SEQPACKET} socket. */
public final class UnixSideChannel implements SideChannel {
  static final String SUFFIX = ".fd";

  // About 40 descriptors. The kernel limits those in flight by user, so a peer that does not read
  // must not be able to hold many.
  private static final int SEND_BUFFER_BYTES = 16 << 10;

  private final int socket;

  /** Takes over a socket on which the token has crossed. */
  UnixSideChannel(int socket) throws IOException {
    this.socket = socket;
    UnixSockets.setSendBuffer(socket, SEND_BUFFER_BYTES);
  }

  /** Opens the side channel of {@code server}, who listens at {@code path}, and sends the token. */
  public static SideChannel connect(String path, UnixUser server, byte[] token) throws IOException {
    int socket = UnixSockets.connect(path + SUFFIX, UnixSockets.SEQPACKET);
    try {
      if (!UnixSockets.peerUser(socket).equals(server)) {
        throw new IOException("it belongs to another user");
      }
      if (!UnixSockets.send(socket, token, -1)) {
        throw new IOException("it has no room for the token");
      }
      return new UnixSideChannel(socket);
    } catch (IOException e) {
      Libc.close(socket);
      throw e;
    }
  }

  @Override
  public boolean send(long segmentId, int descriptor) throws IOException {
    byte[] packet = new byte[Long.BYTES];
    LittleEndian.putLong(packet, 0, segmentId);
    return UnixSockets.send(socket, packet, descriptor);
  }

  @Override
  public @Nullable Arrival receive() throws IOException {
    byte[] packet = new byte[Long.BYTES];
    int[] descriptors = UnixSockets.receive(socket, packet, 1);
    if (descriptors == null) {
      return null;
    }

    return new Arrival(LittleEndian.getLong(packet, 0), descriptors[0]);
  }

  @Override
  public void close() {
    Libc.close(socket);
  }
}
