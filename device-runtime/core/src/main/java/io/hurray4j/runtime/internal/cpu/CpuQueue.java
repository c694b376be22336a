package io.hurray4j.runtime.internal.cpu;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.hurray4j.runtime.DeviceException;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.spi.Fence;
import io.hurray4j.runtime.spi.Memory;
import io.hurray4j.runtime.spi.Program;
import io.hurray4j.runtime.spi.Queue;
import io.hurray4j.runtime.spi.Step;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Runs work on a thread of its own, which ends when it has been idle for a second. */
final class CpuQueue implements Queue {
  private final ExecutorService worker =
      new ThreadPoolExecutor(
          0,
          1,
          1,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(),
          Thread.ofPlatform().daemon().name("hurray4j-cpu-stream").factory());
  private final AtomicReference<@Nullable DeviceException> failure = new AtomicReference<>();
  // The thread that enqueued failed work is told too, even if another thread's wait came first.
  private final Map<Thread, DeviceException> untold = new ConcurrentHashMap<>();

  private final class Point implements Fence {
    final CompletableFuture<Void> reached = CompletableFuture.runAsync(() -> {}, worker);

    // It leaves a failure in place, so that no poll can hide it from the next wait.
    @Override
    public boolean isDone() {
      boolean done = reached.isDone();
      DeviceException failed = failure.get();
      if (done && failed != null) {
        throw failed;
      }
      return done;
    }

    @Override
    public void synchronize() {
      reached.join();
      DeviceException first = failure.getAndSet(null);
      DeviceException own = untold.remove(Thread.currentThread());
      DeviceException failed = first != null ? first : own;
      if (failed != null) {
        throw failed;
      }
    }

    @Override
    public void close() {}
  }

  private void enqueue(String call, Runnable work) {
    Thread caller = Thread.currentThread();
    worker.execute(
        () -> {
          try {
            work.run();
          } catch (RuntimeException | InternalError e) { // The error is a mapped file that was cut.
            DeviceException failed = new DeviceException(call, e);
            untold.keySet().removeIf(thread -> !thread.isAlive());
            untold.putIfAbsent(caller, failed);
            failure.compareAndSet(null, failed);
          }
        });
  }

  @Override
  public void fill(Memory target, long offset, long byteSize, byte[] pattern) {
    enqueue("fill", () -> repeat(pattern, target.map(offset, byteSize, true)));
  }

  private static void repeat(byte[] pattern, MemorySegment target) {
    if (pattern.length == 1) {
      target.fill(pattern[0]);
      return;
    }
    target.copyFrom(MemorySegment.ofArray(pattern));
    for (long done = pattern.length; done < target.byteSize(); done *= 2) {
      MemorySegment.copy(target, 0, target, done, Math.min(done, target.byteSize() - done));
    }
  }

  @Override
  public void copy(
      Memory source, long sourceOffset, Memory target, long targetOffset, long byteSize) {
    upload(source.map(sourceOffset, byteSize, false), target, targetOffset);
  }

  @Override
  public void upload(MemorySegment source, Memory target, long offset) {
    enqueue("copy", () -> target.map(offset, source.byteSize(), true).copyFrom(source));
  }

  @Override
  public void download(Memory source, long offset, MemorySegment target) {
    enqueue("copy", () -> target.copyFrom(source.map(offset, target.byteSize(), false)));
  }

  @Override
  public void launch(Program program, List<Memory> reached) {
    enqueue("replay", () -> ((CpuDriver.Steps) program).steps().forEach(CpuQueue::run));
  }

  private static void run(Step step) {
    for (long row = 0; row < step.rows(); row++) {
      MemorySegment target = row(step, step.target(), row);
      switch (step) {
        case Step.Fill fill -> repeat(fill.pattern(), target);
        case Step.Copy copy -> target.copyFrom(row(step, copy.source(), row));
      }
    }
  }

  private static MemorySegment row(Step step, Step.Operand operand, long row) {
    long data = Libc.at(operand.slotAddress(), Long.BYTES).get(JAVA_LONG, 0);
    if (data == 0) {
      throw new IllegalStateException("the slot is empty");
    }
    return Libc.at(data + operand.offset() + row * operand.rowStride(), step.rowBytes());
  }

  @Override
  public Fence record() {
    return new Point();
  }

  @Override
  public void waitFor(Fence fence) {
    enqueue("wait", ((Point) fence).reached::join);
  }

  @Override
  public void synchronize() {
    record().synchronize();
  }

  @Override
  public void close() {
    worker.shutdown();
  }
}
