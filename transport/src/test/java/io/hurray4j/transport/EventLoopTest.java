package io.hurray4j.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.internal.connection.Workers;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.util.concurrent.BlockingOperationException;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The event loop is never blocked, and its settings stay the application's. */
class EventLoopTest {
  @RegisterExtension final Fixture fixture = new Fixture();

  @Test
  void waitingForATransferInACallbackThrowsAndClosingThereIsLegal() throws Exception {
    BlockingQueue<TensorRequest> requests = new LinkedBlockingQueue<>();
    fixture.requests = requests::add;
    TensorClient client =
        TensorClient.connect(
            fixture.listen(Fixture.LOOPBACK, fixture.serverOptions).address(),
            fixture.clientOptions);
    Tensor tensor = fixture.tensor(fixture.clientMemory, new byte[1]);
    CompletableFuture<List<Throwable>> thrown =
        client
            .fetch("k")
            .thenApply(
                fetched -> {
                  fetched.close();
                  List<Throwable> all =
                      List.of(
                          catchThrowable(client.put("a", tensor)::join),
                          catchThrowable(client.put("b", tensor).thenApply(Receipt::path)::get),
                          catchThrowable(() -> client.ping().get(1, TimeUnit.MINUTES)),
                          catchThrowable(client.whenClosed()::join));
                  client.close();
                  return all;
                });
    requests.take().respond(tensor);

    assertThat(thrown.get(20, TimeUnit.SECONDS))
        .hasOnlyElementsOfType(BlockingOperationException.class);
    client.close();
    assertThat(fixture.inbox).extracting(ReceivedTensor::key).containsExactly("a", "b");
  }

  @Test
  void autoReadStaysOffAfterAPauseForAPeerThatDidNotRead() throws Exception {
    EmbeddedChannel client = new EmbeddedChannel(HurrayHandler.client(fixture.clientOptions));
    EmbeddedChannel server = new EmbeddedChannel(HurrayHandler.server(fixture.serverOptions));
    server.writeInbound(client.<ByteBuf>readOutbound());
    server.unsafe().outboundBuffer().setUserDefinedWritability(1, false);
    ByteBuf pings = Unpooled.buffer();
    while (pings.readableBytes() < 5 << 20) {
      pings.writeIntLE(0x0A).writeIntLE(1).writeIntLE(0);
    }
    int pingBytes = pings.readableBytes();
    server.releaseOutbound();
    server.writeInbound(pings);
    assertThat(server.config().isAutoRead()).as("during the pause").isTrue();

    server.config().setAutoRead(false);
    server.unsafe().outboundBuffer().setUserDefinedWritability(1, true);
    server.runPendingTasks();

    assertThat(server.config().isAutoRead()).isFalse();
    assertThat(
            server.outboundMessages().stream()
                .mapToInt(pongs -> ((ByteBuf) pongs).readableBytes())
                .sum())
        .isEqualTo(pingBytes);
    client.finishAndReleaseAll();
    server.finishAndReleaseAll();
  }

  @Test
  void aChannelThatHasMovedOwesNothingToItsEarlierLoop() throws Exception {
    OwnPipeline own = new OwnPipeline(fixture);
    HurrayHandler client = HurrayHandler.client(fixture.clientOptions);
    Channel channel =
        own.connect(fixture.listen(Fixture.LOOPBACK, fixture.serverOptions).address(), client);
    client.ping().join();
    EventLoop earlier = channel.eventLoop();
    channel.deregister().sync();
    CompletableFuture<Void> resume = new CompletableFuture<>();
    earlier.execute(resume::join);
    try {
      CompletableFuture<?> ping = client.ping(); // Its task is given to the earlier loop.
      own.loops.register(channel).sync();
      assertThat(channel.eventLoop()).isNotSameAs(earlier);
      ping.get(10, TimeUnit.SECONDS);
    } finally {
      resume.complete(null);
    }
  }

  @Test
  void aDriversFreeLeavesAnEventLoopWhateverMadeItsThread() throws Exception {
    CompletableFuture<String> thread = new CompletableFuture<>();
    new OwnPipeline(fixture)
        .loops.execute(() -> Workers.free(() -> thread.complete(Thread.currentThread().getName())));
    assertThat(thread.join()).startsWith("hurray4j-worker");
  }
}
