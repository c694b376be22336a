package io.hurray4j.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.util.concurrent.DefaultEventExecutor;
import io.netty.util.concurrent.DefaultEventExecutorGroup;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.EventExecutorGroup;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** In a pipeline of the application's own, a put succeeds only if a handler took it. */
class AcknowledgementTest {
  @RegisterExtension final Fixture fixture = new Fixture();
  private final OwnPipeline own = new OwnPipeline(fixture);
  private final List<String> taken = new CopyOnWriteArrayList<>();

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
  @SuppressWarnings("deprecation") // Netty still runs handlers on other executors.
  void soDoesOneOnAnotherExecutor() throws Exception {
    EventExecutorGroup others = new DefaultEventExecutorGroup(2);
    TensorClient client =
        connectTo(
            pipeline ->
                pipeline.addLast(others, throwingOnBadKeys()).addLast(OwnPipeline.swallowing()));
    try {
      assertOnlyBadKeysFail(client);
    } finally {
      own.accepted.take().close().sync();
      own.loops.shutdownGracefully(50, 5000, TimeUnit.MILLISECONDS).sync();
      others.shutdownGracefully(0, 5, TimeUnit.SECONDS).sync();
    }
  }

  /**
   * Returns a put that a handler on another executor has deferred, and that was still being
   * delivered there when {@code meanwhile} was given that handler's context.
   */
  @SuppressWarnings("deprecation") // Netty still runs handlers on other executors.
  private ReceivedTensor deferredDuring(Consumer<ChannelHandlerContext> meanwhile)
      throws Exception {
    EventExecutor other = new DefaultEventExecutor();
    CompletableFuture<ChannelHandlerContext> arrived = new CompletableFuture<>();
    CompletableFuture<Void> goOn = new CompletableFuture<>();
    ChannelHandler deferring =
        new ChannelInboundHandlerAdapter() {
          @Override
          public void channelRead(ChannelHandlerContext ctx, Object message) {
            ((ReceivedTensor) message).defer();
            fixture.inbox.add((ReceivedTensor) message);
            arrived.complete(ctx);
            goOn.join();
          }
        };
    Transfer<Receipt> put =
        put(
            connectTo(pipeline -> pipeline.addLast(other, deferring, OwnPipeline.swallowing())),
            "k");
    ChannelHandlerContext ctx = arrived.get();
    try {
      // The loop cannot end the delivery until the other executor has run all that this causes.
      ctx.channel()
          .eventLoop()
          .submit(
              () -> {
                meanwhile.accept(ctx);
                goOn.complete(null);
                return other.submit(() -> {}).await(10, TimeUnit.SECONDS);
              })
          .sync();
      assertThatThrownBy(put::join).isInstanceOf(CompletionException.class);
      return fixture.take();
    } finally {
      ctx.channel().close().sync();
      own.loops.shutdownGracefully(50, 5000, TimeUnit.MILLISECONDS).sync();
      other.shutdownGracefully(0, 5, TimeUnit.SECONDS).sync();
    }
  }

  @Test
  void aConnectionThatBreaksDuringADeliveryLeavesTheTensorWithItsHandler() throws Exception {
    ReceivedTensor put =
        deferredDuring(ctx -> ctx.pipeline().fireExceptionCaught(new IOException("reset")));
    assertThat(Fixture.contents(put.tensor().bytes(0))).isEqualTo(Fixture.random(9));
    put.refuse("too late");
  }

  @Test
  void aDeferredPutThatAnotherExceptionHasRefusedMayStillBeAnswered() throws Exception {
    ReceivedTensor put = deferredDuring(ctx -> ctx.fireExceptionCaught(new IOException("other")));
    assertThatCode(() -> put.refuse("too late")).doesNotThrowAnyException();
  }

  @Test
  void aPutThatNoHandlerTakesIsRefusedUntilOneIsAdded() throws Exception {
    TensorClient client = connectTo(_ -> {});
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
