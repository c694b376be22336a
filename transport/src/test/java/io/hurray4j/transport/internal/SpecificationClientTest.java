package io.hurray4j.transport.internal;

import static io.hurray4j.transport.Fixture.contents;
import static io.hurray4j.transport.Fixture.random;
import static io.hurray4j.transport.internal.Frames.data;
import static io.hurray4j.transport.internal.Frames.end;
import static io.hurray4j.transport.internal.Frames.frame;
import static io.hurray4j.transport.internal.Frames.join;
import static io.hurray4j.transport.internal.Frames.put;
import static io.hurray4j.transport.internal.Frames.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.Fixture;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TensorServer;
import io.hurray4j.transport.Transfer;
import io.hurray4j.transport.internal.connection.Composites;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufAllocatorMetric;
import io.netty.buffer.ByteBufAllocatorMetricProvider;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A client that knows only the specification. Every message that it gets is checked by type. */
class SpecificationClientTest {
  @RegisterExtension final Fixture fixture = new Fixture();
  @TempDir Path directory;

  private RawPeer connect(Address address) throws IOException {
    return fixture.closeLater(
        RawPeer.connect(fixture.serve(address, fixture.serverOptions).address()));
  }

  private static byte[] fetchData(RawPeer peer, int stream, int frames) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (int i = 0; i < frames; i++) {
      ByteBuffer data = peer.expect(5, stream);
      assertThat(data.getLong()).isEqualTo(bytes.size());
      while (data.hasRemaining()) {
        bytes.write(data.get());
      }
    }
    peer.expect(6, stream);
    return bytes.toByteArray();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void itPutsAndFetchesAndNeverSeesAPrivateMessage(boolean unix) throws Exception {
    assumeTrue(!unix || Allocator.isSharedMemoryAvailable(), "this system has no shared memory");
    RawPeer peer = connect(unix ? Fixture.socketIn(directory) : Fixture.LOOPBACK);
    peer.send(frame(1, 9, 1, 128, 0L, "0100 01", "0100 00"));
    peer.expect(2, 9);
    peer.send(put(2, 3), data(2, 0, "010203"), end(2), request(3, "00", 4096, 3));
    peer.expect(8, 2);
    assertThat(peer.expect(4, 3).array())
        .isEqualTo(join(Frames.descriptor(3, 4096, "00000000"), 3L, 0, 1));
    assertThat(fetchData(peer, 3, 1)).containsExactly(1, 2, 3);

    Allocator shareable = unix ? Allocator.shared("shareable", 4096) : fixture.serverMemory;
    fixture.store.put("k", fixture.tensor(shareable, random(300)));
    peer.send(request(3, "00", 64, 0), frame(0x0A, 4));
    peer.expect(4, 3);
    assertThat(fetchData(peer, 3, 3)).as("in frames of 120").isEqualTo(random(300));
    peer.expect(0x0B, 4);
  }

  @Test
  void streamsInterleaveAndOddPiecesLandAligned() throws Exception {
    RawPeer peer = connect(Fixture.LOOPBACK).greet();
    for (byte piece :
        join(
            put(2, 3, 1 << 16, "00000000"),
            put(3, 1),
            data(2, 0, "01"),
            data(3, 0, "09"),
            end(3),
            data(2, 1, "0203"),
            end(2))) {
      peer.send(new byte[] {piece});
    }
    peer.expect(8, 3);
    peer.expect(8, 2);
    Bytes stored = fixture.closeLater(fixture.store.get("k").getFirst()).bytes(0);
    assertThat(contents(stored)).containsExactly(1, 2, 3);
    assertThat(Fixture.address(stored) % (1 << 16)).isZero();
  }

  @ParameterizedTest
  @CsvSource({"0200 00 01, 1", "0000, 0", "0100 02, -1"})
  @EnabledOnOs(OS.LINUX)
  void aClassIsSentOnlyToAClientThatListsIt(String classes, int expected) throws IOException {
    TensorDescriptor pinned =
        TensorDescriptor.builder(ElementType.UINT8, Shape.of(1))
            .placement(DeviceTag.CPU, SyncMode.PRODUCER_SYNCED, MemoryClass.HOST_PINNED)
            .build();
    fixture.store.put("k", fixture.closeLater(fixture.serverOptions.runtime().materialize(pinned)));
    RawPeer peer = connect(Fixture.LOOPBACK);
    peer.send(frame(1, 9, 1, 4096, 0L, "0100 02", "0100 00", classes), request(2, "00", 64, 0));
    peer.expect(2, 9);
    if (expected < 0) {
      peer.expectError(2, 5, Rule.DEVICE_UNAVAILABLE);
    } else {
      TensorDescriptor served = TensorDescriptor.decode(peer.expect(4, 2).array(), 0);
      assertThat(served.buffers().getFirst().memoryClass().toByte()).isEqualTo(expected);
      assertThat(served.layout())
          .as("the stored layout, though not listed")
          .isEqualTo(Layout.ROW_MAJOR);
    }
  }

  private static byte[] part(int stream, Tensor tensor) {
    byte[] descriptor = tensor.descriptor().encode();
    long total = Composites.payloadBytes(tensor.descriptor());
    return join(
        frame(7, stream, 1, "6b", descriptor.length, descriptor, total),
        total == 0 ? "" : data(stream, 0, "01020304"),
        end(stream));
  }

  @Test
  void aBadCompositeLeavesTheEarlierValueAndNoMemberTakesItsPlace() throws Exception {
    fixture.store.put("k", fixture.tensor(fixture.serverMemory, random(9)));
    RawPeer peer = connect(Fixture.LOOPBACK).greet();
    List<Tensor> overlapping = fixture.partition(fixture.clientMemory, 0);
    peer.send(
        part(2, overlapping.get(0)), part(2, overlapping.get(1)), part(2, overlapping.get(2)));
    peer.expect(8, 2);
    peer.expect(8, 2);
    peer.expectError(2, 6, Rule.PARTITION_OVERLAP);
    peer.send(part(3, overlapping.get(0)), put(3, 0), end(3), part(3, overlapping.get(1)));
    peer.expect(8, 3);
    peer.expectError(3, 6, Rule.MEMBER_SHARD_MISMATCH);
    peer.send(part(4, overlapping.get(0)), part(4, overlapping.get(1)), request(5, "00", 64, 0));
    peer.expect(8, 4);
    peer.expect(8, 4);
    peer.expect(4, 5);
    assertThat(fetchData(peer, 5, 1)).isEqualTo(random(9));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void noMemberTakesThePlaceOfAHeadThatWasSkippedUnread(boolean isHead) throws Exception {
    RawPeer peer = connect(Fixture.LOOPBACK).greet();
    List<Tensor> parts = fixture.partition(fixture.clientMemory, 0);
    byte[] skipped = parts.get(isHead ? 0 : 1).descriptor().encode();
    byte[] key = new byte[fixture.serverOptions.limits().maxMessageBytes()];
    peer.send(frame(7, 2, key.length, key, skipped.length, skipped, 0L), end(2));
    peer.send(part(2, parts.get(1)), frame(0x0A, 3));
    peer.expectError(2, 7, Rule.MESSAGE_TOO_LARGE);
    if (!isHead) {
      peer.expect(8, 2);
    }
    peer.expect(0x0B, 3);
    assertThat(fixture.store.keys()).hasSize(isHead ? 0 : 1);
  }

  @Test
  void oneOfThreeConsumersStopsReadingAndTheOthersFinish() throws Exception {
    int size = 64 << 20;
    fixture.store.put(
        "k",
        fixture.closeLater(
            Tensor.wrap(ElementType.UINT8, Shape.of(size), fixture.serverMemory.allocate(size))));
    TensorServer server = fixture.serve(Fixture.LOOPBACK, fixture.serverOptions);
    ByteBufAllocatorMetric netty =
        ((ByteBufAllocatorMetricProvider) ByteBufAllocator.DEFAULT).metric();
    long before = netty.usedDirectMemory();
    RawPeer stopped = fixture.closeLater(RawPeer.connect(server.address())).greet();
    for (int stream = 2; stream < 50; stream++) {
      stopped.send(request(stream, "00", 64, 0));
    }
    for (Transfer<ReceivedTensor> fetch :
        List.of(fixture.connect(server).fetch("k"), fixture.connect(server).fetch("k"))) {
      fetch.join().close();
    }
    assertThat(server.counters().socketBytes() - 2L * size)
        .as("queued, and in the kernel")
        .isLessThan(size);
    assertThat(netty.usedDirectMemory() - before).isLessThan(16 << 20);
    assertThat(fixture.serverMemory.liveCount()).isEqualTo(1);
  }
}
