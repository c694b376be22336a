package io.hurray4j.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.transport.internal.unix.UnixSockets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where a server listens. Immutable; {@code toString} gives the form that {@link #parse} takes. */
public sealed interface Address {
  /**
   * Parses {@code unix:PATH}, {@code tcp://HOST:PORT} or {@code tls://HOST:PORT}.
   *
   * @throws IllegalArgumentException if it is none of them
   */
  static Address parse(String text) {
    if (text.startsWith("unix:")) {
      return new Unix(
          text.substring(text.startsWith("unix:///") ? "unix://".length() : "unix:".length()));
    }
    Matcher tcp =
        Pattern.compile("(tcp|tls)://(?:\\[([^]]+)]|([^:/\\[]+)):(\\d{1,5})/?").matcher(text);
    if (!tcp.matches()) {
      throw new IllegalArgumentException(
          "the address is "
              + Text.quote(text)
              + "; it must be unix:PATH, tcp://HOST:PORT or tls://HOST:PORT");
    }
    String host = tcp.group(2) != null ? tcp.group(2) : tcp.group(3);
    int port = Integer.parseInt(tcp.group(4));
    return tcp.group(1).equals("tls") ? new Tls(host, port) : new Tcp(host, port);
  }

  /** A Unix socket. On Linux, a path that starts with {@code @} is abstract, and has no file. */
  record Unix(String path) implements Address {
    public Unix {
      int length = path.getBytes(UTF_8).length;
      if (length == 0 || length > UnixSockets.MAX_PATH_BYTES || path.indexOf(0) >= 0) {
        throw new IllegalArgumentException(
            "the socket path "
                + Text.quote(path)
                + " has "
                + length
                + " bytes; it must have 1 to "
                + UnixSockets.MAX_PATH_BYTES
                + ", none of them 0");
      }
    }

    @Override
    public String toString() {
      return "unix:" + path;
    }
  }

  /** A TCP port, with no encryption. Listening on port 0 takes any free one. */
  record Tcp(String host, int port) implements Address {
    public Tcp {
      checkPort(port);
    }

    @Override
    public String toString() {
      return url("tcp", host, port);
    }
  }

  /** A TCP port under TLS. The server's certificate must name {@code host}. */
  record Tls(String host, int port) implements Address {
    public Tls {
      checkPort(port);
    }

    @Override
    public String toString() {
      return url("tls", host, port);
    }
  }

  private static void checkPort(int port) {
    if (port < 0 || port > 0xFFFF) {
      throw new IllegalArgumentException("the port is " + port + "; it must be from 0 to 65535");
    }
  }

  private static String url(String scheme, String host, int port) {
    return scheme + "://" + (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }
}
