package io.hurray4j.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.runtime.Tensor;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Closing lets what was queued finish, at either end. */
class ClosingTest {
  private static final int COUNT = 30;

  @RegisterExtension final Fixture fixture = new Fixture();
  @TempDir Path directory;

  private Address address(boolean unix) {
    return unix ? Fixture.socketIn(directory) : Fixture.LOOPBACK;
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aClientThatClosesWithoutWaitingLosesNothing(boolean unix) throws IOException {
    TensorClient client = fixture.connect(fixture.serve(address(unix), fixture.serverOptions));
    Tensor tensor = fixture.tensor(client.allocator(), Fixture.random(1 << 20));
    List<Transfer<Receipt>> puts =
        IntStream.range(0, COUNT).mapToObj(i -> client.put("k" + i, tensor)).toList();
    client.close();

    assertThat(puts).allSatisfy(put -> assertThat(put).isCompleted());
    assertThat(fixture.store.keys()).hasSize(COUNT);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aServerThatClosesFinishesItsReplies(boolean unix) throws Exception {
    byte[] contents = Fixture.random(2 << 20);
    Tensor reply = fixture.tensor(fixture.serverMemory, contents);
    BlockingQueue<TensorRequest> requests = new LinkedBlockingQueue<>();
    fixture.requests = requests::add;
    TensorServer server = fixture.listen(address(unix), fixture.serverOptions);
    TensorClient client = fixture.connect(server);
    List<Transfer<ReceivedTensor>> fetches =
        IntStream.range(0, COUNT).mapToObj(i -> client.fetch("k" + i)).toList();
    Fixture.await(() -> requests.size() == COUNT);
    requests.forEach(request -> request.respond(reply));
    server.close();

    for (Transfer<ReceivedTensor> fetch : fetches) {
      try (ReceivedTensor received = fetch.join()) {
        assertThat(Arrays.equals(Fixture.contents(received.tensor().bytes(0)), contents)).isTrue();
      }
    }
  }

  @Test
  void aWriteAfterATensorWaitsForItAndSoDoesTheCloseThatFollows() throws Exception {
    TensorServer server = fixture.serve(Fixture.LOOPBACK, fixture.serverOptions);
    Channel channel =
        new OwnPipeline(fixture)
            .connect(server.address(), HurrayHandler.client(fixture.clientOptions));
    Tensor tensor = fixture.tensor(fixture.clientMemory, Fixture.random(1 << 20));
    List<ChannelFuture> writes =
        IntStream.range(0, COUNT)
            .mapToObj(i -> channel.write(OutgoingTensor.of("k" + i, tensor)))
            .toList();
    CompletableFuture<Boolean> inOrder = new CompletableFuture<>();
    channel
        .writeAndFlush(Unpooled.EMPTY_BUFFER)
        .addListener(
            ignored -> inOrder.complete(writes.stream().allMatch(ChannelFuture::isSuccess)))
        .addListener(ChannelFutureListener.CLOSE);
    channel.closeFuture().sync();

    assertThat(inOrder.join()).isTrue();
    assertThat(fixture.store.keys()).hasSize(COUNT);
  }

  @Test
  void aHandlerThatClosesItsChannelStillAcknowledgesWhatItTook() throws Exception {
    OwnPipeline own = new OwnPipeline(fixture);
    Address address =
        own.listen(
            pipeline ->
                pipeline.addLast(
                    HurrayHandler.server(fixture.serverOptions),
                    OwnPipeline.taking(ignored -> pipeline.close().addListener(closed -> {}))));
    TensorClient client = fixture.closeLater(TensorClient.connect(address, fixture.clientOptions));

    assertThat(client.put("k", fixture.tensor(fixture.clientMemory, new byte[1])).join())
        .isNotNull();
    client.whenClosed().join();
  }
}
