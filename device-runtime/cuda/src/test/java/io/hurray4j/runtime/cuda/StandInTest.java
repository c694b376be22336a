package io.hurray4j.runtime.cuda;

import static jcuda.driver.CUresult.CUDA_ERROR_INVALID_CONTEXT;
import static jcuda.driver.JCudaDriver.cuMemAlloc;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.DeviceException;
import io.hurray4j.runtime.cuda.standin.Child;
import io.hurray4j.runtime.cuda.standin.Scope;
import io.hurray4j.runtime.cuda.standin.StandIn;
import io.hurray4j.runtime.spi.Fence;
import io.hurray4j.runtime.spi.Memory;
import io.hurray4j.runtime.spi.Queue;
import io.hurray4j.runtime.spi.Step;
import java.io.IOException;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The other tests are worth only as much as the stand-in is strict. */
@ExtendWith(StandIn.class)
class StandInTest {
  private static final int FRESH = 0xCD;
  private static final byte[] ONES = {1};

  private Scope scope;
  private Memory memory;

  @BeforeEach
  void open() {
    scope = new Scope();
    memory = scope.allocate(64);
  }

  @AfterEach
  void close() {
    scope.close();
  }

  private static void assertViolation(Runnable misuse, String what) {
    assertThatThrownBy(misuse::run).isInstanceOf(DeviceException.class);
    assertThat(StandIn.violations()).singleElement().asString().contains(what);
  }

  @Test
  void deviceMemoryIsPoisonedBarelyAlignedAndOutOfTheHostsReach() throws IOException {
    assertThat(scope.read(memory, 0, 64)).containsOnly(FRESH);
    assertThat(memory.address() % 512).isEqualTo(256);
    assertThat(Files.readAllLines(Path.of("/proc/self/maps")))
        .filteredOn(
            line -> {
              String[] range = line.split("[- ]", 3);
              return Long.parseUnsignedLong(range[0], 16) <= memory.address()
                  && memory.address() < Long.parseUnsignedLong(range[1], 16);
            })
        .singleElement()
        .asString()
        .contains(" ---");
  }

  /** A fuzz campaign frees more buffers than a process may have mappings. */
  @Test
  void freedPinnedMemoryLeavesNoMapping() throws IOException {
    Path maps = Path.of("/proc/self/maps");
    int before = Files.readAllLines(maps).size();
    for (int i = 0; i < 1000; i++) {
      scope.driver.allocate(MemoryClass.HOST_PINNED, 64).free();
    }

    assertThat(Files.readAllLines(maps).size()).isLessThan(before + 100);
  }

  @Test
  void aCopyWithinHostMemoryHasRunWhenItReturns() {
    Memory pinned = scope.allocate(MemoryClass.HOST_PINNED, 4);
    scope.queue.fill(pinned, 0, 4, new byte[] {9});
    scope.write(pinned, Scope.counting(3));

    assertThat(pinned.map(0, 4, false).toArray(ValueLayout.JAVA_BYTE)).containsExactly(1, 2, 3, 9);
  }

  @Test
  void workRunsOnlyWhenItIsWaitedFor() {
    Queue producer = scope.newQueue();
    producer.fill(memory, 0, 64, ONES);
    Fence fence = scope.keep(producer.record());
    producer.fill(memory, 0, 64, new byte[] {2});

    assertThat(scope.read(memory, 0, 64)).containsOnly(FRESH);
    scope.queue.waitFor(fence);
    assertThat(scope.read(memory, 0, 64)).containsOnly(1);
    producer.synchronize();
    assertThat(scope.read(memory, 0, 64)).containsOnly(2);
  }

  @Test
  void workRunsOnceItsEventHasBeenPolledForAWhile() {
    Memory pinned = scope.allocate(MemoryClass.HOST_PINNED, 1);
    scope.queue.fill(pinned, 0, 1, ONES);
    Fence fence = scope.keep(scope.queue.record());

    assertThat(List.of(fence.isDone(), fence.isDone(), fence.isDone())).containsOnly(false);
    assertThat(pinned.map(0, 1, false).toArray(ValueLayout.JAVA_BYTE)).containsOnly(FRESH);
    while (!fence.isDone()) {
      LockSupport.parkNanos(1_000_000);
    }
    assertThat(pinned.map(0, 1, false).toArray(ValueLayout.JAVA_BYTE)).containsOnly(1);
  }

  @Test
  void aCallNeedsACurrentContext() {
    assertThat(cuMemAlloc(new DevicePointer(), 64)).isEqualTo(CUDA_ERROR_INVALID_CONTEXT);
    assertThat(StandIn.violations()).containsExactly("cuMemAlloc: no context is current");
  }

  @Test
  void reportsAFreeBeforePendingWorkAndASecondFree() {
    Memory early = scope.driver.allocate(MemoryClass.STANDARD, 64);
    scope.queue.fill(early, 0, 64, ONES);
    early.free();

    assertViolation(scope.queue::synchronize, "work touches memory that is freed");
    assertViolation(early::free, "not the start of a live allocation");
  }

  /** The lengths past 4 GiB would fit if anything on the way cut them to 32 bits. */
  @Test
  void checksBoundsAndOverlap() {
    long huge = (1L << 32) + 8;
    Memory other = scope.allocate(64);
    assertViolation(() -> scope.queue.fill(memory, 1, 64, ONES), "out of bounds");
    assertViolation(() -> scope.queue.fill(memory, 0, huge, ONES), "out of bounds");
    assertViolation(() -> scope.queue.copy(memory, 0, other, 0, huge), "out of bounds");
    assertViolation(() -> scope.queue.copy(memory, 0, memory, 8, 9), "overlap");
  }

  @Test
  void checksEachAccessOfAKernel() {
    scope.queue.fill(memory, 0, 72, Scope.counting(8));
    assertViolation(scope.queue::synchronize, "out of bounds");

    Step.Operand misaligned = new Step.Operand(memory.address() + 4, 0, 0);
    scope.queue.launch(scope.compile(new Step.Fill(misaligned, 1, 1, ONES)), List.of());
    assertViolation(scope.queue::synchronize, "misaligned");
  }

  /** Peer access is never switched off again, so this needs a new process. */
  @Test
  void anotherDevicesKernelNeedsPeerAccess() throws IOException {
    try (Child child = new Child()) {
      child.ask("use " + scope.driver.uuid());
      child.ask("allocate");

      assertThat(child.ask("fill-from 0")).isEqualTo("ok");
      assertThat(child.ask("fill-from 1")).endsWith("without peer access");
    }
  }

  @Test
  void refusesWhatWasDestroyed() {
    Queue queue = scope.driver.newQueue();
    Fence fence = queue.record();
    fence.close();
    queue.close();

    assertViolation(fence::synchronize, "not a live EVENT");
    assertViolation(queue::synchronize, "not a live STREAM");
  }

  @Test
  void countsWhatIsLive() {
    int before = StandIn.live().get("memory");
    scope.allocate(1);

    assertThat(StandIn.live()).containsEntry("memory", before + 1);
  }
}
