package io.hurray4j.transport;

import static io.hurray4j.transport.Fixture.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.internal.connection.ProcessBudget;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.util.concurrent.AbstractScheduledEventExecutor;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * An event loop that polls rings, or the sockets of peers that have none, still behaves as an event
 * loop.
 */
@EnabledOnOs(OS.LINUX)
class RingPollingTest {
  @RegisterExtension final Fixture fixture = new Fixture();
  @TempDir Path directory;
  private TransportOptions serverOptions = fixture.serverOptions.withPolling(true);

  private final EventLoopGroup loop = Fixture.loops(true, 1);

  @BeforeEach
  void stopTheLoopLater() {
    fixture.closeLater(() -> loop.shutdownGracefully(0, 5, TimeUnit.SECONDS).sync());
  }

  private TensorServer listen(Address address) throws Exception {
    return fixture.listen(address, serverOptions.withEventLoops(loop));
  }

  /** Connects to a pipeline of our handler between these two. */
  private TensorClient connect(ChannelHandler behind, ChannelHandler... ahead) throws Exception {
    Address.Unix address = Fixture.socketIn(directory);
    DomainSocketAddress socket = new DomainSocketAddress(address.path());
    SideChannelListener sideChannels = fixture.closeLater(SideChannelListener.open(address));
    new ServerBootstrap()
        .group(loop)
        .channel(EpollServerDomainSocketChannel.class)
        .childHandler(
            Fixture.initializer(
                channel ->
                    channel
                        .pipeline()
                        .addLast(ahead)
                        .addLast(HurrayHandler.server(serverOptions, sideChannels), behind)))
        .bind(socket)
        .sync();
    return fixture.closeLater(TensorClient.connect(address, fixture.clientOptions));
  }

  private TensorClient connectLocally(boolean withRings) throws Exception {
    Address address = listen(Fixture.socketIn(directory)).address();
    return fixture.closeLater(
        TensorClient.connect(address, fixture.clientOptions.withSharedMemory(withRings)));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aLoopWithAHotConnectionServesItsOtherChannels(boolean withRings) throws Exception {
    TensorClient hot = connectLocally(withRings);
    TensorClient other = fixture.connect(listen(Fixture.LOOPBACK));
    assertThat(ProcessBudget.RINGS.used() > 0).isEqualTo(withRings);
    CompletableFuture<Void> served =
        CompletableFuture.runAsync(
            () -> {
              for (int i = 0; i < 500; i++) {
                other.ping().join();
              }
            },
            Thread.ofPlatform().daemon()::start);
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(30);
    while (!served.isDone() && System.nanoTime() < deadline) {
      hot.ping().join();
    }
    assertThat(served).isCompleted();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anIdleConnectionTakesNoCpu(boolean withRings) throws Exception {
    TensorClient client = connectLocally(withRings);
    await(() -> pollsDuring(client, 2000));
    long thread = loop.submit(() -> Thread.currentThread().threadId()).get();
    await(
        () -> {
          long earlier = ManagementFactory.getThreadMXBean().getThreadCpuTime(thread);
          LockSupport.parkNanos(200_000_000);
          return ManagementFactory.getThreadMXBean().getThreadCpuTime(thread) == earlier;
        });
    client.ping().join();
  }

  @Test
  void aPipelineWithAHandlerAheadHasNoRingsAndDoesNotPoll() throws Exception {
    TensorClient client =
        connect(new ChannelInboundHandlerAdapter(), new ChannelInboundHandlerAdapter());
    assertThat(pollsDuring(client, 100)).isFalse();
    assertThat(ProcessBudget.RINGS.used()).isZero();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theApplicationsLoopsDoNotPollUnlessAskedAndStillShareMemory(boolean ownPipeline)
      throws Exception {
    serverOptions = fixture.serverOptions;
    TensorClient client =
        ownPipeline ? connect(OwnPipeline.taking(tensor -> {})) : connectLocally(true);
    assertThat(pollsDuring(client, 100)).isFalse();
    assertThat(ProcessBudget.RINGS.used()).isZero();
    assertThat(client.put("k", fixture.tensor(client.allocator(), new byte[9])).join().path())
        .isEqualTo(TransferPath.SHARED_MEMORY);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void ourOwnLoopsPollUnlessThatIsSwitchedOff(boolean switchedOff) throws Exception {
    TransportOptions options = fixture.serverOptions;
    TensorClient client =
        fixture.connect(
            fixture.listen(
                Fixture.socketIn(directory), switchedOff ? options.withPolling(false) : options));
    assertThat(ProcessBudget.RINGS.used() == 0).isEqualTo(switchedOff);
    assertThat(client.put("k", fixture.tensor(client.allocator(), new byte[9])).join().path())
        .isEqualTo(TransferPath.SHARED_MEMORY);
  }

  @Test
  void aClientPollsItsSocketExceptWhileThatIsPaused() throws Exception {
    Address address =
        fixture.listen(Fixture.socketIn(directory), serverOptions.withPolling(false)).address();
    TransportOptions options = fixture.clientOptions.withEventLoops(loop).withPolling(true);
    TensorClient client = fixture.closeLater(TensorClient.connect(address, options));
    assertThat(client.eventLoop()).isSameAs(loop.next());
    client.setPollingPaused(true);
    assertThat(pollsDuring(client, 100)).isFalse();
    client.setPollingPaused(false);
    await(() -> pollsDuring(client, 100));
  }

  /** Returns whether the loop ran a poller while it answered these pings. */
  private boolean pollsDuring(TensorClient client, int pings) {
    // Netty numbers a loop's scheduled tasks, and a poller is one that schedules itself anew.
    long before = scheduledTasks();
    for (int i = 0; i < pings; i++) {
      client.ping().join();
    }
    return scheduledTasks() > before + 1;
  }

  private long scheduledTasks() {
    Callable<Long> count =
        () -> {
          loop.schedule(() -> {}, 1, TimeUnit.DAYS).cancel(false);
          Field next = AbstractScheduledEventExecutor.class.getDeclaredField("nextTaskId");
          next.setAccessible(true);
          return next.getLong(loop.next());
        };
    return loop.submit(count).syncUninterruptibly().getNow();
  }

  @Test
  void aChannelThatMovesToAnotherLoopTakesItsRingAlong() throws Exception {
    EventLoopGroup other = Fixture.loops(true, 1);
    fixture.closeLater(() -> other.shutdownGracefully(0, 5, TimeUnit.SECONDS).sync());
    CompletableFuture<Channel> accepted = new CompletableFuture<>();
    AtomicInteger onOtherThreads = new AtomicInteger();
    ChannelHandler taking =
        new SimpleChannelInboundHandler<ReceivedTensor>() {
          @Override
          protected void channelRead0(ChannelHandlerContext ctx, ReceivedTensor received) {
            accepted.complete(ctx.channel());
          }
        };
    ConnectionObserver observer =
        new ConnectionObserver() {
          @Override
          public void onReceived(Peer peer, String key, TransferPath path, long bytes) {
            if (accepted.isDone() && !accepted.join().eventLoop().inEventLoop()) {
              onOtherThreads.incrementAndGet();
            }
          }
        };
    serverOptions = serverOptions.withObserver(observer);
    TensorClient client = connect(taking);
    Tensor tensor = fixture.tensor(client.allocator(), Fixture.random(9));
    for (int move = 0; move < 4; move++) {
      for (int i = 0; i < 500; i++) {
        client.put("k", tensor).get(20, TimeUnit.SECONDS);
      }
      accepted.join().deregister().sync();
      (move % 2 == 0 ? other : loop).register(accepted.join()).sync();
    }
    assertThat(onOtherThreads).hasValue(0);
  }

  @Test
  void switchingAutoReadOffStopsTheRingAndLosesNothing() throws Exception {
    AtomicInteger next = new AtomicInteger();
    TensorClient client = connect(new Hesitant(next));
    Tensor tensor = fixture.tensor(client.allocator(), Fixture.random(9));
    Random random = new Random(1);
    List<Transfer<Receipt>> unanswered = new ArrayList<>();
    for (int i = 0; i < 4000; i++) {
      unanswered.add(client.put(Integer.toString(i), tensor));
      if (random.nextInt(4) == 0) {
        for (Transfer<Receipt> put : unanswered) {
          put.get(20, TimeUnit.SECONDS);
        }
        unanswered.clear();
      }
    }
    client.close();
    assertThat(next).hasValue(4000);
  }

  /** Now and then stops reading for a moment, or reads by request; and refuses what is amiss. */
  private static final class Hesitant extends SimpleChannelInboundHandler<ReceivedTensor> {
    private final Random random = new Random(2);
    private final AtomicInteger next;
    private boolean hasRead;
    private boolean stopped;

    Hesitant(AtomicInteger next) {
      this.next = next;
    }

    @Override
    protected void channelRead0(ChannelHandlerContext ctx, ReceivedTensor received) {
      assertThat(stopped).as("a tensor came while nothing was to be read").isFalse();
      assertThat(received.key()).isEqualTo(Integer.toString(next.getAndIncrement()));
      hasRead = true;
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext ctx) {
      if (!hasRead || (ctx.channel().config().isAutoRead() && random.nextInt(50) > 0)) {
        return;
      }
      hasRead = false;
      stopped = true;
      ctx.channel().config().setAutoRead(false);
      Runnable goOn =
          () -> {
            stopped = false;
            if (random.nextBoolean()) {
              ctx.read();
            } else {
              ctx.channel().config().setAutoRead(true);
            }
          };
      var unused = ctx.executor().schedule(goOn, 500, TimeUnit.MICROSECONDS);
    }
  }
}
