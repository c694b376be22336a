package io.hurray4j.transport;

import static io.hurray4j.transport.Fixture.contents;
import static io.hurray4j.transport.Fixture.random;
import static io.hurray4j.transport.Fixture.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a transfer does on every path. */
abstract class TransferContract {
  @RegisterExtension final Fixture fixture = new Fixture();
  @TempDir Path directory;

  abstract TensorServer listen(TransportOptions options) throws IOException;

  abstract TransferPath path();

  /**
   * Connects to a server that answers each request with the parts that {@code reply} makes for it.
   */
  private TensorClient connectToAnswerer(Function<TensorRequest, List<Tensor>> reply)
      throws IOException {
    fixture.requests = request -> request.respond(reply.apply(request));
    return connect();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 70_001, (5 << 20) + 3})
  void theSameBytesAreFetched(int size) throws Exception {
    TensorClient client =
        connectToAnswerer(request -> List.of(fixture.tensor(request.allocator(), random(size))));
    Transfer<ReceivedTensor> fetch = client.fetch("größe");
    try (ReceivedTensor received = fetch.join()) {
      assertThat(received.key()).isEqualTo("größe");
      assertThat(Arrays.equals(contents(received.tensor().bytes(0)), random(size))).isTrue();
      assertThat(received.path()).isEqualTo(path());
      assertThat(received.copyReason().isPresent()).isEqualTo(path().copies());
    }
    assertThat(
            List.of(
                fetch.transferredBytes(),
                fetch.totalBytes(),
                client.counters().bytesReceived().get(path())))
        .containsOnly((long) size);
    Fixture.await(() -> client.counters().liveLeases() == 0);
  }

  @Test
  void aCompositeCrossesWholeInBothDirections() throws Exception {
    TensorClient client = connectToAnswerer(request -> fixture.partition(request.allocator(), 1));
    Receipt receipt =
        client.put("k", fixture.partition(client.allocator(), 1), AccessPolicy.ALLOW_COPY).join();
    for (ReceivedTensor received :
        List.of(fixture.take(), fixture.closeLater(client.fetch("k").join()))) {
      assertThat(received.parts().stream().map(Tensor::descriptor))
          .containsExactlyElementsOf(receipt.descriptors());
      assertThat(contents(received.parts().get(2).bytes(0))).containsExactly(1, 1, 2, 3);
      assertThat(received.path()).isEqualTo(path());
    }
    assertThat(fixture.inbox).isEmpty();
  }

  @Test
  void aFetchGetsTheAlignmentThatItAsksFor() throws Exception {
    TensorClient client =
        connectToAnswerer(request -> List.of(fixture.tensor(request.allocator(), random(5))));
    for (int i = 0; i < 2; i++) { // The second block of a pool is only a page further on.
      Tensor tensor =
          fixture.closeLater(client.fetch(Fetch.of("k").withMinAlignment(1 << 20)).join()).tensor();
      assertThat(tensor.descriptor().buffers().getFirst().alignment()).isEqualTo(1 << 20);
      assertThat(Fixture.address(tensor.bytes(0)) % (1 << 20)).isZero();
    }
  }

  @Test
  void aFetchThatCannotBeMetFailsByNameAndHoldsNothing() throws Exception {
    TensorClient client =
        connectToAnswerer(request -> List.of(fixture.tensor(request.allocator(), random(5))));
    assertThat(refusal(client.fetch(Fetch.of("k").withLayouts(new Layout.Csr(0)))).errorCode())
        .isEqualTo(3);
    assertThat(refusal(client.fetch(Fetch.of("k").withDeviceTag(DeviceTag.METAL))).errorCode())
        .isEqualTo(5);
    assertThat(Fixture.fetched(client, "k")).isEqualTo(random(5));
    fixture.requests = TensorRequest::close;
    assertThat(refusal(client.fetch("none")))
        .hasMessage("UNKNOWN_TENSOR: no tensor is named 'none'");
    assertThat(client.ping().join()).isPositive();
    assertThat(client.counters().liveLeases()).isZero();
  }

  TensorClient connect() throws IOException {
    return fixture.connect(listen(fixture.serverOptions));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 4097, (5 << 20) + 3})
  void theSameBytesArrive(int size) throws Exception {
    TensorClient client = connect();
    Receipt receipt = client.put("größe", fixture.tensor(client.allocator(), random(size))).join();
    ReceivedTensor received = fixture.take();

    assertThat(received.key()).isEqualTo("größe");
    assertThat(Arrays.equals(contents(received.tensor().bytes(0)), random(size))).isTrue();
    assertThat(received.tensor().descriptor()).isEqualTo(receipt.descriptor());
    assertThat(List.of(receipt.path(), received.path())).containsOnly(path());
    assertThat(receipt.copyReason().isPresent()).isEqualTo(path().copies());
    assertThat(client.counters().socketBytes() - (path().copies() ? size : 0))
        .isBetween(100L, 1000L);
  }

  @Test
  void theDeclaredAlignmentIsTrueOfTheAddressReceived() throws Exception {
    TensorClient client = connect();
    fixture.closeLater(client.allocator().allocate(5, 2 << 20));
    Bytes bytes = client.allocator().allocate(5, 2 << 20);
    client.put("k", fixture.closeLater(Tensor.wrap(ElementType.UINT8, Shape.of(5), bytes))).join();
    Tensor received = fixture.take().tensor();
    assertThat(received.descriptor().buffers().get(0).alignment()).isEqualTo(2 << 20);
    assertThat(Fixture.address(received.bytes(0)) % (2 << 20)).isZero();
  }

  @Test
  void everyBufferArrivesWithAnEmptyOneBetweenTwoOthers() throws Exception {
    TensorClient client = connect();
    List<byte[]> parts = List.of(random(320), random(0), random(4));
    TensorDescriptor descriptor = Fixture.withAnEmptyBuffer(DeviceTag.CPU, MemoryClass.STANDARD);
    List<Bytes> buffers =
        parts.stream().map(part -> client.allocator().copyOf(MemorySegment.ofArray(part))).toList();
    client.put("k", fixture.closeLater(Tensor.wrap(descriptor, buffers))).join();
    assertThat(fixture.take().tensor().buffers().stream().map(Fixture::contents))
        .containsExactlyElementsOf(parts);
  }

  @Test
  void pipelinedTensorsKeepTheirOrderAndTheirBytes() throws Exception {
    TensorClient client = connect();
    List<CompletableFuture<Receipt>> puts = new ArrayList<>();
    for (int i = 0; i < 300; i++) {
      try (Tensor tensor = fixture.tensor(client.allocator(), random(i + 1))) {
        puts.add(client.put("k" + i, tensor));
      }
    }
    puts.forEach(CompletableFuture::join);
    for (int i = 0; i < 300; i++) {
      ReceivedTensor received = fixture.take();
      assertThat(received.key()).isEqualTo("k" + i);
      assertThat(contents(received.tensor().bytes(0))).isEqualTo(random(i + 1));
    }
  }

  @Test
  void aWriteRightAfterThePutIsNeverSeenByTheReceiver() throws Exception {
    TensorClient client = connect();
    Tensor tensor = fixture.tensor(client.allocator(), random(8 << 20));
    CompletableFuture<Receipt> put = client.put("k", tensor);
    try (View view = tensor.bytes(0).write()) {
      view.segment().fill((byte) 0);
    }
    put.join();
    assertThat(Arrays.equals(contents(fixture.take().tensor().bytes(0)), random(8 << 20))).isTrue();
  }

  @Test
  void aTensorWithAnOpenWriteViewCannotBeHandedOver() throws Exception {
    TensorClient client = connect();
    Tensor tensor = fixture.tensor(client.allocator(), random(1));
    try (View unused = tensor.bytes(0).write()) {
      assertThatThrownBy(() -> client.put("k", tensor).join())
          .hasMessageContaining("write view is open");
    }
  }

  @Test
  void aTensorOutlivesItsConnection() throws Exception {
    TensorServer server = listen(fixture.serverOptions);
    try (TensorClient client = fixture.connect(server);
        Tensor tensor = fixture.tensor(client.allocator(), random(5000))) {
      client.put("k", tensor).join();
    }
    server.close();
    assertThat(contents(fixture.take().tensor().bytes(0))).isEqualTo(random(5000));
  }

  @Test
  void aFullReceiverRefusesAndThenGoesOn() throws Exception {
    TensorClient client =
        fixture.connect(listen(fixture.serverOptions.withMaxConnectionBytes(3 << 20)));
    Tensor first = fixture.tensor(client.allocator(), random(2 << 20));
    client.put("fits", first).join();

    TransferException full =
        refusal(client.put("more", fixture.tensor(client.allocator(), random(2 << 20))));
    assertThat(full.errorCode()).isEqualTo(0xF0);
    assertThat(full.rule()).contains(Rule.NO_ROOM);
    assertThat(full).hasMessageMatching(".* bytes wanted, \\d+ free of 3145728");

    fixture.take().close();
    client.put("again", first).join();
    fixture.take().close();
    Fixture.await(() -> client.counters().liveLeases() == 0);
  }

  @Test
  void thePeersMessageLimitIsKept() throws Exception {
    Limits small = Limits.defaults().withMaxMessageBytes(128);
    TensorClient client = fixture.connect(listen(fixture.serverOptions.withLimits(small)));
    Tensor tensor = fixture.tensor(client.allocator(), random(1000));
    assertThat(refusal(client.put("k".repeat(100), tensor)).rule())
        .contains(Rule.MESSAGE_TOO_LARGE);
    client.put("k", tensor).join();
    assertThat(contents(fixture.take().tensor().bytes(0))).isEqualTo(random(1000));
  }

  @Test
  void aPutOnAClosedConnectionFailsAndHoldsNothing() throws Exception {
    TensorClient client = connect();
    Tensor tensor = fixture.tensor(client.allocator(), random(10));
    client.close();
    assertThatThrownBy(client.put("k", tensor)::join).hasCauseInstanceOf(IOException.class);
    assertThat(tensor.bytes(0).isUniquelyOwned()).isTrue();
  }

  @Test
  void theRuntimesAllocatorAnswersForWhatConnectionsHold() throws Exception {
    TensorClient client = connect();
    client.put("k", fixture.tensor(client.allocator(), random(10))).join();
    assertThatThrownBy(fixture.serverMemory::close)
        .hasMessageContaining("held through connections");
    assertThat(refusal(client.put("k", fixture.tensor(client.allocator(), random(1 << 20)))))
        .hasMessageContaining("'server' is closed");
    fixture.take().tensor().bytes(0).write().close();
  }
}
