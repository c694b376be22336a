package io.hurray4j.runtime.internal.queue;

import io.hurray4j.runtime.internal.ownership.RefCounted;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Validate;
import org.junit.jupiter.api.Test;

/**
 * Lincheck explores the interleavings of threads that share a stream. Each operation returns what
 * is true in any sequential order, so a race shows as a result that no such order explains.
 */
public class PendingWorkTest {
  private final PendingWork pending = new PendingWork();

  // The driver's queue, which runs nothing until it is waited for.
  private final AtomicLong submitted = new AtomicLong();
  private final AtomicLong run = new AtomicLong();

  private final AtomicLong held = new AtomicLong();
  private volatile boolean freedTooSoon;

  private final class Memory extends RefCounted {
    volatile long position = Long.MAX_VALUE;

    @Override
    protected void free() {
      if (run.get() < position) {
        freedTooSoon = true;
      }
      held.decrementAndGet();
    }
  }

  private long enqueue(Memory memory) {
    held.incrementAndGet();
    long number = pending.add(List.of(memory), () -> memory.position = submitted.incrementAndGet());
    memory.release();
    return number;
  }

  private void runUpTo(long position) {
    run.accumulateAndGet(position, Math::max);
  }

  @Operation
  public void synchronize() {
    pending.awaitAll(() -> runUpTo(submitted.get()));
  }

  @Operation
  public boolean readSeesItsDownload() {
    Memory memory = new Memory();
    if (!pending.hasRun(enqueue(memory))) {
      synchronize();
    }
    return run.get() >= memory.position;
  }

  @Operation
  public boolean waitFreesWhatWasHeld() {
    Memory memory = new Memory();
    enqueue(memory);
    synchronize();
    return memory.referenceCount() == 0;
  }

  @Operation
  public void waitForAFence() {
    long[] fence = pending.mark(number -> new long[] {number, submitted.get()});
    runUpTo(fence[1]);
    pending.retire(fence[0]);
  }

  @Validate
  public void nothingWasFreedTooSoonOrKept() {
    if (freedTooSoon || held.get() != pending.count()) {
      throw new IllegalStateException("freed too soon: " + freedTooSoon + "; held: " + held);
    }
  }

  @Test
  void noInterleavingRetiresWorkThatHasNotRun() {
    new ModelCheckingOptions()
        .threads(2)
        .actorsPerThread(1)
        .actorsBefore(0)
        .actorsAfter(0)
        .iterations(16)
        .invocationsPerIteration(1000)
        .check(PendingWorkTest.class);
  }
}
