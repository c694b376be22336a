package io.hurray4j.benchmarks.soak;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.transport.Address;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** As many clients as a server will take. Each asks for a tensor many times, and reads nothing. */
final class Crowd implements AutoCloseable {
  private static final int CLIENT_HELLO = 1;
  private static final int SERVER_HELLO = 2;
  private static final int REQUEST = 3;
  private static final int REQUESTS_EACH = 64;
  private static final int MOST_CONNECTIONS = 300;
  private static final int ENOUGH_REFUSALS = 20;

  // Version 1, messages of 1 MiB, no capabilities, row-major, the CPU.
  private static final byte[] HELLO = hex("01000000 00001000 0000000000000000 010001 010000");
  // Row-major, the CPU, any alignment, no flags.
  private static final byte[] PLACEMENT = hex("010001 00 00000000 00000000");

  private final List<SocketChannel> sockets = new ArrayList<>();
  private int refused;

  Crowd(Address.Unix server, String key) throws IOException {
    byte[] name = key.getBytes(UTF_8);
    ByteBuffer requests = ByteBuffer.allocate(REQUESTS_EACH * (64 + name.length));
    for (int i = 1; i <= REQUESTS_EACH; i++) {
      header(requests, REQUEST, 2 * i + 1, Integer.BYTES + name.length + PLACEMENT.length);
      requests.putInt(name.length).put(name).put(PLACEMENT);
    }
    requests.flip();
    while (refused < ENOUGH_REFUSALS && sockets.size() < MOST_CONNECTIONS) {
      SocketChannel socket = SocketChannel.open(UnixDomainSocketAddress.of(server.path()));
      if (isGreeted(socket)) {
        sockets.add(socket);
        socket.write(requests.rewind());
      } else {
        refused++;
        socket.close();
      }
    }
  }

  private static boolean isGreeted(SocketChannel socket) {
    ByteBuffer type = ByteBuffer.allocate(1);
    try {
      socket.write(
          header(ByteBuffer.allocate(64), CLIENT_HELLO, 1, HELLO.length).put(HELLO).flip());
      return socket.read(type) == 1 && type.get(0) == SERVER_HELLO;
    } catch (IOException closedAlready) {
      return false;
    }
  }

  private static ByteBuffer header(ByteBuffer out, int type, int stream, int payloadBytes) {
    return out.order(LITTLE_ENDIAN).putInt(type).putInt(stream).putInt(payloadBytes);
  }

  private static byte[] hex(String digits) {
    return HexFormat.of().parseHex(digits.replace(" ", ""));
  }

  int refused() {
    return refused;
  }

  @Override
  public void close() throws IOException {
    for (SocketChannel socket : sockets) {
      socket.close();
    }
  }
}
