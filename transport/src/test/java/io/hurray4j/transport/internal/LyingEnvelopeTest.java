package io.hurray4j.transport.internal;

import static io.hurray4j.transport.internal.Frames.end;
import static io.hurray4j.transport.internal.Frames.envelope;
import static io.hurray4j.transport.internal.Frames.put;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.Rule;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.internal.linux.Mappings;
import io.hurray4j.runtime.internal.linux.Memfd;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.Fixture;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.internal.unix.UnixSockets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A producer written from spec/envelope.md, which lies about its memory. */
@EnabledOnOs(OS.LINUX)
class LyingEnvelopeTest {
  private static final int SEGMENT = 7;

  @RegisterExtension final Fixture fixture = new Fixture();
  private RawPeer peer;
  private Address.Unix address;
  private int side;

  @BeforeEach
  void attach(@TempDir Path directory) throws IOException {
    address = Fixture.socketIn(directory);
    fixture.listen(address, fixture.serverOptions);
    peer = fixture.closeLater(RawPeer.connect(address)).greet();
    side = peer.attach(address);
    sendSealed(SEGMENT, 16384);
  }

  /** Sends a segment whose first four pages are filled with 1, 2, 3 and 4. */
  private void sendSealed(long id, long size) throws IOException {
    Memfd.Created segment = Memfd.create(size);
    for (int page = 0; page < 4; page++) {
      segment.memory().asSlice(page * 4096L, 4096).fill((byte) (page + 1));
    }
    Mappings.unmap(segment.memory());
    send(id, segment.descriptor());
  }

  private void send(long id, int descriptor) throws IOException {
    UnixSockets.send(side, Frames.join(id), descriptor);
    Libc.close(descriptor);
  }

  private void lend(long lease, long segment, long offset) throws IOException {
    peer.send(
        put(2, 4096, 4096, "00000000"), envelope(2, 2, 3, lease, 4, segment, 5, offset), end(2));
  }

  private void expectRelease(int lease) throws IOException {
    assertThat(peer.expect(0xF0, 1).array()).containsExactly(8, 3, 3 << 3, lease);
  }

  private void assertRefused(long segment, long offset, int code, Rule rule) throws Exception {
    lend(5, segment, offset);
    expectRelease(5);
    peer.expectError(2, code, rule);
    assertThat(fixture.serverMemory.reservedBytes()).as("bytes mapped").isZero();
    lend(5, SEGMENT, 0);
    peer.expect(8, 2);
  }

  @Test
  void fourSlicesOfOneSegmentArriveEachWithItsOwnBytes() throws Exception {
    for (int page = 0; page < 4; page++) {
      lend(page + 1, SEGMENT, page * 4096L);
      peer.expect(8, 2);
      try (ReceivedTensor received = fixture.take()) {
        assertThat(Fixture.contents(received.tensor().bytes(0))).containsOnly(page + 1);
      }
      expectRelease(page + 1);
    }
  }

  @Test
  void aBadHandleIsRefusedBeforeItsSegmentIsMapped() throws Exception {
    peer.send(put(2, 1, 4096, "00000400"), envelope(2, 2, 3, 5, 4, SEGMENT), end(2));
    peer.expectError(2, 6, Rule.RESERVED_MEMORY_CLASS);
    expectRelease(5);
    assertThat(Files.readString(Path.of("/proc/self/maps"))).doesNotContain("memfd:hurray4j");
  }

  @Test
  void anEnvelopeThatComesBeforeItsDescriptorIsRefused() throws Exception {
    assertRefused(8, 0, 6, Rule.SEGMENT_UNKNOWN);
  }

  @ParameterizedTest
  @ValueSource(longs = {16384, -4096, Long.MIN_VALUE})
  void aRangeOutsideItsSegmentIsRefused(long offset) throws Exception {
    assertRefused(SEGMENT, offset, 6, Rule.LOCATOR_OUT_OF_BOUNDS);
  }

  @Test
  void aFalseAlignmentIsRefused() throws Exception {
    assertRefused(SEGMENT, 64, 6, Rule.LOCATOR_MISALIGNED);
  }

  @Test
  void anUnsealedSegmentIsRefused() throws Exception {
    send(8, Memfd.createUnsealed(4096));
    assertRefused(8, 0, 6, Rule.SEGMENT_NOT_SEALED);
  }

  @Test
  void aSmallBufferInAHugeSegmentCountsAsTheSegment() throws Exception {
    sendSealed(8, 1L << 40);
    assertRefused(8, 0, 0xF0, Rule.NO_ROOM);
  }

  @Test
  void aLiveLeaseCannotBeGivenAgainAndSurvivesItsSegmentsRetirement() throws Exception {
    lend(5, SEGMENT, 0);
    peer.expect(8, 2);
    lend(5, SEGMENT, 4096);
    peer.expectError(2, 6, Rule.LEASE_IN_USE);
    peer.send(envelope(1, 4, 4, SEGMENT), envelope(1, 4, 4, SEGMENT));
    peer.expectError(1, 6, Rule.SEGMENT_UNKNOWN);
    try (ReceivedTensor received = fixture.take()) {
      assertThat(Fixture.contents(received.tensor().bytes(0))).containsOnly(1);
    }
    expectRelease(5);
    assertThat(fixture.serverMemory.reservedBytes()).isZero();
  }

  @Test
  void aPacketWithNoDescriptorEndsTheConnection() throws Exception {
    UnixSockets.send(side, Frames.join(8L), -1);
    lend(5, 8, 0);
    peer.expectError(2, 6, Rule.MESSAGE_MALFORMED);
    peer.expectClosed();
  }

  @Test
  void connectionsThatNeverAttachDoNotKeepAClientOut() throws Exception {
    assertThatThrownBy(
            () -> {
              for (int i = 0; i < 5000; i++) {
                Libc.close(UnixSockets.connect(address.path() + ".fd", UnixSockets.SEQPACKET));
              }
            })
        .as("the backlog is full")
        .isInstanceOf(IOException.class);
    TensorClient client = fixture.closeLater(TensorClient.connect(address, fixture.clientOptions));
    assertThat(client.put("k", fixture.tensor(client.allocator(), new byte[1])).join().copyReason())
        .isEmpty();
  }

  @Test
  void aRunOfLeasesIsReleasedInOneMessageBeforeTheAcknowledgements() throws Exception {
    fixture.puts = ReceivedTensor::close;
    peer.send(
        LongStream.rangeClosed(5, 7)
            .mapToObj(lease -> Frames.join(put(2, 1), envelope(2, 2, 3, lease, 4, SEGMENT), end(2)))
            .toArray(byte[][]::new));
    assertThat(peer.expect(0xF0, 1).array()).containsExactly(8, 3, 3 << 3, 5, 10 << 3, 2);
    peer.expect(8, 2);
  }

  @Test
  void aSecondReleaseIsRefusedAndFreesNothing() throws Exception {
    fixture.requests =
        request -> {
          try (Tensor tensor = fixture.tensor(request.allocator(), new byte[1])) {
            request.respond(tensor);
          }
        };
    for (int lease = 1; lease <= 2; lease++) {
      peer.send(Frames.request(2, "00", 64, 0));
      peer.expect(4, 2);
      assertThat(peer.expect(0xF0, 2).array()).startsWith(8, 2, 3 << 3, lease);
      peer.expect(6, 2);
    }
    peer.send(envelope(1, 3, 3, 1), envelope(1, 3, 3, 1, 10, -1));
    peer.expectError(1, 6, Rule.LEASE_UNKNOWN);
    assertThat(fixture.serverMemory.liveCount()).isEqualTo(1);
  }
}
