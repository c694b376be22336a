package io.hurray4j.runtime.internal.device;

import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceEvent;
import io.hurray4j.runtime.DeviceException;
import io.hurray4j.runtime.DeviceStream;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.ExportedBuffer;
import io.hurray4j.runtime.internal.ownership.DriverResource;
import io.hurray4j.runtime.internal.ownership.RefCounted;
import io.hurray4j.runtime.internal.ownership.Reference;
import io.hurray4j.runtime.spi.Queue;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@link DeviceStream}: a driver's queue, and the references that its pending work
 * holds. Operations are numbered. Their references go when a wait, or a fence that a background
 * thread polls, shows that they have run.
 *
 * <p>No stream's lock is taken while another's is held, and none is held across a wait.
 */
public final class DefaultDeviceStream implements DeviceStream {
  private static final int MAX_PENDING = 4096;
  private static final long POLL_MILLIS = 10;
  // A thread for each poll that is running, since one stream's driver call can block for long.
  private static final Executor POLLER =
      CompletableFuture.delayedExecutor(
          POLL_MILLIS,
          TimeUnit.MILLISECONDS,
          Executors.newCachedThreadPool(
              Thread.ofPlatform().daemon().name("hurray4j-device-poller").factory()));

  private record Pending(long number, List<? extends RefCounted> held) {}

  private final DefaultDeviceContext context;
  private final Reference<DriverResource<Queue>> queue;
  private final Deque<Pending> pending = new ArrayDeque<>();
  // Held while references go, so that a wait never returns before another thread has let them go.
  private final Object retiring = new Object();
  private final StreamWaiter waiter = new StreamWaiter();
  private CompletableFuture<Void> lastWait = StreamWaiter.DONE;
  private long lastWaitNumber;
  private volatile boolean exposed;
  private volatile long enqueued;
  private volatile long retired;
  private boolean polling;
  private volatile boolean closing;
  private final CompletableFuture<Void> destroyed = new CompletableFuture<>();
  private final AtomicReference<@Nullable DeviceException> seenByOther = new AtomicReference<>();

  DefaultDeviceStream(DefaultDeviceContext context) {
    this.context = context;
    this.queue =
        new Reference<>(new DriverResource<>(context.driver().newQueue(), Queue::close), "stream");
  }

  @Override
  public DefaultDeviceContext context() {
    return context;
  }

  /**
   * Enqueues work, and returns its number.
   *
   * @param held what the work needs, to each of which the caller has a reference
   */
  long enqueue(List<? extends RefCounted> held, Consumer<Queue> work) {
    if (last() - retired >= MAX_PENDING) {
      synchronize();
    }
    synchronized (this) {
      Queue open = openQueue();
      // Held even if the call throws, since a driver may have enqueued part of it.
      held.forEach(RefCounted::retain);
      countWork(held, 1);
      long number = enqueued + 1;
      pending.add(new Pending(number, held));
      enqueued = number;
      if (!polling) {
        polling = true;
        pollLater(null);
      }
      work.accept(open);
      return enqueued;
    }
  }

  private static void countWork(List<? extends RefCounted> held, int change) {
    for (RefCounted one : held) {
      if (one instanceof DeviceAllocation allocation) {
        allocation.countWork(change);
      }
    }
  }

  private Queue openQueue() {
    if (closing) {
      throw new IllegalStateException("the stream is closed");
    }
    return queue.peek().value();
  }

  boolean holdsMemoryOf(DefaultDeviceContext owner) {
    synchronized (retiring) {
      synchronized (this) {
        return pending.stream()
            .flatMap(work -> work.held.stream())
            .anyMatch(
                held ->
                    held instanceof DeviceAllocation allocation
                        && allocation.owner().context().isKinOf(owner));
      }
    }
  }

  /** Returns the number of the newest operation. */
  long last() {
    return enqueued;
  }

  @Override
  public synchronized DefaultDeviceEvent record() {
    return new DefaultDeviceEvent(context.driver(), openQueue().record(), this, enqueued);
  }

  @Override
  public long unsafeHandle() {
    long handle = queue.apply(open -> open.value().nativeHandle());
    if (handle == 0) {
      throw new DeviceUnavailableException(
          "streams on " + context.device().tag() + " have no native handle");
    }
    exposed = true;
    return handle;
  }

  /**
   * Returns whether the application has its handle, and so can enqueue work that is not counted.
   */
  boolean isExposed() {
    return exposed;
  }

  private boolean mayBeBusy() {
    return exposed || last() > retired;
  }

  /** Keeps a reference to {@code memory} until all the work so far has run, if it is still live. */
  void holdUntilDone(RefCounted memory) {
    if (memory.tryRetain()) {
      try {
        enqueue(List.of(memory), ignored -> {});
      } catch (IllegalStateException | DeviceException over) {
        // Closing the stream waits for its work, and work that has failed has ended.
      } finally {
        memory.release();
      }
    }
  }

  /** Returns a future that completes, on any thread, when all the work so far has run. */
  CompletableFuture<Void> whenDone() {
    if (!mayBeBusy()) {
      return StreamWaiter.DONE;
    }
    synchronized (this) {
      if (closing) {
        return destroyed;
      }
      if (exposed || lastWaitNumber != enqueued) {
        lastWait = waiter.add(record());
        lastWaitNumber = enqueued;
      }
      return lastWait;
    }
  }

  @Override
  public void waitFor(DeviceEvent event) {
    DefaultDeviceEvent marker = (DefaultDeviceEvent) event;
    if (marker.isOn(context.driver())) {
      marker.use(fence -> enqueue(List.of(), open -> open.waitFor(fence)));
    } else {
      marker.synchronize();
    }
  }

  /** Makes later work here wait for the work so far on {@code other}. */
  void orderAfter(DefaultDeviceStream other) {
    if (!other.equals(this) && !closing && other.mayBeBusy() && !other.destroyed.isDone()) {
      try (DefaultDeviceEvent marker = other.record()) {
        waitFor(marker);
      }
    }
  }

  @Override
  public DeviceBuffer accept(ExportedBuffer exported) {
    return ((DefaultExportedBuffer) exported).acceptOn(this);
  }

  @Override
  public void synchronize() {
    queue.use(
        open -> {
          long upTo = last();
          open.value().synchronize();
          retire(upTo);
        });
    DeviceException failed = seenByOther.getAndSet(null);
    if (failed != null) {
      throw failed;
    }
  }

  /** Waits for another context's sake. A failure is kept for this stream's own next wait too. */
  void synchronizeForOther() {
    try {
      synchronize();
    } catch (DeviceException failed) {
      seenByOther.set(failed);
      throw failed;
    }
  }

  /** Returns whether an operation is known to have run. */
  boolean hasRun(long number) {
    return retired >= number;
  }

  /** Waits for one operation, also if the stream has closed since. */
  void await(long number) {
    try {
      if (retired < number || seenByOther.get() != null) {
        synchronize();
      }
    } catch (IllegalStateException closed) {
      if (retired < number) {
        throw closed;
      }
    }
  }

  /** Lets go of what the operations up to {@code number} held, which are known to have run. */
  void retire(long number) {
    synchronized (retiring) {
      for (Pending done = nextDone(number); done != null; done = nextDone(number)) {
        countWork(done.held, -1);
        done.held.forEach(held -> DriverResource.destroyQuietly(held::release));
      }
      retired = Math.max(retired, number);
    }
  }

  private synchronized @Nullable Pending nextDone(long number) {
    return pending.isEmpty() || pending.element().number > number ? null : pending.remove();
  }

  private void pollLater(@Nullable DefaultDeviceEvent marker) {
    POLLER.execute(() -> poll(marker));
  }

  private void poll(@Nullable DefaultDeviceEvent previous) {
    DefaultDeviceEvent marker = previous;
    try {
      if (marker != null && marker.isDone()) {
        marker.close();
        marker = null;
      }
      synchronized (this) {
        polling = !pending.isEmpty() && !closing;
        if (polling) {
          pollLater(marker == null ? record() : marker);
          return;
        }
      }
    } catch (RuntimeException leftForTheNextWait) {
      synchronized (this) {
        polling = false;
      }
    }
    if (marker != null) {
      marker.close();
    }
  }

  @Override
  public void close() {
    if (!equals(context.stream())) {
      destroy();
    }
  }

  /** Waits, and destroys the queue. If the work cannot be shown to have ended, its memory stays. */
  void destroy() {
    synchronized (this) {
      if (closing) {
        return;
      }
      closing = true;
    }
    context.forget(this);
    try {
      synchronize();
      destroyed.complete(null);
    } catch (DeviceException reportedOnce) {
      destroyed.completeExceptionally(reportedOnce);
      synchronize();
      queue.close();
      throw reportedOnce;
    }
    queue.close();
  }

  @Override
  public String toString() {
    return "DeviceStream[" + context.device() + ", " + (last() - retired) + " pending]";
  }
}
