package io.hurray4j.runtime.cuda;

import static java.util.concurrent.CompletableFuture.supplyAsync;
import static jcuda.driver.CUresult.CUDA_ERROR_NOT_SUPPORTED;
import static jcuda.driver.CUresult.CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.runtime.cuda.standin.Raw;
import io.hurray4j.runtime.cuda.standin.StandIn;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The stand-in holds callers to cuda.h in the calls that share memory, and during a capture. */
@ExtendWith(StandIn.class)
class StandInSharingTest {
  private static final long UNIT = 2 << 20;

  private Raw cuda;

  @BeforeEach
  void open() {
    cuda = new Raw();
  }

  @AfterEach
  void close() {
    cuda.close();
  }

  private void assertViolation(String what, String function, long... arguments) {
    assertThat(cuda.code(function, arguments)).isNotZero();
    assertThat(StandIn.violations()).singleElement().asString().contains(what);
  }

  @Test
  void checksEachStepOfAMapping() {
    long result = cuda.struct(0, 0);
    long notExportable = cuda.struct(1, 0, 1, 0, 0, 0, 0, 0);
    long access = cuda.struct(1, 0, 3);
    assertViolation("granularity", "cuMemCreate", result, UNIT + 4096, notExportable, 0);
    long handle = cuda.get("cuMemCreate", 2 * UNIT, notExportable, 0);
    assertViolation("this type", "cuMemExportToShareableHandle", result, handle, 1, 0);

    long address = cuda.get("cuMemAddressReserve", 2 * UNIT, UNIT, 0, 0);
    assertViolation("not a whole mapping", "cuMemSetAccess", address, 2 * UNIT, access, 1);
    assertViolation("must be 0", "cuMemMap", address, UNIT, UNIT, handle, 0);
    assertViolation("not reserved", "cuMemMap", address + UNIT, 2 * UNIT, 0, handle, 0);
    assertThat(cuda.code("cuMemMap", address, UNIT, 0, handle, 0))
        .isEqualTo(CUDA_ERROR_NOT_SUPPORTED);
    cuda.call("cuMemMap", address, 2 * UNIT, 0, handle, 0);
    assertViolation("mapped already", "cuMemMap", address, 2 * UNIT, 0, handle, 0);
    cuda.call("cuMemRelease", handle);
    assertViolation("not a live HANDLE", "cuMemRelease", handle);

    cuda.call("cuMemsetD8Async", address, 1, 1, 0);
    assertViolation("no access", "cuStreamSynchronize", 0);
    assertViolation("not the start of a live allocation", "cuMemFree_v2", address);
    assertViolation("not a whole mapping", "cuMemUnmap", address, UNIT);
    assertViolation("still mapped", "cuMemAddressFree", address, 2 * UNIT);

    cuda.call("cuMemSetAccess", address, 2 * UNIT, access, 1);
    cuda.call("cuMemsetD8Async", address, 1, 1, 0);
    cuda.call("cuMemUnmap", address, 2 * UNIT);
    assertViolation("freed", "cuStreamSynchronize", 0);
    assertViolation("not a whole reservation", "cuMemAddressFree", address, UNIT);
    cuda.call("cuMemAddressFree", address, 2 * UNIT);
  }

  @Test
  void aQueryOnAnotherThreadBreaksACapture() {
    long stream = cuda.get("cuStreamCreate", 1);
    long event = cuda.get("cuEventCreate", 0);
    cuda.call("cuStreamBeginCapture_v2", stream, 0);
    supplyAsync(
            () -> {
              try (Raw other = new Raw()) {
                return other.code("cuEventQuery", event);
              }
            },
            task -> new Thread(task).start())
        .join();

    assertThat(cuda.code("cuStreamEndCapture", stream, cuda.struct(0, 0)))
        .isEqualTo(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    assertThat(StandIn.violations()).containsExactly("cuEventQuery: a capture forbids this call");
    cuda.call("cuEventDestroy_v2", event);
    cuda.call("cuStreamDestroy_v2", stream);
  }

  @Test
  void countsCalls() {
    StandIn.calls();
    cuda.call("cuMemFree_v2", cuda.get("cuMemAlloc_v2", 1));
    cuda.call("cuMemFree_v2", cuda.get("cuMemAlloc_v2", 1));

    assertThat(StandIn.calls()).containsEntry("cuMemAlloc", 2).containsEntry("cuMemFree", 2);
    assertThat(StandIn.calls()).doesNotContainKey("cuMemAlloc");
  }
}
