package io.hurray4j.cli.limits;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.transport.Address;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.Collections;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** One end of a blocking socket, which sends the specification's messages as a test says. */
record RawPeer(InputStream in, OutputStream out, Closeable socket) implements AutoCloseable {
  static final int CLIENT_HELLO = 1;
  static final int SERVER_HELLO = 2;
  static final int REQUEST = 3;
  static final int DATA = 5;
  static final int PUT = 7;
  static final int PUT_ACK = 8;
  static final int PING = 10;
  static final int PONG = 11;
  static final int MESSAGE_BYTES = 1 << 20;

  private static final byte[] ROW_MAJOR_ONLY = {1, 0, 1};
  private static final byte[] CPU_ONLY = {1, 0, 0};

  record Header(int type, int stream) {}

  static RawPeer of(SocketChannel channel) {
    return new RawPeer(
        Channels.newInputStream(channel), Channels.newOutputStream(channel), channel);
  }

  /** Connects, and says nothing: on TLS, not even the start of its handshake. */
  static RawPeer connect(Scene scene, Address address) throws Exception {
    return scene.closeLater(
        switch (address) {
          case Address.Unix(String path) ->
              of(SocketChannel.open(UnixDomainSocketAddress.of(path)));
          case Address.Tcp(String host, int port) -> {
            Socket plain = dial(host, port);
            yield new RawPeer(plain.getInputStream(), plain.getOutputStream(), plain);
          }
          case Address.Tls(String host, int port) -> {
            Socket plain = dial(host, port);
            Socket tls =
                trusting(scene.certificate())
                    .getSocketFactory()
                    .createSocket(plain, host, port, true);
            yield new RawPeer(tls.getInputStream(), tls.getOutputStream(), plain);
          }
        });
  }

  private static Socket dial(String host, int port) throws IOException {
    Socket socket = new Socket();
    socket.setReceiveBufferSize(16 << 10); // So that what it leaves unread stays in the server.
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(30_000);
    socket.connect(new InetSocketAddress(host, port), 30_000);
    return socket;
  }

  private static SSLContext trusting(Path certificate)
      throws IOException, GeneralSecurityException {
    KeyStore keys = KeyStore.getInstance("PKCS12");
    keys.load(null, null);
    try (InputStream pem = Files.newInputStream(certificate)) {
      keys.setCertificateEntry(
          "server", CertificateFactory.getInstance("X.509").generateCertificate(pem));
    }
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(keys);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return context;
  }

  /** Joins byte arrays, little-endian integers and longs, and strings with their lengths. */
  static byte[] join(Object... fields) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    for (Object field : fields) {
      out.writeBytes(
          switch (field) {
            case Integer value -> ByteBuffer.allocate(4).order(LITTLE_ENDIAN).putInt(value).array();
            case Long value -> ByteBuffer.allocate(8).order(LITTLE_ENDIAN).putLong(value).array();
            case String text -> join(text.getBytes(UTF_8).length, text.getBytes(UTF_8));
            default -> (byte[]) field;
          });
    }
    return out.toByteArray();
  }

  static byte[] frame(int type, int stream, Object... fields) {
    byte[] payload = join(fields);
    return join(type, stream, payload.length, payload);
  }

  static byte[] hello(int type, int stream) {
    return frame(type, stream, 1, MESSAGE_BYTES, 0L, ROW_MAJOR_ONLY, CPU_ONLY);
  }

  static byte[] request(int stream, String key) {
    return frame(REQUEST, stream, key, ROW_MAJOR_ONLY, new byte[1], 0, 0);
  }

  static byte[] put(int stream, String key, long size) {
    byte[] descriptor = TensorDescriptor.of(ElementType.UINT8, size).encode();
    return frame(PUT, stream, key, descriptor.length, descriptor, size);
  }

  static byte[] repeat(byte[] frame, int times) {
    return join(Collections.nCopies(times, frame).toArray());
  }

  RawPeer greet() throws IOException {
    send(hello(CLIENT_HELLO, 1));
    Header answer = read();
    if (answer.type != SERVER_HELLO) {
      throw new IOException("the hello was answered with " + answer);
    }
    return this;
  }

  void send(byte[] bytes) throws IOException {
    out.write(bytes);
  }

  /** Sends on another thread, until the bytes end or the socket closes. */
  Thread sendInBackground(byte[] bytes) {
    return Thread.ofVirtual()
        .start(
            () -> {
              try {
                send(bytes);
              } catch (IOException closed) {
                // The test is over, or the server has had enough.
              }
            });
  }

  /** Sends the first {@code count} bytes of the put on {@code stream}. */
  void fill(int stream, long count) throws IOException {
    for (long sent = 0; sent < count; sent += MESSAGE_BYTES / 2) {
      send(frame(DATA, stream, sent, new byte[(int) Math.min(MESSAGE_BYTES / 2, count - sent)]));
    }
  }

  /** Pings, and returns the type of the next message. */
  int ping() throws IOException {
    send(frame(PING, Integer.MAX_VALUE));
    return read().type;
  }

  /** Reads a message, and drops its payload. */
  Header read() throws IOException {
    ByteBuffer header = ByteBuffer.wrap(in.readNBytes(12)).order(LITTLE_ENDIAN);
    if (header.limit() < 12) {
      throw new EOFException("the peer closed the connection");
    }
    var unused = in.readNBytes(header.getInt(8));
    return new Header(header.getInt(0), header.getInt(4));
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
