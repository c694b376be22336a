package io.hurray4j.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.runtime.Tensor;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.handler.flow.FlowControlHandler;
import io.netty.handler.flush.FlushConsolidationHandler;
import io.netty.handler.logging.LoggingHandler;
import io.netty.handler.stream.ChunkedWriteHandler;
import io.netty.handler.timeout.IdleStateEvent;
import io.netty.handler.timeout.IdleStateHandler;
import io.netty.handler.timeout.ReadTimeoutHandler;
import io.netty.handler.timeout.WriteTimeoutHandler;
import io.netty.handler.traffic.ChannelTrafficShapingHandler;
import io.netty.util.concurrent.DefaultEventExecutor;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.GlobalEventExecutor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Acknowledgements and closing stay true beside Netty's own handlers, wherever those stand. */
class NettyHandlersTest {
  @RegisterExtension final Fixture fixture = new Fixture();
  private final EventExecutor other = new DefaultEventExecutor();

  {
    // It has failed already if the loops stopped under a busy pipeline.
    fixture.closeLater(() -> other.shutdownGracefully(0, 5, SECONDS).await());
  }

  private final OwnPipeline own = new OwnPipeline(fixture);
  private final List<String> kept = new CopyOnWriteArrayList<>();

  private static ChannelHandler netty(String kind) {
    return switch (kind) {
      case "flow" -> new FlowControlHandler();
      case "write shaper" -> new ChannelTrafficShapingHandler(2 << 20, 0);
      case "read shaper" -> new ChannelTrafficShapingHandler(0, 2 << 20);
      case "flush" -> new FlushConsolidationHandler(256, true);
      case "chunked" -> new ChunkedWriteHandler();
      case "idle" -> new IdleStateHandler(60, 60, 60);
      case "write timeout" -> new WriteTimeoutHandler(60);
      default -> new LoggingHandler();
    };
  }

  static Stream<Arguments> placements() {
    return Stream.of(
            "flow",
            "write shaper",
            "read shaper",
            "flush",
            "chunked",
            "idle",
            "write timeout",
            "log")
        .flatMap(
            kind -> Stream.of("ahead", "after", "off the loop").map(at -> Arguments.of(kind, at)));
  }

  @SuppressWarnings("deprecation") // Netty still runs handlers on other executors.
  private Address listen(String kind, String at, ChannelHandler last) throws Exception {
    return own.listen(
        pipeline -> {
          pipeline.addLast(HurrayHandler.server(fixture.serverOptions));
          if (at.equals("ahead")) {
            pipeline.addFirst(netty(kind));
          } else {
            pipeline.addLast(netty(kind));
          }
          pipeline.addLast(at.equals("off the loop") ? other : null, last);
          pipeline.addLast(OwnPipeline.swallowing());
        });
  }

  private TensorClient connect(Address address) throws IOException {
    return fixture.closeLater(TensorClient.connect(address, fixture.clientOptions));
  }

  private TensorClient connectTo(Consumer<ChannelPipeline> later) throws Exception {
    return connect(
        own.listen(
            pipeline ->
                later.accept(pipeline.addLast(HurrayHandler.server(fixture.serverOptions)))));
  }

  private Tensor tensor(int bytes) {
    return fixture.tensor(fixture.clientMemory, Fixture.random(bytes));
  }

  /** Returns a slow consumer, which stops reading for a moment after each put. */
  private static ChannelHandler slowly(Consumer<ReceivedTensor> action) {
    return new SimpleChannelInboundHandler<ReceivedTensor>() {
      @Override
      protected void channelRead0(ChannelHandlerContext ctx, ReceivedTensor put) {
        ctx.channel().config().setAutoRead(false);
        var unused =
            ctx.executor()
                .schedule(() -> ctx.channel().config().setAutoRead(true), 1, MILLISECONDS);
        action.accept(put);
      }
    };
  }

  private void judge(ReceivedTensor put) {
    switch (Integer.parseInt(put.key()) % 3) {
      case 0 -> put.refuse("no");
      case 1 -> throw new IllegalStateException("on purpose");
      default -> kept.add(put.key());
    }
  }

  private void assertEachPutGetsItsOwnAnswer(TensorClient client) throws Exception {
    Tensor tensor = tensor(9);
    List<Transfer<Receipt>> puts =
        IntStream.range(0, 30).mapToObj(i -> client.put(Integer.toString(i), tensor)).toList();
    for (int i = 0; i < puts.size(); i++) {
      if (i % 3 == 2) {
        puts.get(i).get(20, SECONDS);
        assertThat(kept).contains(Integer.toString(i));
      } else {
        assertThat(Fixture.refusal(puts.get(i).orTimeout(20, SECONDS)))
            .hasMessageEndingWith(i % 3 == 0 ? ": no" : ": the receiving application failed");
      }
    }
  }

  @ParameterizedTest
  @MethodSource("placements")
  void aPutIsAnsweredByTheHandlerThatTakesIt(String kind, String at) throws Exception {
    assertEachPutGetsItsOwnAnswer(connect(listen(kind, at, slowly(this::judge))));
  }

  @ParameterizedTest
  @ValueSource(strings = {"flow", "write shaper", "flush", "idle"})
  @SuppressWarnings("deprecation") // Netty still runs handlers on other executors.
  void soIsOneWhereOurOwnHandlerIsOffTheLoop(String kind) throws Exception {
    Address address =
        own.listen(
            pipeline ->
                pipeline
                    .addLast(netty(kind))
                    .addLast(other, HurrayHandler.server(fixture.serverOptions))
                    .addLast(netty(kind), slowly(this::judge), OwnPipeline.swallowing()));
    assertEachPutGetsItsOwnAnswer(connect(address));
  }

  @Test
  void soIsOneThatTheApplicationsOwnQueueHasLookedAt() throws Exception {
    ChannelHandler delaying =
        new ChannelInboundHandlerAdapter() {
          @Override
          public void channelRead(ChannelHandlerContext ctx, Object message) {
            long delay = ((ReceivedTensor) message).key().length();
            var unused =
                ctx.executor().schedule(() -> ctx.fireChannelRead(message), delay, MILLISECONDS);
          }
        };
    assertEachPutGetsItsOwnAnswer(
        connectTo(
            pipeline ->
                pipeline.addLast(
                    delaying, OwnPipeline.taking(this::judge), OwnPipeline.swallowing())));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aPutThatIsKeptAheadOfAnotherReaderIsAcceptedOnceItHasBeenUsed(boolean looksAtOnce)
      throws Exception {
    ChannelHandler keeping =
        new ChannelInboundHandlerAdapter() {
          @Override
          public void channelRead(ChannelHandlerContext ctx, Object message) {
            kept.add(looksAtOnce ? ((ReceivedTensor) message).key() : "unseen");
            fixture.inbox.add((ReceivedTensor) message);
          }
        };
    ChannelHandler reader =
        new ChannelInboundHandlerAdapter() {
          @Override
          public void channelRead(ChannelHandlerContext ctx, Object message) {}
        };
    TensorClient client = connectTo(pipeline -> pipeline.addLast(keeping, reader));
    Transfer<Receipt> put = client.put("k", tensor(9));
    ReceivedTensor received = fixture.take();
    if (!looksAtOnce) {
      client.ping().join();
      assertThat(put).isNotDone();
      received.close();
    }
    put.get(20, SECONDS);
  }

  @Test
  void aQueuedPutDoesNotOvertakeOneThatAStoreIsCopying() throws Exception {
    ChannelHandler storing =
        new ChannelInboundHandlerAdapter() {
          @Override
          public void channelRead(ChannelHandlerContext ctx, Object message) {
            fixture.store.accept((ReceivedTensor) message);
          }
        };
    List<Object> queued = new ArrayList<>();
    ChannelHandler gathering =
        new ChannelInboundHandlerAdapter() {
          @Override
          public void channelRead(ChannelHandlerContext ctx, Object message) {
            queued.add(message);
            if (queued.size() == 2) {
              queued.forEach(ctx::fireChannelRead);
            }
          }
        };
    TensorClient client = connectTo(pipeline -> pipeline.addLast(gathering, storing));
    Transfer<Receipt> large = client.put("k", tensor(16 << 20));
    client.put("k", tensor(9)).get(20, SECONDS);
    large.get(20, SECONDS);
    assertThat(fixture.store.byteSize()).isEqualTo(9);
  }

  @ParameterizedTest
  @MethodSource("placements")
  void closingWaitsForWhatAHandlerHolds(String kind, String at) throws Exception {
    Tensor reply = tensor(300_000);
    ChannelHandler closing =
        new SimpleChannelInboundHandler<TensorRequest>() {
          @Override
          protected void channelRead0(ChannelHandlerContext ctx, TensorRequest request) {
            request.respond(reply);
            var unused = ctx.close();
          }
        };
    TensorClient client = connect(listen(kind, at, closing));
    assertThat(Fixture.fetched(client, "k")).isEqualTo(Fixture.random(300_000));
    client.whenClosed().get(20, SECONDS);
  }

  @ParameterizedTest
  @MethodSource("placements")
  @SuppressWarnings("deprecation") // Netty still runs handlers on other executors.
  void aClientThatWritesAndClosesLosesNothing(String kind, String at) throws Exception {
    Channel channel =
        own.connect(
            fixture.listen(Fixture.LOOPBACK, fixture.serverOptions).address(),
            HurrayHandler.client(fixture.clientOptions));
    if (at.equals("ahead")) {
      channel.pipeline().addFirst(netty(kind));
    } else {
      channel.pipeline().addLast(at.equals("after") ? null : other, netty(kind));
    }
    var put = channel.writeAndFlush(OutgoingTensor.of("k", tensor(200_000)));
    channel.close().get(20, SECONDS);
    put.get(20, SECONDS);
    assertThat(Fixture.contents(fixture.take().tensor().bytes(0)))
        .isEqualTo(Fixture.random(200_000));
  }

  @Test
  void nothingOfOursStaysInThePipelineBetweenPuts() throws Exception {
    TensorClient client = connectTo(pipeline -> {});
    Channel channel = own.accepted.take();
    ChannelPipeline pipeline = channel.pipeline();
    List<String> before = channel.eventLoop().submit(pipeline::names).get();
    for (int i = 0; i < 20; i++) {
      channel.eventLoop().submit(() -> pipeline.addLast(OwnPipeline.taking(put -> {}))).sync();
      client.put("k", tensor(9)).join();
      channel.eventLoop().submit(pipeline::removeLast).sync();
      assertThat(pipeline.names()).isEqualTo(before);
    }
  }

  @Test
  void nothingPilesUpThereWhileAPutWaitsInAQueue() throws Exception {
    ChannelHandler holdingOne =
        new ChannelInboundHandlerAdapter() {
          @Override
          public void channelRead(ChannelHandlerContext ctx, Object message) {
            if (fixture.inbox.isEmpty()) {
              fixture.inbox.add((ReceivedTensor) message);
            } else {
              ctx.fireChannelRead(message);
            }
          }
        };
    TensorClient client =
        connectTo(pipeline -> pipeline.addLast(holdingOne, OwnPipeline.taking(put -> {})));
    Channel channel = own.accepted.take();
    ChannelPipeline pipeline = channel.pipeline();
    Transfer<Receipt> waiting = client.put("k", tensor(9));
    for (int i = 0; i < 30; i++) {
      channel.eventLoop().submit(() -> pipeline.addLast("job", new LoggingHandler())).sync();
      client.put("k", tensor(9)).join();
      channel.eventLoop().submit(() -> pipeline.remove("job")).sync();
    }
    assertThat(pipeline.names()).hasSizeLessThan(13);
    assertThat(waiting).isNotDone();
    fixture.take().accept();
    waiting.get(20, SECONDS);
  }

  @Test
  void withHalfClosureAPutFailsAsSoonAsTheServerHasGone() throws Exception {
    fixture.puts =
        put -> {
          put.defer();
          fixture.inbox.add(put);
        };
    TensorServer server = fixture.listen(Fixture.LOOPBACK, fixture.serverOptions);
    Channel channel = own.connect(server.address(), HurrayHandler.client(fixture.clientOptions));
    channel.config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
    var put = channel.writeAndFlush(OutgoingTensor.of("k", tensor(9)));
    fixture.take();
    server.abort();
    assertThatThrownBy(() -> put.get(10, SECONDS)).hasCauseInstanceOf(IOException.class);
    channel.closeFuture().get(10, SECONDS);
  }

  @Test
  void idleHandlersAfterOursCountTheTrafficThatTheyCannotSee() throws Exception {
    HurrayHandler client = HurrayHandler.client(fixture.clientOptions);
    Channel channel =
        own.connect(fixture.listen(Fixture.LOOPBACK, fixture.serverOptions).address(), client);
    client.ping().join();
    BlockingQueue<Object> events = new LinkedBlockingQueue<>();
    channel
        .pipeline()
        .addLast(
            new IdleStateHandler(0, 1, 0),
            new ReadTimeoutHandler(1500, MILLISECONDS),
            new ChannelInboundHandlerAdapter() {
              @Override
              public void userEventTriggered(ChannelHandlerContext ctx, Object event) {
                events.add(event);
              }
            },
            OwnPipeline.swallowing());
    for (long end = System.nanoTime() + SECONDS.toNanos(2); System.nanoTime() - end < 0; ) {
      client.ping().join();
      Thread.sleep(10);
    }
    assertThat(events).isEmpty();
    assertThat(events.poll(20, SECONDS)).isInstanceOf(IdleStateEvent.class);
    channel.closeFuture().get(20, SECONDS);
  }

  @Test
  void aChannelGroupSendsOneTensorOnEachChannel() throws Exception {
    Address address = fixture.listen(Fixture.LOOPBACK, fixture.serverOptions).address();
    ChannelGroup group = new DefaultChannelGroup(GlobalEventExecutor.INSTANCE);
    for (int i = 0; i < 3; i++) {
      group.add(own.connect(address, HurrayHandler.client(fixture.clientOptions)));
    }
    OutgoingTensor outgoing;
    try (Tensor tensor = tensor(70_000)) {
      outgoing = OutgoingTensor.of("k", tensor);
    }
    group.writeAndFlush(outgoing).sync();
    for (int i = 0; i < 3; i++) {
      assertThat(Fixture.contents(fixture.take().tensor().bytes(0)))
          .isEqualTo(Fixture.random(70_000));
    }
    assertThat(group.iterator().next().writeAndFlush(outgoing).await().cause())
        .hasMessageContaining("has been written already");
  }
}
