package io.hurray4j.workers;

import io.hurray4j.transport.AbandonableFuture;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.workers.WakeupRelay.Waiter;
import io.netty.util.concurrent.BlockingOperationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The future of a pool's call. The first thread that blocks on it can be woken by a {@link
 * WakeupRelay}; any other is woken as on every future.
 */
final class CallFuture extends AbandonableFuture<NamedTensors> {
  private final AtomicReference<@Nullable Waiter> firstWaiter = new AtomicReference<>();
  private final BooleanSupplier inEventLoop;

  /** A future that may not be waited for on a thread where {@code inEventLoop} holds. */
  CallFuture(BooleanSupplier inEventLoop) {
    this.inEventLoop = inEventLoop;
  }

  @Override
  protected void beforeWaiting() {
    if (inEventLoop.getAsBoolean()) {
      throw new BlockingOperationException(
          "waiting here would block the event loop of one of the pool's workers; chain to the"
              + " future instead, or wait on another thread");
    }
  }

  /** Leaves the waking of the thread that is blocked now, if there is one, to {@code relay}. */
  void wakeBy(WakeupRelay relay) {
    Waiter waiter = firstWaiter.get();
    if (waiter != null) {
      relay.add(waiter);
    }
  }

  @Override
  public NamedTensors join() {
    try (Waiter waiter = newWaiter()) {
      if (waiter != null) {
        waiter.awaitUninterruptibly();
      }
    }
    return super.join();
  }

  @Override
  public NamedTensors get() throws InterruptedException, ExecutionException {
    try (Waiter waiter = newWaiter()) {
      if (waiter != null) {
        waiter.await(Long.MAX_VALUE, TimeUnit.NANOSECONDS);
      }
    }
    return super.get();
  }

  @Override
  public NamedTensors get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    try (Waiter waiter = newWaiter()) {
      if (waiter == null) {
        return super.get(timeout, unit);
      }
      waiter.await(timeout, unit);
    }
    return super.get(0, unit);
  }

  // Waking a virtual thread only queues a task, so a relay would save nothing.
  private @Nullable Waiter newWaiter() {
    if (isDone() || Thread.currentThread().isVirtual()) {
      return null;
    }
    beforeWaiting();
    Waiter waiter = new Waiter();
    if (!firstWaiter.compareAndSet(null, waiter)) {
      return null;
    }
    addListener((outputs, failure) -> waiter.wakeUnlessInRelay());
    return waiter;
  }

  /** Counts the blocked thread too, which keeps an abandoned stage from cancelling the call. */
  @Override
  public int getNumberOfDependents() {
    Waiter waiter = firstWaiter.get();
    return super.getNumberOfDependents() + (waiter != null && waiter.isWaiting() ? 1 : 0);
  }
}
