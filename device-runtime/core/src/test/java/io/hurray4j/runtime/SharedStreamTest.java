package io.hurray4j.runtime;

import static io.hurray4j.codec.ElementType.UINT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.runtime.DeviceBuffer.MapMode;
import io.hurray4j.runtime.interop.DeviceLoan;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** One thread is stopped halfway through a call while another uses the same stream. */
class SharedStreamTest {
  private final SlowDevice device = new SlowDevice();
  private final DeviceContext context = device.open();
  private final DeviceBuffer buffer = context.allocate(UINT8, 64);

  @AfterEach
  void close() {
    buffer.close();
    context.close();
  }

  /** Starts a thread, and returns once it has finished or is waiting for another. */
  private static <T> FutureTask<T> start(Callable<T> work) throws InterruptedException {
    FutureTask<T> task = new FutureTask<>(work);
    Thread thread = Thread.ofPlatform().start(task);
    while (thread.getState() == Thread.State.RUNNABLE) {
      Thread.sleep(1);
    }
    return task;
  }

  /** Runs {@code second} as far as it gets while {@code first} is stopped at a queue's method. */
  private void interleave(String method, Runnable first, Runnable second) throws Exception {
    SlowDevice.Stop stop = device.stopAt(method);
    FutureTask<?> stopped = start(Executors.callable(first));
    stop.reached().join();
    FutureTask<?> other = start(Executors.callable(second));
    stop.resume();
    stopped.get();
    other.get();
  }

  @Test
  void aWaitDoesNotVouchForADownloadThatTheDriverHasNotSeen() throws Exception {
    buffer.fill(7);
    try (Bytes host = Bytes.allocate(64)) {
      interleave("download", () -> buffer.copyTo(host), context.stream()::synchronize);
      assertThat(BytesContract.contents(host)).containsOnly(7);
    }
  }

  @Test
  void aWaitDoesNotFreeTheSourceOfAnUploadThatHasNotRun() throws Exception {
    try (Allocator allocator = Allocator.host("source", 1 << 20)) {
      Bytes source = allocator.allocate(64);
      BytesContract.fill(source, 7, AccessPolicy.ZERO_COPY);
      interleave("upload", () -> buffer.copyFrom(source), context.stream()::synchronize);
      BytesContract.fill(source, 9, AccessPolicy.ALLOW_COPY);
      assertThat(buffer.getLong(0)).isEqualTo(7);
      source.close();
    }
  }

  @Test
  void aWriteThatRacesAReassignmentIsSeenOnTheNewStream() throws Exception {
    try (DeviceContext other = device.open();
        DeviceBuffer moved = context.allocate(UINT8, 64)) {
      context.synchronize();
      other.allocate(UINT8, 64).close();
      moved.fill(1);
      interleave("waitFor", () -> moved.reassignTo(other), () -> moved.fill(7));
      assertThat(moved.getLong(0)).isEqualTo(7);
    }
  }

  @Test
  void noWriteSlipsInBetweenAMappingsWaitAndItsView() throws Exception {
    interleave(
        "synchronize",
        () -> buffer.mapToHost(MapMode.READ).close(),
        () -> assertThatThrownBy(() -> buffer.fill(7)).hasMessageContaining("mapped to the host"));
  }

  @Test
  void aCopyThatHasPassedItsChecksDoesNotWriteWhatWasLentMeanwhile() throws Exception {
    CompletableFuture<DeviceLoan> loan = new CompletableFuture<>();
    try (DeviceStream side = context.newStream();
        DeviceBuffer source = context.allocate(UINT8, 64);
        DeviceBuffer onSide = source.shareOn(side)) {
      context.synchronize();
      onSide.fill(7);
      interleave(
          "record",
          () ->
              assertThatThrownBy(() -> buffer.copyFrom(onSide)).hasMessageContaining("being sent"),
          () -> loan.complete(DeviceLoan.of(buffer, Runnable::run)));
      loan.join().release();
      assertThat(buffer.getLong(0)).isZero();
    }
  }

  @Test
  void aContextWaitsForAStreamThatAnotherThreadIsClosing() throws Exception {
    waitsWhileClosing(side -> context.synchronize());
  }

  @Test
  void aSecondCloseOfAStreamWaitsForTheFirst() throws Exception {
    waitsWhileClosing(DeviceStream::close);
  }

  private void waitsWhileClosing(Consumer<DeviceStream> wait) throws Exception {
    DeviceStream side = context.newStream();
    try (DeviceBuffer alias = buffer.shareOn(side)) {
      alias.fill(7);
    }
    interleave(
        "synchronize",
        side::close,
        () -> {
          wait.accept(side);
          assertThat(buffer.getLong(0)).isEqualTo(7);
        });
  }

  @Test
  void aContextGivesUpItsIdleMemoryWhenTheDeviceIsFull() {
    device.freeBytes.set(10 << 20);
    try (DeviceContext other = device.open()) {
      other.allocate(UINT8, 7 << 20).close();
      other.synchronize();
      assertThat(other.reservedBytes()).isPositive();
      context.allocate(UINT8, 7 << 20).close();
      assertThat(other.reservedBytes()).isZero();
    }
  }
}
