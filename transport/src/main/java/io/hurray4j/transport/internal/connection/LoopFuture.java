package io.hurray4j.transport.internal.connection;

import io.netty.util.concurrent.BlockingOperationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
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

  /** Returns what is thrown at an event loop that would wait for a future which it completes. */
  public static BlockingOperationException wouldBlock() {
    return new BlockingOperationException(
        "waiting here would block the event loop that has to give the answer; chain to the"
            + " future instead, or wait on another thread");
  }

  private void requireCanWait() {
    if (!isDone() && inEventLoop.getAsBoolean()) {
      throw wouldBlock();
    }
  }

  @Override
  public <U> CompletableFuture<U> newIncompleteFuture() {
    return new LoopFuture<>(inEventLoop);
  }

  @Override
  public T join() {
    requireCanWait();
    return super.join();
  }

  @Override
  public T get() throws InterruptedException, ExecutionException {
    requireCanWait();
    return super.get();
  }

  @Override
  public T get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    requireCanWait();
    return super.get(timeout, unit);
  }
}
