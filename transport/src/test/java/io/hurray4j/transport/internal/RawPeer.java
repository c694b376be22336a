package io.hurray4j.transport.internal;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.codec.Rule;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.Fixture;
import io.hurray4j.transport.internal.unix.UnixSockets;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.Collections;
import java.util.List;

/** A blocking socket that sends whatever a test gives it. */
@SuppressWarnings("ByteBufferBackingArray") // Every buffer here wraps an array of its own.
final class RawPeer implements AutoCloseable {
  private final SocketChannel socket;
  private int side = -1;

  RawPeer(SocketChannel socket) {
    this.socket = socket;
  }

  static RawPeer connect(Address address) throws IOException {
    return new RawPeer(
        SocketChannel.open(
            switch (address) {
              case Address.Unix(String path) -> UnixDomainSocketAddress.of(path);
              case Address.Tcp(String host, int port) -> new InetSocketAddress(host, port);
              case Address.Tls(String host, int port) -> new InetSocketAddress(host, port);
            }));
  }

  RawPeer greet() throws IOException {
    send(Frames.hello());
    expect(2, 9);
    return this;
  }

  /**
   * Opens a side channel and ties it to this connection. Returns its socket, which closes with
   * this.
   */
  int attach(Address.Unix server) throws IOException {
    return attach(server, "");
  }

  /** As above, with more fields in the envelope, in hex. */
  int attach(Address.Unix server, String fields) throws IOException {
    side = UnixSockets.connect(server.path() + ".fd", UnixSockets.SEQPACKET);
    UnixSockets.send(side, Fixture.random(16), -1);
    send(Frames.frame(0xF0, 1, "0801 1210", Fixture.random(16), fields));
    assertThat(expect(0xF0, 1).array()).startsWith(8, 1);
    return side;
  }

  void send(byte[]... frames) throws IOException {
    socket.write(ByteBuffer.wrap(Frames.join((Object[]) frames)));
  }

  /** Reads the next message, which must be of this type and stream, and returns its payload. */
  ByteBuffer expect(int type, int stream) throws IOException {
    ByteBuffer header = read(12);
    ByteBuffer payload = read(header.getInt(8));
    assertThat(List.of(header.getInt(0), header.getInt(4)))
        .as("type and stream of %s", new String(payload.array(), ISO_8859_1))
        .containsExactly(type, stream);
    return payload;
  }

  /**
   * Reads an error with this number, whose text must start with the rule code, and returns that.
   */
  String expectError(int stream, int code, Rule rule) throws IOException {
    ByteBuffer payload = expect(9, stream);
    String text = new String(payload.array(), 8, payload.getInt(4), UTF_8);
    assertThat(text).startsWith(rule.name());
    assertThat(payload.getInt(0)).as(text).isEqualTo(code);
    return text;
  }

  /**
   * Sends {@code frame} over and over, reading nothing, and returns the bytes taken before a stall.
   */
  long flood(byte[] frame, long mostBytes) throws IOException {
    ByteBuffer frames = ByteBuffer.wrap(Frames.join(Collections.nCopies(4096, frame).toArray()));
    long sent = 0;
    try (Selector selector = Selector.open()) {
      socket.configureBlocking(false).register(selector, SelectionKey.OP_WRITE);
      while (sent < mostBytes && selector.select(key -> {}, 1000) > 0) {
        sent += socket.write(frames.hasRemaining() ? frames : frames.rewind());
      }
    }
    return sent;
  }

  void expectClosed() throws IOException {
    assertThat(socket.read(ByteBuffer.allocate(1))).isEqualTo(-1);
  }

  private ByteBuffer read(int length) throws IOException {
    byte[] bytes = Channels.newInputStream(socket).readNBytes(length);
    assertThat(bytes).as("bytes before the connection closed").hasSize(length);
    return ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN);
  }

  @Override
  public void close() throws IOException {
    socket.close();
    if (side >= 0) {
      Libc.close(side);
      side = -1;
    }
  }
}
