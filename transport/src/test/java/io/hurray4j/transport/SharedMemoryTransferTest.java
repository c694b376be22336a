package io.hurray4j.transport;

import static io.hurray4j.runtime.AccessPolicy.ZERO_COPY;
import static io.hurray4j.transport.Fixture.address;
import static io.hurray4j.transport.Fixture.await;
import static io.hurray4j.transport.Fixture.contents;
import static io.hurray4j.transport.Fixture.random;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import io.hurray4j.runtime.WouldCopyException;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.nio.NioDomainSocketChannel;
import io.netty.channel.socket.nio.NioServerDomainSocketChannel;
import java.io.IOException;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class SharedMemoryTransferTest extends TransferContract {
  @Override
  TensorServer listen(TransportOptions options) throws IOException {
    return fixture.listen(Fixture.socketIn(directory), options);
  }

  @Override
  TransferPath path() {
    return TransferPath.SHARED_MEMORY;
  }

  @Test
  void lentMemoryIsNeitherWrittenNorReusedUntilItIsReleased() throws Exception {
    TensorClient client = connect();
    Tensor tensor = fixture.tensor(client.allocator(), random(100));
    long lent = address(tensor.bytes(0));
    client.put("k", tensor, ZERO_COPY).join();
    assertThat(client.counters().liveLeases()).isEqualTo(1);
    assertThatThrownBy(() -> tensor.bytes(0).write(ZERO_COPY))
        .isInstanceOf(WouldCopyException.class);
    tensor.close();
    assertThat(address(fixture.closeLater(client.allocator().allocate(100)))).isNotEqualTo(lent);

    try (ReceivedTensor received = fixture.take()) {
      assertThat(contents(received.tensor().bytes(0))).isEqualTo(random(100));
    }
    await(() -> client.counters().liveLeases() == 0);
    assertThat(address(fixture.closeLater(client.allocator().allocate(100)))).isEqualTo(lent);
  }

  @Test
  void theReceiverNeverWritesThePeersMemory() throws Exception {
    TensorClient client = connect();
    Tensor tensor = fixture.tensor(client.allocator(), random(100));
    client.put("k", tensor).join();
    Bytes received = fixture.take().tensor().bytes(0);
    assertThatThrownBy(() -> received.write(ZERO_COPY)).hasMessageContaining("a peer's memory");
    try (View view = received.write()) {
      view.segment().fill((byte) 0);
    }
    assertThat(contents(tensor.bytes(0))).isEqualTo(random(100));
    await(() -> client.counters().liveLeases() == 0);
    tensor.bytes(0).write(ZERO_COPY).close();
  }

  @Test
  void aHandoffInSteadyStateCostsTheSameFewBytesAtAnySize() throws Exception {
    TensorClient client = connect();
    Set<Long> costs = new HashSet<>();
    for (int size : new int[] {1 << 20, 64 << 20}) {
      for (int round = 0; round < 3; round++) {
        long before = client.counters().socketBytes();
        Bytes bytes = client.allocator().allocateUninitialized(size, 64);
        try (Tensor tensor = Tensor.wrap(ElementType.UINT8, Shape.of(size), bytes)) {
          client.put("k", tensor).join();
        }
        fixture.take().close();
        await(() -> client.counters().liveLeases() == 0);
        if (round > 0) {
          costs.add(client.counters().socketBytes() - before);
        }
      }
    }
    assertThat(costs).singleElement().matches(bytes -> bytes < 200);
    assertThat(fixture.serverMemory.reservedBytes()).isEqualTo(65 << 20);
  }

  @Test
  void memoryLentToAPeerThatWasCutOffStaysSharedForGood() throws Exception {
    TensorServer server = listen(fixture.serverOptions);
    TensorClient client = fixture.connect(server);
    Tensor tensor = fixture.tensor(client.allocator(), random(100));
    client.put("k", tensor).join();
    server.close();
    await(() -> client.counters().liveLeases() == 0);

    assertThatThrownBy(() -> tensor.bytes(0).write(ZERO_COPY))
        .isInstanceOf(WouldCopyException.class);
    try (View view = tensor.bytes(0).write()) {
      view.segment().fill((byte) 0);
    }
    assertThat(contents(fixture.take().tensor().bytes(0))).isEqualTo(random(100));
  }

  @Test
  void aDedicatedSegmentGoesToManyPeersAndAPooledOneIsCopied() throws Exception {
    TensorServer server = listen(fixture.serverOptions);
    TensorClient first = fixture.connect(server);
    TensorClient second = fixture.connect(server);
    Tensor dedicated =
        fixture.tensor(fixture.closeLater(Allocator.shared("fan-out", 1 << 20)), random(99));
    for (TensorClient client : List.of(first, second, first)) {
      client.put("k", dedicated, ZERO_COPY).join();
      try (ReceivedTensor received = fixture.take()) {
        assertThat(contents(received.tensor().bytes(0))).isEqualTo(random(99));
      }
    }
    await(() -> fixture.serverMemory.reservedBytes() == 0);

    Receipt receipt = second.put("k", fixture.tensor(first.allocator(), random(98))).join();
    assertThat(receipt.copyReason()).contains("buffer 0 is in the pool of another connection");
    assertThat(fixture.take().path()).isEqualTo(TransferPath.SOCKET);
  }

  @Test
  void aSegmentThatThePoolRetiresIsUnmappedByThePeer() throws Exception {
    TransportOptions small = fixture.clientOptions.withMaxConnectionBytes(4 << 20);
    TensorClient client =
        fixture.closeLater(TensorClient.connect(listen(fixture.serverOptions).address(), small));
    try (Tensor tensor = fixture.tensor(client.allocator(), random(3 << 20))) {
      client.put("k", tensor).join();
    }
    fixture.take().close();
    await(() -> client.counters().liveLeases() == 0);
    assertThat(fixture.serverMemory.reservedBytes()).isEqualTo(3 << 20);
    client.allocator().allocate(2 << 20).close();
    await(() -> fixture.serverMemory.reservedBytes() == 0);
  }

  @Test
  void aLongQueueOfNewSegmentsFitsAReceiverThatHoldsNone() throws Exception {
    TransportOptions small = fixture.serverOptions.withMaxConnectionBytes(16384);
    TensorClient client =
        fixture.connect(
            fixture.closeLater(
                TensorServer.listen(Fixture.socketIn(directory), small, ReceivedTensor::close)));
    Allocator dedicated = fixture.closeLater(Allocator.shared("many", 1 << 30));
    List<Tensor> tensors =
        Stream.generate(() -> fixture.tensor(dedicated, random(1))).limit(700).toList();
    List<Transfer<Receipt>> puts = tensors.stream().map(tensor -> client.put("k", tensor)).toList();
    assertThat(puts.stream().map(put -> put.join().path()))
        .containsOnly(TransferPath.SHARED_MEMORY);
    assertThatThrownBy(() -> tensors.getFirst().bytes(0).write(ZERO_COPY))
        .as("a peer may have kept its mapping")
        .isInstanceOf(WouldCopyException.class);
  }

  @Test
  void anIdleSegmentGivesWayToOneThatIsNeeded() throws Exception {
    TensorClient client =
        fixture.connect(listen(fixture.serverOptions.withMaxConnectionBytes(4 << 20)));
    try (Tensor first = fixture.tensor(client.allocator(), random(2 << 20))) {
      client.put("k", first).join();
    }
    fixture.take().close();
    await(() -> client.counters().liveLeases() == 0);
    Tensor larger = fixture.tensor(client.allocator(), random(3 << 20));

    assertThat(client.put("k", larger).join().path()).isEqualTo(TransferPath.SHARED_MEMORY);
  }

  @Test
  void theLimitOnLeasesRefusesAndReleases() throws Exception {
    TensorClient client =
        fixture.connect(
            listen(fixture.serverOptions.withLimits(Limits.defaults().withMaxLeases(1))));
    Tensor tensor = fixture.tensor(client.allocator(), random(1));
    client.put("k", tensor).join();
    assertThat(Fixture.refusal(client.put("k", tensor)).rule()).contains(Rule.LIMIT_EXCEEDED);
    assertThat(client.counters().liveLeases()).isEqualTo(1);
  }

  @Test
  void theLimitOnSegmentsRefusesOneMore() throws Exception {
    TensorClient client =
        fixture.connect(
            listen(fixture.serverOptions.withLimits(Limits.defaults().withMaxSegments(1))));
    client.put("k", fixture.tensor(client.allocator(), random(1))).join();
    Tensor needsASegment = fixture.tensor(client.allocator(), random(8 << 20));
    assertThat(Fixture.refusal(client.put("k", needsASegment)).rule())
        .contains(Rule.LIMIT_EXCEEDED);
  }

  @Test
  void theHandlerWorksInAPipelineOfYourOwnOnNio() throws Exception {
    Address.Unix address = Fixture.socketIn(directory);
    SocketAddress socket = UnixDomainSocketAddress.of(address.path());
    SideChannelListener sideChannels = fixture.closeLater(SideChannelListener.open(address));
    EventLoopGroup loop = Fixture.loops(false, 1);
    fixture.closeLater(
        (AutoCloseable) () -> loop.shutdownGracefully(0, 5, TimeUnit.SECONDS).sync());
    CompletableFuture<byte[]> seen = new CompletableFuture<>();
    new ServerBootstrap()
        .group(loop)
        .channel(NioServerDomainSocketChannel.class)
        .childHandler(
            new ChannelInitializer<>() {
              @Override
              protected void initChannel(Channel channel) {
                channel
                    .pipeline()
                    .addLast(HurrayHandler.server(fixture.serverOptions, sideChannels));
                channel
                    .pipeline()
                    .addLast(
                        new SimpleChannelInboundHandler<ReceivedTensor>() {
                          @Override
                          protected void channelRead0(
                              ChannelHandlerContext ctx, ReceivedTensor in) {
                            seen.complete(contents(in.tensor().bytes(0)));
                          }
                        });
              }
            })
        .bind(socket)
        .sync();
    HurrayHandler handler = HurrayHandler.client(fixture.clientOptions);
    Channel channel =
        new Bootstrap()
            .group(loop)
            .channel(NioDomainSocketChannel.class)
            .handler(handler)
            .connect(socket)
            .sync()
            .channel();
    handler.whenReady().join();

    channel
        .writeAndFlush(
            OutgoingTensor.of("k", fixture.tensor(handler.allocator(), random(7)), ZERO_COPY))
        .sync();
    assertThat(seen.join()).isEqualTo(random(7));
    assertThat(handler.counters().liveLeases()).as("Netty's release closed the tensor").isZero();
  }

  @Test
  void oneClientsIdleSegmentsDoNotCrowdOutAnother() throws Exception {
    fixture.puts = ReceivedTensor::close;
    Allocator small = fixture.closeLater(Allocator.host("small", 4 << 20));
    TensorServer server = listen(TransportOptions.on(DeviceRuntime.on(small)));
    TensorClient first = fixture.connect(server);
    TensorClient second = fixture.connect(server);
    Tensor pooled = fixture.tensor(first.allocator(), random(3 << 20));
    first.put("k", pooled).join();
    second.put("pooled", fixture.tensor(second.allocator(), random(3 << 20)), ZERO_COPY).join();
    first.put("mapped again", pooled, ZERO_COPY).join();
    second.put("copied", fixture.tensor(fixture.clientMemory, random(3 << 20))).join();
  }

  @Test
  void aTensorThatIsRefusedOrDroppedUnopenedIsFreedAtItsProducer() throws Exception {
    TensorClient client = connect();
    for (Consumer<ReceivedTensor> consumer :
        List.<Consumer<ReceivedTensor>>of(ReceivedTensor::close, tensor -> tensor.refuse("no"))) {
      fixture.puts = consumer;
      try (Tensor tensor = fixture.tensor(client.allocator(), random(9))) {
        client.put("k", tensor).exceptionally(refused -> null).join();
      }
      assertThat(client.allocator().liveCount()).isZero();
    }
  }

  @Test
  void aTensorHeldPastEveryTimeoutKeepsItsBytes() throws Exception {
    Duration brief = Duration.ofSeconds(1);
    TensorClient client =
        fixture.connect(
            listen(fixture.serverOptions), fixture.clientOptions.withStallTimeout(brief));
    try (Tensor tensor = fixture.tensor(client.allocator(), random(100))) {
      client.put("k", tensor).join();
    }
    CompletableFuture<TensorRequest> unanswered = new CompletableFuture<>();
    fixture.requests = unanswered::complete;
    Transfer<ReceivedTensor> fetch = client.fetch("never");
    fixture.closeLater(unanswered.get(20, TimeUnit.SECONDS));
    assertThatThrownBy(fetch.orTimeout(2 * brief.toMillis(), TimeUnit.MILLISECONDS)::join)
        .hasCauseInstanceOf(TimeoutException.class);
    await(() -> client.counters().refusals().containsKey(Rule.TRANSFER_CANCELLED));
    for (int i = 0; i < 100; i++) {
      fixture.tensor(client.allocator(), new byte[100]);
    }
    assertThat(contents(fixture.take().tensor().bytes(0))).isEqualTo(random(100));
    assertThat(client.counters().liveLeases()).isEqualTo(1);
  }

  @Test
  void thePoolIsBoundByItsOwnLimitAndNotByDevShm() throws Exception {
    TensorClient client =
        fixture.connect(
            listen(fixture.serverOptions), fixture.clientOptions.withMaxConnectionBytes(129 << 20));
    long free = Files.getFileStore(Path.of("/dev/shm")).getUsableSpace();
    try (View view = fixture.closeLater(client.allocator().allocate(128 << 20)).write()) {
      view.segment().fill((byte) 1);
    }
    assertThat(free - Files.getFileStore(Path.of("/dev/shm")).getUsableSpace())
        .isLessThan(64 << 20);
    assertThatThrownBy(() -> client.allocator().allocate(2 << 20))
        .isInstanceOf(NoRoomException.class)
        .hasMessageContaining("2097152 bytes wanted, 1048576 free");
  }
}
