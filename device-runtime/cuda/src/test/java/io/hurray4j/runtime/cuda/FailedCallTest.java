package io.hurray4j.runtime.cuda;

import static jcuda.driver.CUresult.CUDA_ERROR_ECC_UNCORRECTABLE;
import static jcuda.driver.CUresult.CUDA_ERROR_OUT_OF_MEMORY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.DeviceException;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.cuda.standin.Scope;
import io.hurray4j.runtime.cuda.standin.StandIn;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.spi.Driver;
import io.hurray4j.runtime.spi.Fence;
import io.hurray4j.runtime.spi.Memory;
import io.hurray4j.runtime.spi.Segments;
import io.hurray4j.runtime.spi.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import jcuda.driver.JCudaDriver;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(StandIn.class)
class FailedCallTest {
  private static final int ERROR = CUDA_ERROR_ECC_UNCORRECTABLE;
  private static final String FAILED = " failed: CUDA_ERROR_ECC_UNCORRECTABLE";

  /** Makes every call there is. */
  private static void useEverything(List<Driver> devices) {
    try (Scope scope = new Scope(devices.get(0));
        Scope other = new Scope(devices.get(1))) {
      Memory memory = scope.allocate(MemoryClass.PEER, 64);
      Memory slot = scope.allocate(MemoryClass.HOST_PINNED, 8);
      Memory managed = scope.allocate(MemoryClass.UNIFIED, 64);
      for (int length = 1; length <= 16; length *= 2) {
        scope.queue.fill(memory, 0, 64, Scope.counting(length));
      }
      scope.place(slot, memory.address());
      Step.Operand first = new Step.Operand(slot.address(), 0, 0);
      Step.Operand second = new Step.Operand(slot.address(), 16, 0);
      scope.queue.launch(
          scope.compile(
              new Step.Fill(first, 1, 2, new byte[] {9}), new Step.Copy(first, second, 1, 3)),
          List.of());
      scope.queue.copy(memory, 0, managed, 0, 64);
      Fence fence = scope.keep(scope.queue.record());
      assertThat(fence.isDone()).isFalse();
      scope.newQueue().waitFor(fence);
      fence.synchronize();
      Segments segments = scope.driver.segments();
      Segments.Created created = segments.create(MemoryClass.PEER, segments.granularity());
      scope.keep(created.memory());
      try {
        scope.keep(
            segments.map(
                created.descriptor(), MemoryClass.STANDARD, segments.granularity(), false));
      } finally {
        Libc.close(created.descriptor());
      }
      Memory far = other.allocate(64);
      other.queue.copy(memory, 0, far, 0, 64);
      assertThat(other.read(far, 16, 4)).containsExactly(9, 9, 3, 4);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "cuDriverGetVersion",
        "cuInit",
        "cuDeviceGetCount",
        "cuDeviceGet",
        "cuDeviceGetName",
        "cuDeviceGetUuid",
        "cuDeviceTotalMem",
        "cuDeviceGetAttribute",
        "cuDeviceCanAccessPeer",
        "cuDevicePrimaryCtxRetain",
        "cuCtxEnablePeerAccess",
        "cuMemAlloc",
        "cuMemHostAlloc",
        "cuMemAllocManaged",
        "cuStreamCreate",
        "cuStreamWaitEvent",
        "cuMemsetD8Async",
        "cuMemsetD16Async",
        "cuMemsetD32Async",
        "cuMemcpyAsync",
        "cuMemcpyPeerAsync",
        "cuModuleLoadData",
        "cuModuleGetFunction",
        "cuLaunchKernel",
        "cuGraphCreate",
        "cuGraphAddKernelNode",
        "cuGraphInstantiateWithFlags",
        "cuGraphLaunch",
        "cuEventCreate",
        "cuEventRecord",
        "cuEventQuery",
        "cuEventSynchronize",
        "cuStreamSynchronize",
        "cuMemGetAllocationGranularity",
        "cuMemCreate",
        "cuMemAddressReserve",
        "cuMemMap",
        "cuMemSetAccess",
        "cuMemExportToShareableHandle",
        "cuMemImportFromShareableHandle"
      })
  void eachFailureNamesTheCallLeaksNothingAndLeavesTheDeviceUsable(String function) {
    for (int skip = 0; ; skip++) {
      StandIn.fail(function, skip, ERROR);
      int modules = StandIn.live().getOrDefault("module", 0);
      List<List<Driver>> found = new ArrayList<>();
      Throwable thrown =
          catchThrowable(
              () -> {
                found.add(CudaBackend.findDevices());
                useEverything(found.getFirst());
              });
      if (thrown == null) {
        assertThat(skip).as("calls made").isPositive();
        return;
      }
      assertThat(thrown).isInstanceOf(DeviceException.class).hasMessage(function + FAILED);
      useEverything(found.isEmpty() ? CudaBackend.findDevices() : found.getFirst());
      assertThat(StandIn.live()).containsEntry("module", modules + 1);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "cuMemFree, memory",
    "cuMemFreeHost, memory",
    "cuMemRelease, handle",
    "cuMemAddressFree, reservation",
    "cuStreamDestroy, stream",
    "cuEventDestroy, event",
    "cuGraphExecDestroy, executable",
    "cuGraphDestroy, graph"
  })
  void aFailedReleaseKeepsOnlyThatThing(String function, String kind) {
    StandIn.fail(function, 0, ERROR);
    StandIn.expectLeakOf(kind);

    assertThatThrownBy(() -> useEverything(new CudaBackend().load())).hasMessage(function + FAILED);
    useEverything(new CudaBackend().load());
  }

  /** A failed pop leaves the context on its thread, so this has a thread of its own. */
  @ParameterizedTest
  @ValueSource(
      strings = {"cuCtxPushCurrent", "cuThreadExchangeStreamCaptureMode", "cuCtxPopCurrent"})
  void aFailedSwitchOfContextUndoesTheCall(String function) {
    Driver driver = StandIn.device(0);
    StandIn.fail(function, 0, ERROR);

    var allocation =
        CompletableFuture.supplyAsync(
            () -> driver.allocate(MemoryClass.STANDARD, 64), task -> new Thread(task).start());

    assertThatThrownBy(allocation::join).cause().hasMessage(function + FAILED);
    useEverything(new CudaBackend().load());
  }

  @Test
  void failedWorkSurfacesAtTheNextWait() {
    try (Scope scope = new Scope()) {
      Memory memory = scope.allocate(64);
      StandIn.failWork(ERROR);
      scope.queue.fill(memory, 0, 64, new byte[1]);
      assertThatThrownBy(scope.queue::synchronize).hasMessage("cuStreamSynchronize" + FAILED);

      StandIn.failWork(ERROR);
      scope.queue.fill(memory, 0, 64, new byte[1]);
      Fence fence = scope.keep(scope.queue.record());
      assertThatThrownBy(fence::synchronize).hasMessage("cuEventSynchronize" + FAILED);
    }
  }

  @ParameterizedTest
  @EnumSource(MemoryClass.Named.class)
  void exhaustedMemoryIsRefusedUntilSomeIsFreed(MemoryClass memoryClass) {
    Driver driver = StandIn.device(1);
    long most = driver.memoryBytes() / 4 * 3;
    Memory first = driver.allocate(memoryClass, most);

    assertThatThrownBy(() -> driver.allocate(memoryClass, most))
        .isInstanceOf(NoRoomException.class)
        .hasMessageStartingWith("cannot allocate " + most + " bytes of " + memoryClass + " memory")
        .hasMessageContaining(first.isHostVisible() ? "memory:" : "with " + most / 3 + " free")
        .hasMessageMatching(".*: cuMem\\w*Alloc\\w* failed: CUDA_ERROR_OUT_OF_MEMORY");
    first.free();
    driver.allocate(memoryClass, most).free();
  }

  @Test
  void anyCallCanRunOutOfMemory() {
    Driver driver = StandIn.device(0);
    StandIn.fail("cuStreamCreate", 0, CUDA_ERROR_OUT_OF_MEMORY);

    assertThatThrownBy(driver::newQueue)
        .isInstanceOf(NoRoomException.class)
        .hasMessage("no room on Stand-in GPU A: cuStreamCreate failed: CUDA_ERROR_OUT_OF_MEMORY");
  }

  @Test
  void anApplicationMaySwitchJcudasExceptionsOn() {
    List<Driver> devices = new CudaBackend().load();
    JCudaDriver.setExceptionsEnabled(true);
    try {
      useEverything(devices);
      StandIn.fail("cuMemAlloc", 0, ERROR);
      assertThatThrownBy(() -> useEverything(devices)).hasMessage("cuMemAlloc" + FAILED);
    } finally {
      JCudaDriver.setExceptionsEnabled(false);
    }
  }
}
