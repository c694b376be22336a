package io.hurray4j.runtime.internal.queue;

import io.hurray4j.runtime.internal.ownership.DriverResource;
import io.hurray4j.runtime.internal.ownership.RefCounted;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Numbers one stream's operations, and keeps what each of them needs until it is known to have run.
 *
 * <p>An operation is numbered and given to the driver under this object's lock. A wait or a fence
 * takes its number under the same lock, so it never stands for an operation that the driver has not
 * seen. The lock is not held across a wait.
 */
public final class PendingWork {
  /** Memory that keeps count of the operations that use it. */
  public interface Counted {
    /** Counts an operation in, by 1, or out, by -1. */
    void countWork(int change);
  }

  private record Operation(long number, List<? extends RefCounted> held) {}

  private final Deque<Operation> operations = new ArrayDeque<>();
  // Held while references go, so that a wait never returns before another thread has let them go.
  private final Object retiring = new Object();
  private volatile long last;
  private volatile long retired;

  /**
   * Runs {@code submit}, which gives an operation to the driver, and returns its number.
   *
   * @param held what it needs; also if it throws, since the driver may have enqueued part of it
   */
  public synchronized long add(List<? extends RefCounted> held, Runnable submit) {
    long number = last + 1;
    operations.add(new Operation(number, held));
    last = number;
    held.forEach(RefCounted::retain);
    countWork(held, 1);
    submit.run();
    return number;
  }

  /** Gives {@code fence} the number of the last operation that the driver has seen. */
  public synchronized <T> T mark(LongFunction<T> fence) {
    return fence.apply(last);
  }

  /**
   * Runs {@code wait}, which blocks until the driver's queue is empty, and retires what has run.
   */
  public void awaitAll(Runnable wait) {
    long upTo = mark(number -> number);
    wait.run();
    retire(upTo);
  }

  /** Lets go of what the operations up to {@code number} held, which are known to have run. */
  public void retire(long number) {
    synchronized (retiring) {
      for (Operation done = nextDone(number); done != null; done = nextDone(number)) {
        countWork(done.held, -1);
        done.held.forEach(held -> DriverResource.destroyQuietly(held::release));
      }
      retired = Math.max(retired, number);
    }
  }

  private synchronized @Nullable Operation nextDone(long number) {
    return operations.isEmpty() || operations.element().number > number
        ? null
        : operations.remove();
  }

  private static void countWork(List<? extends RefCounted> held, int change) {
    for (RefCounted one : held) {
      if (one instanceof Counted counted) {
        counted.countWork(change);
      }
    }
  }

  /** Returns the number of the newest operation, which may still be on its way to the driver. */
  public long last() {
    return last;
  }

  /** Returns how many operations are not known to have run. */
  public long count() {
    long done = retired;
    return last - done;
  }

  public boolean hasRun(long number) {
    return retired >= number;
  }

  public boolean holdsAny(Predicate<RefCounted> which) {
    synchronized (retiring) {
      synchronized (this) {
        return operations.stream().flatMap(operation -> operation.held.stream()).anyMatch(which);
      }
    }
  }
}
