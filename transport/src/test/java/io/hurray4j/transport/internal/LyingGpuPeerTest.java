package io.hurray4j.transport.internal;

import static io.hurray4j.transport.GpuHost.GPU_A;
import static io.hurray4j.transport.GpuHost.awaitAnswer;
import static io.hurray4j.transport.internal.Frames.end;
import static io.hurray4j.transport.internal.Frames.frame;
import static io.hurray4j.transport.internal.Frames.put;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.codec.Rule;
import io.hurray4j.runtime.internal.linux.CValues;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.transport.Child;
import io.hurray4j.transport.GpuHost;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.protobuf.ByteString;
import io.hurray4j.transport.internal.unix.UnixSockets;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A producer with no GPU, which sends files of its own making as GPU segments. */
class LyingGpuPeerTest {
  private static final int SEGMENT_BYTES = 2 << 20;
  private static final String CUDA = "01000000";
  private static final String OFFERS_GPU_SEGMENTS = "f001 01";
  private static final Libc.Call OPEN =
      new Libc.Call("open", ValueLayout.JAVA_INT, ValueLayout.ADDRESS, ValueLayout.JAVA_INT);

  @RegisterExtension final GpuHost host = new GpuHost();
  @TempDir Path directory;
  private RawPeer peer;
  private int side;
  private long lastId = 1L << 63;

  /** Sends a segment of threes; if it is {@code real}, as the stand-in would have made it. */
  private Envelope.Builder sendSegment(boolean real) throws IOException {
    byte[] bytes = new byte[SEGMENT_BYTES + 16];
    Arrays.fill(bytes, 0, SEGMENT_BYTES, (byte) 3);
    ByteBuffer.wrap(bytes).put(SEGMENT_BYTES, (real ? "stand-in" : "not ours").getBytes(US_ASCII));
    Path file = Files.write(directory.resolve("segment" + ++lastId), bytes);
    try (Arena arena = Arena.ofConfined()) {
      int descriptor = (int) OPEN.invoke(CValues.string(arena, file.toString()), 2);
      UnixSockets.send(
          side, ByteBuffer.allocate(8).order(LITTLE_ENDIAN).putLong(lastId).array(), descriptor);
      Libc.close(descriptor);
    }
    return Envelope.newBuilder()
        .setKind(Envelope.Kind.LOCATE)
        .setLeaseId(5)
        .setSegmentId(lastId)
        .setSegmentSize(SEGMENT_BYTES)
        .setDeviceUuid(uuid(GPU_A));
  }

  private static ByteString uuid(String text) {
    return ByteString.copyFrom(HexFormat.of().parseHex(text.replace("-", "")));
  }

  private void send(String tags, Envelope.Builder locator) throws IOException {
    peer.send(put(2, 1, 4096, tags), frame(0xF0, 2, locator.build().toByteArray()), end(2));
  }

  /** Returns the refusal's text, once the lease has been released. */
  private String lie(String tags, Envelope.Builder locator, int code, Rule rule)
      throws IOException {
    send(tags, locator);
    assertThat(peer.expect(0xF0, 1).array()).containsExactly(8, 3, 3 << 3, 5);
    return peer.expectError(2, code, rule);
  }

  @Test
  void eachLieFailsItsTransferByNameAndTheConsumersContextStaysUsable() throws Exception {
    Child consumer = host.start();
    consumer.ask("listen " + host.socket());
    try (RawPeer opened = RawPeer.connect(host.socket()).greet()) {
      peer = opened;
      side = peer.attach(host.socket(), OFFERS_GPU_SEGMENTS);

      Envelope.Builder notGpu = sendSegment(false);
      for (int i = 0; i < 2; i++) {
        assertThat(lie(CUDA, notGpu, 5, Rule.DEVICE_UNAVAILABLE))
            .contains("cuMemImportFromShareableHandle");
      }
      for (long size : new long[] {2L * SEGMENT_BYTES, SEGMENT_BYTES - 4096}) {
        assertThat(lie(CUDA, sendSegment(true).setSegmentSize(size), 5, Rule.DEVICE_UNAVAILABLE))
            .contains("cuMemMap");
      }
      lie(CUDA, sendSegment(true).setSegmentSize(1L << 62), 0xF0, Rule.NO_ROOM);

      Envelope.Builder real = sendSegment(true);
      assertThat(
              lie(
                  CUDA,
                  real.clone().setDeviceUuid(uuid("cc".repeat(16))),
                  5,
                  Rule.DEVICE_UNAVAILABLE))
          .contains("cccccccc-cccc", GPU_A);
      lie("00000000", real, 5, Rule.DEVICE_UNAVAILABLE);
      lie("01000200", real, 5, Rule.DEVICE_UNAVAILABLE);
      lie("01010000", real, 6, Rule.MESSAGE_MALFORMED);
      lie(CUDA, real.clone().setSegmentSize(-1), 6, Rule.MESSAGE_MALFORMED);
      lie(CUDA, real.clone().setOffset(SEGMENT_BYTES), 6, Rule.LOCATOR_OUT_OF_BOUNDS);
      lie(CUDA, real.clone().setOffset(-4096), 6, Rule.LOCATOR_OUT_OF_BOUNDS);
      lie(CUDA, real.clone().setOffset(1), 6, Rule.LOCATOR_MISALIGNED);
      lie(CUDA, real.clone().setSegmentId(-1), 6, Rule.SEGMENT_UNKNOWN);

      send(CUDA, real.clone().setLeaseId(6));
      peer.expect(8, 2);
      Envelope.Builder grown = real.setSegmentSize(2L * SEGMENT_BYTES).setOffset(SEGMENT_BYTES);
      assertThat(lie(CUDA, grown, 6, Rule.MESSAGE_MALFORMED)).contains("was 2097152 bytes");
    }

    assertThat(consumer.ask("take")).isEqualTo("cuda-ipc");
    assertThat(consumer.ask("read")).isEqualTo("standard [3]");
    GpuHost.run(consumer, "drop");
    awaitAnswer(consumer, "reserved", 0);
  }
}
