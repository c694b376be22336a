package io.hurray4j.transport.internal.connection;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.runtime.Tensor;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The threads that wait for devices and files, so that no event loop has to. */
public final class Workers {
  private static final Set<CompletableFuture<Void>> PENDING = ConcurrentHashMap.newKeySet();
  private static final Executor POOL = createPool();

  private Workers() {}

  private static Executor createPool() {
    int threads = Math.max(4, Runtime.getRuntime().availableProcessors());
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            threads,
            threads,
            10,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            Thread.ofPlatform().name("hurray4j-worker-", 1).daemon().factory());
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  @SuppressWarnings("UndefinedEquals") // A future is equal only to itself.
  static void run(Runnable work) {
    CompletableFuture<Void> done = new CompletableFuture<>();
    PENDING.add(done);
    POOL.execute(
        () -> {
          try {
            work.run();
          } finally {
            PENDING.remove(done);
            done.complete(null);
          }
        });
  }

  /**
   * Runs what may call a driver's free, which can wait for the device: here, unless on Netty's
   * thread.
   */
  public static void free(Runnable close) {
    if (Thread.currentThread() instanceof FastThreadLocalThread) {
      run(close);
    } else {
      close.run();
    }
  }

  /** Closes tensors, as {@link #free} does those that are not in ordinary host memory. */
  public static void close(List<Tensor> tensors) {
    for (Tensor tensor : tensors) {
      List<BufferHandle> handles = tensor.descriptor().buffers();
      if (handles.isEmpty() || handles.getFirst().isPlainHostMemory()) {
        tensor.close();
      } else {
        free(tensor::close);
      }
    }
  }

  /** Waits a while for the work begun so far, so that what a closed connection held is free. */
  public static void awaitPending() {
    CompletableFuture.allOf(PENDING.toArray(CompletableFuture<?>[]::new))
        .completeOnTimeout(null, 5, TimeUnit.SECONDS)
        .join();
  }
}
