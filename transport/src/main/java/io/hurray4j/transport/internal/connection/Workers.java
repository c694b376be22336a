package io.hurray4j.transport.internal.connection;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.interop.DeviceSharing;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.internal.ThreadExecutorMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The threads that wait for devices, files and clocks, so that no event loop has to. */
public final class Workers {
  // An idle thread keeps our class loader alive.
  private static final long IDLE_SECONDS = 2;
  private static final int THREADS = Math.max(4, Runtime.getRuntime().availableProcessors());
  private static final Set<CompletableFuture<Void>> PENDING = ConcurrentHashMap.newKeySet();
  private static final Executor WAITERS = newPool("worker", THREADS, new LinkedBlockingQueue<>());
  // Apart from the waiters, so that a slow device cannot hold up a store.
  private static final Executor COPIERS = newPool("copier", THREADS, new LinkedBlockingQueue<>());
  private static final ScheduledThreadPoolExecutor TIMER = newTimer();

  private Workers() {}

  /** Returns a pool of daemon threads that end when they are idle, and so needs no closing. */
  public static ThreadPoolExecutor newPool(
      String role, int threads, BlockingQueue<Runnable> queue) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            threads, threads, IDLE_SECONDS, TimeUnit.SECONDS, queue, daemons(role));
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  private static ScheduledThreadPoolExecutor newTimer() {
    ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, daemons("timer"));
    timer.setRemoveOnCancelPolicy(true);
    timer.setKeepAliveTime(IDLE_SECONDS, TimeUnit.SECONDS);
    timer.allowCoreThreadTimeOut(true);
    return timer;
  }

  private static ThreadFactory daemons(String role) {
    return Thread.ofPlatform().name("hurray4j-" + role + "-", 1).daemon().factory();
  }

  /** Runs work that waits for a device or a file. */
  public static void run(Runnable work) {
    runOn(WAITERS, work);
  }

  /** Runs work that copies much host memory. */
  public static void copy(Runnable work) {
    runOn(COPIERS, work);
  }

  /** Runs {@code task}, which must not block, after a delay. No event loop's sleep pays for it. */
  public static Future<?> schedule(Runnable task, long delay, TimeUnit unit) {
    return TIMER.schedule(task, delay, unit);
  }

  /** Runs work in a pool so that {@link #awaitPending} knows of it. */
  @SuppressWarnings("UndefinedEquals") // A future is equal only to itself.
  static void runOn(Executor pool, Runnable work) {
    CompletableFuture<Void> done = new CompletableFuture<>();
    PENDING.add(done);
    pool.execute(
        () -> {
          try {
            work.run();
          } finally {
            PENDING.remove(done);
            done.complete(null);
          }
        });
  }

  /** Returns the Netty executor that owns this thread, whatever factory made it; or null. */
  public static @Nullable EventExecutor currentExecutor() {
    return CallerThread.usesNetty() ? ThreadExecutorMap.currentExecutor() : null;
  }

  /** Runs what may call a driver's free, which can wait: here, unless on a thread of Netty's. */
  public static void free(Runnable close) {
    if (currentExecutor() != null) {
      run(close);
    } else {
      close.run();
    }
  }

  /** Closes tensors, as {@link #free} does those whose memory a driver may have to free. */
  public static void close(List<Tensor> tensors) {
    for (Tensor tensor : tensors) {
      if (closesAtOnce(tensor)) {
        tensor.close();
      } else {
        free(tensor::close);
      }
    }
  }

  private static boolean closesAtOnce(Tensor tensor) {
    List<BufferHandle> handles = tensor.descriptor().buffers();
    return handles.isEmpty()
        || handles.getFirst().isPlainHostMemory()
        || DeviceSharing.closesAtOnce(tensor);
  }

  /** Waits a while for the work begun so far, so that what a closed connection held is free. */
  public static void awaitPending() {
    try {
      CompletableFuture.allOf(PENDING.toArray(CompletableFuture<?>[]::new))
          .get(5, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException stillBusy) {
      // It frees what it holds when it ends.
    }
  }
}
