package io.hurray4j.transport.internal.connection;

import io.netty.util.concurrent.BlockingOperationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;

/**
 * A future that an event loop completes. Waiting for it on that loop throws instead of blocking the
 * loop for good, as with Netty's own futures; and so does waiting for one that is chained to it.
 */
public final class LoopFuture<T> extends CompletableFuture<T> {
  private final BooleanSupplier inEventLoop;

  public LoopFuture(BooleanSupplier inEventLoop) {
    this.inEventLoop = inEventLoop;
  }

  /** Throws if waiting for {@code future} would block the thread that has to complete it. */
  public static void requireCanWait(Future<?> future, BooleanSupplier inEventLoop) {
    if (!future.isDone() && inEventLoop.getAsBoolean()) {
      throw new BlockingOperationException(
          "waiting here would block the event loop that has to give the answer; chain to the"
              + " future instead, or wait on another thread");
    }
  }

  @Override
  public <U> CompletableFuture<U> newIncompleteFuture() {
    return new LoopFuture<>(inEventLoop);
  }

  @Override
  public T join() {
    requireCanWait(this, inEventLoop);
    return super.join();
  }

  @Override
  public T get() throws InterruptedException, ExecutionException {
    requireCanWait(this, inEventLoop);
    return super.get();
  }

  @Override
  public T get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    requireCanWait(this, inEventLoop);
    return super.get(timeout, unit);
  }
}
