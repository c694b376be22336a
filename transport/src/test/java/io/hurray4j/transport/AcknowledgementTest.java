package io.hurray4j.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.util.concurrent.DefaultEventExecutor;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** In a pipeline of the application's own, a put succeeds only if a handler took it. */
class AcknowledgementTest {
  @RegisterExtension final Fixture fixture = new Fixture();
  private final OwnPipeline own = new OwnPipeline(fixture);
  private final List<String> taken = new CopyOnWriteArrayList<>();
  private final EventExecutor other = new DefaultEventExecutor();

  @AfterEach
  void stopTheLoopsBeforeTheOtherExecutor() throws InterruptedException {
    own.loops.shutdownGracefully(50, 5000, TimeUnit.MILLISECONDS).sync();
    // It has failed already if a test has stopped the loops under a busy pipeline.
    other.shutdownGracefully(0, 5, TimeUnit.SECONDS).await();
  }

  @SuppressWarnings("deprecation") // Netty still runs handlers on other executors.
  private ChannelPipeline addOffLoop(ChannelPipeline pipeline, ChannelHandler handler) {
    return pipeline.addLast(other, handler);
  }

  private TensorClient connectTo(Consumer<ChannelPipeline> handlers) throws Exception {
    Address address =
        own.listen(
            pipeline ->
                handlers.accept(pipeline.addLast(HurrayHandler.server(fixture.serverOptions))));
    return fixture.closeLater(TensorClient.connect(address, fixture.clientOptions));
  }

  private Transfer<Receipt> put(TensorClient client, String key) {
    return client.put(key, fixture.tensor(fixture.clientMemory, Fixture.random(9)));
  }

  private ChannelHandler throwingOnBadKeys() {
    return OwnPipeline.taking(
        tensor -> {
          if (tensor.key().startsWith("bad")) {
            throw new IllegalStateException("a secret of the server's");
          }
          taken.add(tensor.key());
        });
  }

  private void assertOnlyBadKeysFail(TensorClient client) {
    List<String> keys =
        IntStream.range(0, 40).mapToObj(i -> (i % 3 == 0 ? "bad" : "good") + i).toList();
    List<Transfer<Receipt>> puts = keys.stream().map(key -> put(client, key)).toList();
    for (int i = 0; i < keys.size(); i++) {
      if (keys.get(i).startsWith("bad")) {
        assertThat(Fixture.refusal(puts.get(i)))
            .hasMessage("TENSOR_REFUSED: the receiving application failed");
      } else {
        puts.get(i).join();
        assertThat(taken).contains(keys.get(i));
      }
    }
  }

  @Test
  void aHandlerThatThrowsRefusesThePutThoughALaterOneSwallowsTheException() throws Exception {
    assertOnlyBadKeysFail(
        connectTo(pipeline -> pipeline.addLast(throwingOnBadKeys(), OwnPipeline.swallowing())));
  }

  @Test
  void soDoesOneOnAnotherExecutor() throws Exception {
    assertOnlyBadKeysFail(
        connectTo(
            pipeline ->
                addOffLoop(pipeline, throwingOnBadKeys()).addLast(OwnPipeline.swallowing())));
  }

  @Test
  void aPutThatTheLastHandlerPassesOnFromAnotherExecutorIsRefused() throws Exception {
    TensorClient client =
        connectTo(pipeline -> addOffLoop(pipeline, new ChannelInboundHandlerAdapter()));
    for (int i = 0; i < 20; i++) {
      assertThat(Fixture.refusal(put(client, "k")))
          .hasMessage("TENSOR_REFUSED: no handler took it");
    }
  }

  /** Defers a put on the other executor, and stays in that delivery until it is told to go on. */
  private final class Lingering extends ChannelInboundHandlerAdapter {
    private final CompletableFuture<ChannelHandlerContext> arrived = new CompletableFuture<>();
    private final CompletableFuture<Void> goOn = new CompletableFuture<>();
    private Transfer<Receipt> put;

    @Override
    public void channelRead(ChannelHandlerContext ctx, Object message) {
      ((ReceivedTensor) message).defer();
      fixture.inbox.add((ReceivedTensor) message);
      arrived.complete(ctx);
      goOn.join();
    }

    ChannelHandlerContext awaitPut() throws Exception {
      put =
          put(
              connectTo(pipeline -> addOffLoop(pipeline, this).addLast(OwnPipeline.swallowing())),
              "k");
      return arrived.get();
    }

    /** Returns once the other executor has run all that is queued. */
    ReceivedTensor finish() throws InterruptedException {
      Future<?> last = other.submit(() -> {});
      goOn.complete(null);
      last.sync();
      return fixture.take();
    }

    /** Runs both on the event loop, which so cannot end the delivery in between. */
    ReceivedTensor finishAfter(Consumer<ChannelHandlerContext> meanwhile) throws Exception {
      ChannelHandlerContext ctx = awaitPut();
      Callable<ReceivedTensor> both =
          () -> {
            meanwhile.accept(ctx);
            return finish();
          };
      return ctx.channel().eventLoop().submit(both).get();
    }
  }

  @Test
  void aConnectionThatBreaksDuringADeliveryLeavesTheTensorWithItsHandler() throws Exception {
    ReceivedTensor put =
        new Lingering()
            .finishAfter(ctx -> ctx.pipeline().fireExceptionCaught(new IOException("reset")));
    assertThat(Fixture.contents(put.tensor().bytes(0))).isEqualTo(Fixture.random(9));
    put.refuse("too late");
  }

  @Test
  void soDoesOneThatBreaksWithinAHandlerOnTheEventLoop() throws Exception {
    ChannelHandler keeping =
        new ChannelInboundHandlerAdapter() {
          @Override
          public void channelRead(ChannelHandlerContext ctx, Object message) {
            ctx.pipeline().fireExceptionCaught(new IOException("reset"));
            fixture.inbox.add((ReceivedTensor) message);
          }
        };
    var unused =
        put(connectTo(pipeline -> pipeline.addLast(keeping, OwnPipeline.swallowing())), "k");
    assertThat(Fixture.contents(fixture.take().tensor().bytes(0))).isEqualTo(Fixture.random(9));
  }

  @Test
  void soDoesAnEventLoopThatStops() throws Exception {
    Lingering handler = new Lingering();
    handler.awaitPut();
    own.loops.shutdownGracefully(0, 5, TimeUnit.SECONDS).sync();
    assertThat(Fixture.contents(handler.finish().tensor().bytes(0))).isEqualTo(Fixture.random(9));
  }

  @Test
  void anExceptionThatFollowsADeliveryDoesNotRefuseItsPut() throws Exception {
    Lingering handler = new Lingering();
    handler.finishAfter(ctx -> ctx.fireExceptionCaught(new IOException("other"))).accept();
    assertThat(handler.put.join().path()).isEqualTo(TransferPath.SOCKET);
  }

  @Test
  void aPutThatNoHandlerTakesIsRefusedUntilOneIsAdded() throws Exception {
    TensorClient client = connectTo(ignored -> {});
    assertThat(Fixture.refusal(put(client, "k"))).hasMessage("TENSOR_REFUSED: no handler took it");

    Channel channel = own.accepted.take();
    ChannelPipeline pipeline = channel.pipeline();
    channel.eventLoop().submit(() -> pipeline.addLast(new ChannelInboundHandlerAdapter())).sync();
    assertThat(Fixture.refusal(put(client, "k"))).hasMessage("TENSOR_REFUSED: no handler took it");

    channel
        .eventLoop()
        .submit(() -> pipeline.addLast(throwingOnBadKeys(), OwnPipeline.swallowing()))
        .sync();
    assertOnlyBadKeysFail(client);
  }

  @Test
  void aHandlerThatIsAddedDuringADeliveryIsWatchedToo() throws Exception {
    ChannelHandler adding =
        new ChannelInboundHandlerAdapter() {
          @Override
          public void channelRead(ChannelHandlerContext ctx, Object message) {
            ctx.pipeline().addLast(throwingOnBadKeys(), OwnPipeline.swallowing()).remove(this);
            ctx.fireChannelRead(message);
          }
        };
    assertOnlyBadKeysFail(connectTo(pipeline -> pipeline.addLast(adding)));
  }

  @Test
  void aTensorThatAHandlerKeepsOpenIsAccepted() throws Exception {
    ChannelHandler keeping =
        new ChannelInboundHandlerAdapter() {
          @Override
          public void channelRead(ChannelHandlerContext ctx, Object message) {
            fixture.inbox.add((ReceivedTensor) message);
          }
        };
    put(connectTo(pipeline -> pipeline.addLast(keeping)), "k").join();
    assertThat(Fixture.contents(fixture.take().tensor().bytes(0))).isEqualTo(Fixture.random(9));
  }
}
