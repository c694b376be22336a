package io.hurray4j.transport.internal.unix;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.runtime.internal.linux.CValues;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.internal.linux.Libc.Call;
import io.hurray4j.runtime.internal.linux.SystemCallException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Non-blocking Unix sockets that pass file descriptors. The JDK's cannot; and Netty's lose data
 * when descriptors are mixed with bytes, and receive them without close-on-exec.
 */
public final class UnixSockets {
  /** What fits in a socket address once the side channel's suffix is added. */
  public static final int MAX_PATH_BYTES = 104;

  public static final int STREAM = 1;
  public static final int SEQPACKET = 5;

  private static final int AF_UNIX = 1;
  private static final int NONBLOCK_CLOEXEC = 0x800 | 0x8_0000;
  private static final int SOL_SOCKET = 1;
  private static final int SO_SNDBUF = 7;
  private static final int SO_PEERCRED = 17;
  private static final int SCM_RIGHTS = 1;
  private static final int MSG_CTRUNC = 0x08;
  private static final int MSG_TRUNC = 0x20;
  private static final int MSG_NOSIGNAL = 0x4000;
  private static final int MSG_CMSG_CLOEXEC = 0x4000_0000;
  static final int BACKLOG = 4096;

  // struct msghdr, and struct cmsghdr with its data.
  private static final int MSG_IOV = 16;
  private static final int MSG_IOVLEN = 24;
  private static final int MSG_CONTROL = 32;
  private static final int MSG_CONTROLLEN = 40;
  private static final int MSG_FLAGS = 48;
  private static final int MSGHDR_BYTES = 56;
  private static final int CMSG_LEVEL = 8;
  private static final int CMSG_TYPE = 12;
  private static final int CMSG_DATA = 16;
  private static final int CMSG_BYTES = 24;

  private static final Call SOCKET = new Call("socket", JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT);
  private static final Call BIND = new Call("bind", JAVA_INT, JAVA_INT, JAVA_LONG, JAVA_INT);
  private static final Call CONNECT = new Call("connect", JAVA_INT, JAVA_INT, JAVA_LONG, JAVA_INT);
  private static final Call LISTEN = new Call("listen", JAVA_INT, JAVA_INT, JAVA_INT);
  private static final Call ACCEPT =
      new Call("accept4", JAVA_INT, JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_INT);
  private static final Call SENDMSG = new Call("sendmsg", JAVA_LONG, JAVA_INT, JAVA_LONG, JAVA_INT);
  private static final Call RECVMSG = new Call("recvmsg", JAVA_LONG, JAVA_INT, JAVA_LONG, JAVA_INT);
  private static final Call GETSOCKOPT =
      new Call("getsockopt", JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_LONG, JAVA_LONG);
  private static final Call SETSOCKOPT =
      new Call("setsockopt", JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_LONG, JAVA_INT);

  private UnixSockets() {}

  public static boolean isAbstract(String path) {
    return path.startsWith("@");
  }

  public static String kernelName(String path) {
    return isAbstract(path) ? '\0' + path.substring(1) : path;
  }

  public static int connect(String path, int type) throws IOException {
    return open(path, type, CONNECT);
  }

  /** Returns a listening socket, which the caller closes. */
  public static int listen(String path, int type) throws IOException {
    return open(path, type, BIND);
  }

  private static int open(String path, int type, Call call) throws IOException {
    byte[] name = kernelName(path).getBytes(UTF_8);
    int socket = (int) SOCKET.invoke(AF_UNIX, type | NONBLOCK_CLOEXEC, 0);
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment address = arena.allocate(Short.BYTES + name.length, Short.BYTES);
      address.set(JAVA_SHORT, 0, (short) AF_UNIX);
      MemorySegment.copy(name, 0, address, JAVA_BYTE, Short.BYTES, name.length);
      call.invoke(socket, address.address(), (int) address.byteSize());
      if (call.equals(BIND)) {
        LISTEN.invoke(socket, BACKLOG);
      }
      return socket;
    } catch (SystemCallException e) {
      Libc.close(socket);
      throw e;
    }
  }

  /** Returns whether nothing listens on a socket file any more. */
  static boolean isAbandoned(String path, int type) throws IOException {
    try {
      Libc.close(connect(path, type));
      return false;
    } catch (SystemCallException e) {
      return e.isRefused();
    }
  }

  static boolean isListening(String path, int type) throws IOException {
    try {
      Libc.close(connect(path, type));
      return true;
    } catch (SystemCallException absentOrOther) {
      return false;
    }
  }

  /** Returns a connection that is waiting, or -1. */
  static int accept(int listener) throws IOException {
    return (int) ACCEPT.invokeUnlessBlocked(listener, 0L, 0L, NONBLOCK_CLOEXEC);
  }

  static void setSendBuffer(int socket, int bytes) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      long value = CValues.ints(arena, bytes).address();
      SETSOCKOPT.invoke(socket, SOL_SOCKET, SO_SNDBUF, value, Integer.BYTES);
    }
  }

  /** Returns the user at the far end of a connected socket. */
  public static UnixUser peerUser(int socket) throws IOException {
    return UnixUser.of(peerCredential(socket, 1));
  }

  /** Returns the process at the far end, unless it is outside our PID namespace. */
  public static OptionalLong peerProcess(int socket) throws IOException {
    int id = peerCredential(socket, 0);
    return id == 0 ? OptionalLong.empty() : OptionalLong.of(id);
  }

  private static int peerCredential(int socket, int index) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment pidUidGid = arena.allocate(3 * Integer.BYTES, Integer.BYTES);
      MemorySegment length = CValues.ints(arena, (int) pidUidGid.byteSize());
      GETSOCKOPT.invoke(socket, SOL_SOCKET, SO_PEERCRED, pidUidGid.address(), length.address());
      return pidUidGid.getAtIndex(JAVA_INT, index);
    }
  }

  /**
   * Sends one packet, with {@code descriptor} unless it is -1. Returns false if there is no room.
   */
  public static boolean send(int socket, byte[] packet, int descriptor) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment control = arena.allocate(descriptor < 0 ? 0 : CMSG_BYTES, Long.BYTES);
      if (descriptor >= 0) {
        control.set(JAVA_LONG, 0, CMSG_DATA + Integer.BYTES);
        control.set(JAVA_INT, CMSG_LEVEL, SOL_SOCKET);
        control.set(JAVA_INT, CMSG_TYPE, SCM_RIGHTS);
        control.set(JAVA_INT, CMSG_DATA, descriptor);
      }
      MemorySegment header = header(arena, CValues.bytes(arena, packet), control);
      return SENDMSG.invokeUnlessBlocked(socket, header.address(), MSG_NOSIGNAL) >= 0;
    }
  }

  /**
   * Receives one packet, which must fill {@code packet} and carry just {@code descriptors} of them.
   *
   * @return the descriptors, which the caller closes, or -1 for one that this process had no room
   *     to open; or null if no packet is waiting
   */
  static int @Nullable [] receive(int socket, byte[] packet, int descriptors) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment data = arena.allocate(packet.length);
      MemorySegment control = arena.allocate(CMSG_BYTES, Long.BYTES);
      MemorySegment header = header(arena, data, control);
      long length = receiveMessage(socket, header);
      if (length < 0) {
        return null;
      }
      int[] found =
          control.get(JAVA_INT, CMSG_TYPE) == SCM_RIGHTS
              ? control.asSlice(CMSG_DATA, control.get(JAVA_LONG, 0) - CMSG_DATA).toArray(JAVA_INT)
              : new int[0];
      int flags = header.get(JAVA_INT, MSG_FLAGS) & (MSG_TRUNC | MSG_CTRUNC);
      boolean dropped = flags == MSG_CTRUNC && found.length == 0 && descriptors == 1;
      found = dropped ? new int[] {-1} : found;
      boolean cut = flags != 0 && !dropped;
      if (cut || length != packet.length || found.length != descriptors) {
        Arrays.stream(found).filter(descriptor -> descriptor >= 0).forEach(Libc::close);
        throw new IOException(
            length == 0
                ? "the side channel is closed"
                : "a side-channel packet must have "
                    + packet.length
                    + " bytes and "
                    + descriptors
                    + " descriptors");
      }
      MemorySegment.copy(data, JAVA_BYTE, 0, packet, 0, packet.length);
      return found;
    }
  }

  // If the peer closed with packets unread, Linux reports that once, ahead of those that it sent.
  private static long receiveMessage(int socket, MemorySegment header) throws IOException {
    try {
      return RECVMSG.invokeUnlessBlocked(socket, header.address(), MSG_CMSG_CLOEXEC);
    } catch (SystemCallException e) {
      if (!e.isReset()) {
        throw e;
      }
      return RECVMSG.invokeUnlessBlocked(socket, header.address(), MSG_CMSG_CLOEXEC);
    }
  }

  private static MemorySegment header(Arena arena, MemorySegment data, MemorySegment control) {
    MemorySegment header = arena.allocate(MSGHDR_BYTES, Long.BYTES);
    header.set(ADDRESS, MSG_IOV, CValues.longs(arena, data.address(), data.byteSize()));
    header.set(JAVA_LONG, MSG_IOVLEN, 1);
    header.set(ADDRESS, MSG_CONTROL, control);
    header.set(JAVA_LONG, MSG_CONTROLLEN, control.byteSize());
    return header;
  }
}
