package io.hurray4j.runtime.internal.device;

import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceEvent;
import io.hurray4j.runtime.DeviceException;
import io.hurray4j.runtime.DeviceStream;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.ExportedBuffer;
import io.hurray4j.runtime.internal.ownership.Daemons;
import io.hurray4j.runtime.internal.ownership.DriverResource;
import io.hurray4j.runtime.internal.ownership.RefCounted;
import io.hurray4j.runtime.internal.ownership.Reference;
import io.hurray4j.runtime.internal.queue.PendingWork;
import io.hurray4j.runtime.spi.Queue;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@link DeviceStream}: a driver's queue, and the references that its pending work
 * holds. Those go when a wait, or a fence that a background thread polls, shows that they have run.
 *
 * <p>The lock of its {@link PendingWork} is the stream's. No stream's lock is taken while another's
 * is held, and none is held across a wait.
 */
public final class DefaultDeviceStream implements DeviceStream {
  private static final int MAX_PENDING = 4096;
  private static final long POLL_MILLIS = 10;
  private static final ScheduledExecutorService TIMER = Daemons.timer("hurray4j-device-timer");
  // A thread for each poll that is running, since one stream's driver call can block for long.
  private static final Executor POLLERS = Daemons.cachedPool("hurray4j-device-poller");

  private final DefaultDeviceContext context;
  private final Reference<DriverResource<Queue>> queue;
  private final PendingWork pending = new PendingWork();
  private final StreamWaiter waiter = new StreamWaiter();
  private CompletableFuture<Void> lastWait = StreamWaiter.DONE;
  private long lastWaitNumber;
  private volatile boolean exposed;
  private volatile boolean hasFailed;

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
    if (pending.count() >= MAX_PENDING) {
      synchronize();
    }
    synchronized (pending) {
      Queue open = openQueue();
      if (!polling) {
        polling = true;
        pollLater(null);
      }
      return pending.add(held, () -> work.accept(open));
    }
  }

  private Queue openQueue() {
    if (closing) {
      throw new IllegalStateException("the stream is closed");
    }
    return queue.peek().value();
  }

  boolean holdsMemoryOf(DefaultDeviceContext owner) {
    return pending.holdsAny(
        held ->
            held instanceof DeviceAllocation allocation
                && allocation.owner().context().isKinOf(owner));
  }

  /** Returns the number of the newest operation. */
  long last() {
    return pending.last();
  }

  @Override
  public DefaultDeviceEvent record() {
    return pending.mark(
        number -> new DefaultDeviceEvent(context.driver(), openQueue().record(), this, number));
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
    return exposed || pending.count() > 0;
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

  /**
   * Returns a future that completes, on any thread, when all the work so far has run.
   *
   * @param pollNanos how long this thread may poll, which spares short work a second thread
   */
  CompletableFuture<Void> whenDone(long pollNanos) {
    if (!mayBeBusy()) {
      return StreamWaiter.DONE;
    }
    DefaultDeviceEvent marker;
    CompletableFuture<Void> done = new CompletableFuture<>();
    synchronized (pending) {
      if (closing) {
        return destroyed;
      } else if (!exposed && lastWaitNumber == last()) {
        return lastWait;
      }
      marker = record();
      lastWait = done;
      lastWaitNumber = last();
    }
    waiter.add(marker, done, pollNanos);
    return done;
  }

  /** Retires the work so far on this thread if it has run, and otherwise as soon as it has. */
  void retirePromptly() {
    try {
      var unused = whenDone(1);
    } catch (DeviceException leftForTheNextWait) {
      // That wait retires the work, or reports why it cannot.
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
    if (other.equals(this) || closing || !other.mayBeBusy()) {
      return;
    }
    DefaultDeviceEvent marker;
    synchronized (other.pending) {
      marker = other.closing ? null : other.record();
    }
    if (marker == null) {
      other.awaitDestroyed();
    } else {
      try (marker) {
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
    noteFailureOf(() -> queue.use(open -> pending.awaitAll(open.value()::synchronize)));
    DeviceException failed = seenByOther.getAndSet(null);
    if (failed != null) {
      throw failed;
    }
  }

  /** Runs a wait for this stream's work. */
  void noteFailureOf(Runnable wait) {
    try {
      wait.run();
    } catch (DeviceException failed) {
      hasFailed = true;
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

  /**
   * Returns whether an operation is known to have run. After a failure only the driver knows
   * whether this thread has been told of it, so none is.
   */
  boolean hasRun(long number) {
    return pending.hasRun(number) && !hasFailed;
  }

  /** Waits for one operation, also if the stream has closed since. */
  void await(long number) {
    try {
      if (!hasRun(number)) {
        synchronize();
      }
    } catch (IllegalStateException closed) {
      if (!pending.hasRun(number)) {
        throw closed;
      }
    }
  }

  /** Lets go of what the operations up to {@code number} held, which are known to have run. */
  void retire(long number) {
    pending.retire(number);
  }

  private void pollLater(@Nullable DefaultDeviceEvent marker) {
    var unused =
        TIMER.schedule(
            () -> POLLERS.execute(() -> poll(marker)), POLL_MILLIS, TimeUnit.MILLISECONDS);
  }

  private void poll(@Nullable DefaultDeviceEvent previous) {
    DefaultDeviceEvent marker = previous;
    try {
      if (marker != null && marker.isDone()) {
        marker.close();
        marker = null;
      }
      synchronized (pending) {
        polling = pending.count() > 0 && !closing;
        if (polling) {
          pollLater(marker == null ? record() : marker);
          return;
        }
      }
    } catch (RuntimeException leftForTheNextWait) {
      synchronized (pending) {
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
    boolean wasClosing;
    synchronized (pending) {
      wasClosing = closing;
      closing = true;
    }
    if (wasClosing) {
      awaitDestroyed();
      return;
    }
    try {
      synchronize();
      destroyed.complete(null);
      queue.close();
    } catch (RuntimeException | Error reportedOnce) {
      destroyed.completeExceptionally(reportedOnce);
      synchronize();
      queue.close();
      throw reportedOnce;
    } finally {
      context.forget(this); // Only now, since the context's own waits cover the streams it knows.
    }
  }

  /** Waits for the thread that is closing the stream, which reports any failure. */
  private void awaitDestroyed() {
    destroyed.exceptionally(failure -> null).join();
  }

  @Override
  public String toString() {
    return "DeviceStream[" + context.device() + ", " + pending.count() + " pending]";
  }
}
