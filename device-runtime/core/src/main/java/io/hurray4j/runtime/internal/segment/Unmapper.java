package io.hurray4j.runtime.internal.segment;

import io.hurray4j.runtime.internal.ownership.DriverResource;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The thread that unmaps and erases segments, in order. A driver may wait there for all of the
 * device's work, and a segment's last buffer is often closed on an event loop.
 */
public final class Unmapper {
  private static final Executor THREAD =
      new ThreadPoolExecutor(
          0,
          1,
          10,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(),
          Thread.ofPlatform().daemon().name("hurray4j-device-unmapper").factory());

  private static volatile CompletableFuture<Void> last = CompletableFuture.completedFuture(null);

  private Unmapper() {}

  public static synchronized void run(Runnable task) {
    last = CompletableFuture.runAsync(() -> DriverResource.destroyQuietly(task), THREAD);
  }

  /** Waits for the tasks so far, so that their memory is back with the driver. */
  public static void awaitPending() {
    last.join();
  }
}
