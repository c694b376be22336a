package io.hurray4j.conformance;

import static io.hurray4j.conformance.Connection.require;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;

/** What the runner needs from a peer's hello, which has the same fields in both directions. */
record Hello(long version, long maxPayload, List<Integer> devices) {
  private static final long RDMA = 1 << 2;
  private static final long GPU_DIRECT = 1 << 3;

  static Hello read(ByteBuffer payload) throws ProtocolException {
    long version = Integer.toUnsignedLong(payload.getInt());
    long maxPayload = Integer.toUnsignedLong(payload.getInt());
    long capabilities = payload.getLong();
    require(
        capabilities >>> 4 == 0 && (capabilities & (RDMA | GPU_DIRECT)) != GPU_DIRECT,
        "the hello has the capabilities 0x" + Long.toHexString(capabilities));
    skipLayouts(payload);
    List<Integer> devices = counted(payload);
    if (payload.hasRemaining()) {
      counted(payload);
    }
    return new Hello(version, maxPayload, devices);
  }

  /** Skips a list of layouts, as a hello and a request have. */
  static void skipLayouts(ByteBuffer payload) {
    for (int layouts = payload.getChar(); layouts > 0; layouts--) {
      int tag = Byte.toUnsignedInt(payload.get());
      if (tag >= 0xF0 && tag <= 0xFE) {
        counted(payload);
      }
    }
  }

  private static List<Integer> counted(ByteBuffer payload) {
    byte[] bytes = new byte[payload.getChar()];
    payload.get(bytes);
    return IntStream.range(0, bytes.length).mapToObj(i -> Byte.toUnsignedInt(bytes[i])).toList();
  }
}
