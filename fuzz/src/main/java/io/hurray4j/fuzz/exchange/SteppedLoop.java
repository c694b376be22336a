package io.hurray4j.fuzz.exchange;

import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.util.concurrent.Ticker;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * An event loop on the caller's thread, which takes a turn only when it is told to. Netty's own
 * {@code ManualIoEventLoop} would not do, since the transport offers it no rings.
 */
final class SteppedLoop extends SingleThreadIoEventLoop {
  /** It moves a little at each reading, since a loop cannot stop while its clock stands still. */
  private static final class Clock implements Ticker {
    private final AtomicLong nanos = new AtomicLong();

    @Override
    public long initialNanoTime() {
      return 0;
    }

    @Override
    public long nanoTime() {
      return nanos.incrementAndGet();
    }

    @Override
    public void sleep(long delay, TimeUnit unit) {
      nanos.addAndGet(unit.toNanos(delay));
    }
  }

  private final Clock clock;
  private final Consumer<SteppedLoop> driver;

  private SteppedLoop(Clock clock, Consumer<SteppedLoop> driver) {
    super(null, (Executor) Runnable::run, EpollIoHandler.newFactory());
    this.clock = clock;
    this.driver = driver;
  }

  /** Runs {@code driver}, which must not throw, as the body of a new loop, and stops that loop. */
  static void drive(Consumer<SteppedLoop> driver) {
    new SteppedLoop(new Clock(), driver).execute(() -> {});
  }

  // Netty's constructor asks too, before there is a clock.
  @Override
  public Ticker ticker() {
    return clock == null ? new Clock() : clock;
  }

  @Override
  protected void run() {
    ioHandler().initialize();
    driver.accept(this);
    var unused = shutdownGracefully(0, 0, TimeUnit.SECONDS);
    super.run();
  }

  /** Runs what is ready now, and returns whether there was anything. */
  boolean turn() {
    boolean ranTasks = runAllTasks();
    execute(() -> {}); // With a task waiting, the loop does not block on its sockets.
    int events = runIo();
    boolean hasMore = pendingTasks() > 1;
    runAllTasks();
    return ranTasks || hasMore || events > 0;
  }

  void advance(long time, TimeUnit unit) {
    clock.sleep(time, unit);
  }
}
