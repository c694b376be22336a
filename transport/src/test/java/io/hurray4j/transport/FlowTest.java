package io.hurray4j.transport;

import static io.hurray4j.transport.Fixture.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.interop.DescriptorBudget;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.embedded.EmbeddedChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Two handlers joined by hand, so that a test decides when each frame crosses. */
class FlowTest {
  private static final int MIB = 1 << 20;

  @RegisterExtension final Fixture fixture = new Fixture();
  private HurrayHandler handler;
  private End client;
  private End server;

  /** A channel that takes one large frame, and then no more until it is stepped. */
  private static final class End extends EmbeddedChannel {
    int flushes;

    End(HurrayHandler handler) {
      pipeline()
          .addLast(
              new ChannelOutboundHandlerAdapter() {
                @Override
                public void write(ChannelHandlerContext ctx, Object msg, ChannelPromise promise) {
                  if (((ByteBuf) msg).readableBytes() >= MIB) {
                    setOpen(false);
                  }
                  var unused = ctx.write(msg, promise);
                }

                @Override
                public void flush(ChannelHandlerContext ctx) {
                  flushes++;
                  ctx.flush();
                }
              },
              handler);
    }

    void setOpen(boolean open) {
      unsafe().outboundBuffer().setUserDefinedWritability(1, open);
    }

    void sendTo(End peer) {
      setOpen(true);
      runPendingTasks();
      for (Object bytes = readOutbound(); bytes != null; bytes = readOutbound()) {
        peer.writeInbound(bytes);
      }
    }
  }

  private void join(TransportOptions clientOptions, TransportOptions serverOptions) {
    join(clientOptions, HurrayHandler.server(serverOptions));
  }

  private void join(TransportOptions clientOptions, HurrayHandler serverHandler) {
    handler = HurrayHandler.client(clientOptions);
    client = new End(handler);
    server = new End(serverHandler);
    fixture.closeLater((AutoCloseable) client::finishAndReleaseAll);
    fixture.closeLater((AutoCloseable) server::finishAndReleaseAll);
    step();
  }

  private void step() {
    client.sendTo(server);
    server.sendTo(client);
  }

  private <T> T finish(CompletableFuture<T> transfer) {
    for (int i = 0; i < 100 && !transfer.isDone(); i++) {
      step();
    }
    return transfer.getNow(null);
  }

  private Tensor zeros(Allocator allocator, int size) {
    return fixture.closeLater(
        Tensor.wrap(ElementType.UINT8, Shape.of(size), allocator.allocate(size)));
  }

  private Transfer<Receipt> put(String key, int size) {
    try (Tensor tensor = zeros(fixture.clientMemory, size)) {
      return handler.put(OutgoingTensor.of(key, tensor));
    }
  }

  private List<String> keysReceived() {
    return server.inboundMessages().stream()
        .map(tensor -> ((ReceivedTensor) tensor).key())
        .toList();
  }

  @Test
  void aSmallPutOvertakesLargeOnesWhoseProgressShows() {
    join(fixture.clientOptions, fixture.serverOptions);
    List<Transfer<Receipt>> large =
        IntStream.range(0, 6).mapToObj(i -> put("large" + i, 3 * MIB)).toList();
    step();
    assertThat(large.getFirst().transferredBytes())
        .isBetween(1L, large.getFirst().totalBytes() - 1);
    finish(put("small", 9));
    assertThat(keysReceived()).containsExactly("small");
    assertThat(fixture.serverMemory.liveCount()).as("four large ones go at once").isEqualTo(5);
    large.forEach(put -> assertThat(finish(put)).isNotNull());
  }

  @Test
  void withNoInterleavingTransfersKeepTheirOrder() {
    join(fixture.clientOptions.withInterleaving(false), fixture.serverOptions);
    var unused = put("large", 3 * MIB);
    finish(put("small", 9));
    assertThat(keysReceived()).containsExactly("large", "small");
  }

  @Test
  void aSmallReplyOvertakesALargeOneAndIsReadFromThePipeline() {
    join(fixture.clientOptions, fixture.serverOptions);
    ChannelFuture large = client.write(Fetch.of("large"));
    ChannelFuture small = client.writeAndFlush(Fetch.of("small"));
    step();
    server.<TensorRequest>readInbound().respond(zeros(fixture.serverMemory, 8 * MIB));
    step();
    server.<TensorRequest>readInbound().respond(zeros(fixture.serverMemory, 9));
    step();
    step();
    assertThat(List.of(small.isSuccess(), large.isDone())).containsExactly(true, false);
    assertThat(fixture.closeLater(client.<ReceivedTensor>readInbound()).key()).isEqualTo("small");
    large.cancel(false);
    step();
    assertThat(fixture.clientMemory.liveCount()).isEqualTo(1);
  }

  @Test
  void aHundredTransfersCancelledMidwayFitABudgetForTen() {
    int size = 4 * MIB;
    join(
        fixture.clientOptions.withMaxConnectionBytes(10L * size),
        fixture.serverOptions.withMaxConnectionBytes(10L * size));
    for (int i = 0; i < 100; i++) {
      Transfer<?> transfer = i % 2 == 0 ? put("k", size) : handler.fetch(Fetch.of("k"));
      step();
      if (i % 2 == 1) {
        try (Tensor reply = zeros(fixture.serverMemory, size)) {
          server.<TensorRequest>readInbound().respond(reply);
        }
        step();
        server.setOpen(true); // Another frame is on its way when the cancellation is sent.
        server.runPendingTasks();
      }
      assertThat(transfer.transferredBytes()).isBetween(1L, size - 1L);
      transfer.cancel(false);
      step();
    }
    assertThat(fixture.serverMemory.reservedBytes() + fixture.clientMemory.reservedBytes())
        .isZero();
    assertThat(handler.counters().refusals()).isEqualTo(Map.of(Rule.TRANSFER_CANCELLED, 100L));
    assertThat(finish(put("last", size))).isNotNull();
    step();
    passMinutes(client, 2);
    passMinutes(server, 2);
    assertThat(client.isOpen() && server.isOpen()).as("nothing is still owed").isTrue();
    assertThat(keysReceived()).containsExactly("last");
  }

  @Test
  void aTimeoutEndsTheTransferAndALateAnswerIsDropped() throws Exception {
    join(fixture.clientOptions.withMaxSendQueueBytes(1), fixture.serverOptions);
    Transfer<ReceivedTensor> fetch = handler.fetch(Fetch.of("k"));
    step();
    Thread.ofPlatform().start(() -> fetch.completeExceptionally(new TimeoutException())).join();
    step();
    assertThat(handler.isWritable()).isTrue();
    server.<TensorRequest>readInbound().respond(zeros(fixture.serverMemory, 9));
    long before = handler.counters().socketBytes();
    step();
    assertThat(handler.counters().socketBytes()).isEqualTo(before);
  }

  @Test
  void aFullSendQueueTellsTheSenderToWait() {
    join(fixture.clientOptions.withMaxSendQueueBytes(5 * MIB), fixture.serverOptions);
    var unused = put("a", 3 * MIB);
    assertThat(handler.isWritable()).isTrue();
    unused = put("b", 3 * MIB);
    assertThat(handler.isWritable()).isFalse();
    assertThatThrownBy(put("c", 1)::join).hasCauseInstanceOf(SendQueueFullException.class);
    CompletableFuture<Receipt> next = handler.whenWritable().thenCompose(room -> put("c", 1));
    assertThat(next).isNotDone();
    assertThat(finish(next)).isNotNull();
  }

  @Test
  void aShortageOfDescriptorsHoldsASenderBackOnlyWhileItsTensorsAreUnanswered() {
    join(fixture.clientOptions, fixture.serverOptions);
    Transfer<ReceivedTensor> unanswered = handler.fetch(Fetch.of("k"));
    int spent = spendDescriptors();
    try {
      assertThat(handler.isWritable()).isTrue();
      var unused = put("a", 9);
      assertThat(handler.isWritable()).isFalse();
      CompletableFuture<Boolean> room = handler.whenWritable().thenApply(ignored -> true);
      assertThat(room).isNotDone();

      assertThat(finish(room)).isTrue();
      assertThat(unanswered).isNotDone();
    } finally {
      DescriptorBudget.release(spent);
    }
  }

  @Test
  void aSenderGoesOnOnceOtherConnectionsHaveFreedDescriptors() {
    join(fixture.clientOptions, fixture.serverOptions);
    Transfer<Receipt> unanswered = put("a", 9);
    client.runPendingTasks();
    CompletableFuture<Void> room;
    int spent = spendDescriptors();
    try {
      room = handler.whenWritable();
      client.advanceTimeBy(1, TimeUnit.SECONDS);
      client.runPendingTasks();
      assertThat(room).isNotDone();
    } finally {
      DescriptorBudget.release(spent);
    }

    client.advanceTimeBy(1, TimeUnit.SECONDS);
    client.runPendingTasks();
    client.runPendingTasks();
    assertThat(room).isCompleted();
    assertThat(unanswered).isNotDone();
  }

  private static int spendDescriptors() {
    int spent = 0;
    while (!DescriptorBudget.SEGMENT.isRunningOut() && DescriptorBudget.SEGMENT.tryAcquire(1)) {
      spent++;
    }
    return spent;
  }

  @Test
  void aClientKeepsWithinTheLimitOnOpenStreams() {
    Limits two = Limits.defaults().withMaxOpenStreams(2);
    join(fixture.clientOptions.withLimits(two), fixture.serverOptions.withLimits(two));
    List<Transfer<Receipt>> puts =
        IntStream.range(0, 5).mapToObj(i -> put("k" + i, 2 * MIB)).toList();
    puts.forEach(put -> assertThat(finish(put)).isNotNull());
  }

  @Test
  void largePutsThatWaitForAStreamDoNotBlockTheCallThatHasIt() {
    TensorService service =
        TensorService.builder().asyncMethod("m", call -> call.respond(NamedTensors.of())).build();
    join(
        fixture.clientOptions.withLimits(Limits.defaults().withMaxOpenStreams(1)),
        HurrayHandler.server(fixture.serverOptions, service));
    NamedTensors inputs = NamedTensors.of("x", zeros(fixture.clientMemory, 2 * MIB));
    List<Transfer<?>> transfers =
        new ArrayList<>(List.of(handler.call("m", inputs), handler.call("m", inputs)));
    IntStream.range(0, 4).forEach(i -> transfers.add(put("k" + i, 2 * MIB)));

    transfers.forEach(transfer -> assertThat(finish(transfer)).isNotNull());
  }

  @Test
  void aRunOfSmallPutsIsOneWriteAndOneFlushOnEachSide() {
    join(fixture.clientOptions, fixture.serverOptions);
    client.flushes = 0;
    server.flushes = 0;
    for (int i = 0; i < 10; i++) {
      var unused = client.write(OutgoingTensor.of("k", zeros(fixture.clientMemory, 100)));
    }
    client.flush();
    assertThat(client.outboundMessages()).hasSize(1);
    client.sendTo(server);
    assertThat(server.outboundMessages()).hasSize(1);
    assertThat(List.of(client.flushes, server.flushes)).containsOnly(1);
  }

  @Test
  void aServerWithTheZeroCopyPolicyRefusesBeforeItAllocates() {
    join(fixture.clientOptions, fixture.serverOptions.withPolicy(AccessPolicy.ZERO_COPY));
    Transfer<Receipt> put = put("k", 9);
    step();
    assertThat(refusal(put).rule()).contains(Rule.WOULD_COPY);
    assertThat(fixture.serverMemory.allocationCount()).isZero();
  }

  @Test
  void anIdleConnectionStaysAndOneWhosePeerStopsReadingIsClosed() {
    join(fixture.clientOptions, fixture.serverOptions);
    passMinutes(client, 60);
    passMinutes(server, 60);
    Transfer<Receipt> put = put("k", 9 * MIB);
    for (int i = 0; i < 3; i++) { // Slow is not stalled.
      step();
      passMinutes(client, 1);
      passMinutes(server, 1);
    }
    assertThat(client.isOpen() && server.isOpen()).isTrue();
    passMinutes(client, 1);
    passMinutes(server, 1);
    assertThat(refusal(put)).hasMessage("CONNECTION_STALLED: the peer read nothing for 60000 ms");
    assertThat(server.isOpen()).as("nothing came inside a tensor").isFalse();
    assertThat(fixture.serverMemory.reservedBytes()).isZero();
  }

  @Test
  void aConnectionHasATimerOnlyWhileThePeerOwesSomething() {
    join(fixture.clientOptions, fixture.serverOptions);
    assertThat(server.runScheduledPendingTasks()).isEqualTo(-1);
    Transfer<Receipt> put = put("k", 3 * MIB);
    step();
    assertThat(server.runScheduledPendingTasks()).isPositive();

    finish(put);
    passMinutes(server, 1);

    assertThat(server.runScheduledPendingTasks()).isEqualTo(-1);
  }

  private static void passMinutes(End end, int minutes) {
    for (int i = 0; i < 4 * minutes; i++) {
      end.advanceTimeBy(15, TimeUnit.SECONDS);
      end.runPendingTasks();
    }
  }
}
