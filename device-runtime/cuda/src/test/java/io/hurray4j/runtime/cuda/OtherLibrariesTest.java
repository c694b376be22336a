package io.hurray4j.runtime.cuda;

import static io.hurray4j.codec.ElementType.UINT8;
import static java.util.concurrent.CompletableFuture.runAsync;
import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.runtime.Device;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceStream;
import io.hurray4j.runtime.cuda.standin.Raw;
import io.hurray4j.runtime.cuda.standin.StandIn;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;

/** The runtime beside code that calls the driver itself, as PyTorch and a user's kernels do. */
@ExtendWith(StandIn.class)
@Timeout(60)
class OtherLibrariesTest {
  private static DeviceContext open() {
    return Device.first(DeviceTag.CUDA).open();
  }

  @Test
  void neitherOurPollerNorAnotherThreadsCallsBreakACapture() {
    try (Raw cuda = new Raw();
        DeviceContext context = open()) {
      long stream = cuda.get("cuStreamCreate", 1);
      cuda.call("cuStreamBeginCapture_v2", stream, 0);
      runAsync(
              () -> {
                try (DeviceBuffer buffer = context.allocate(UINT8, 64)) {
                  assertThat(buffer.getLong(0)).isZero();
                  buffer.fill(1);
                }
                while (context.liveCount() > 0) { // Only the poller can find that it has run.
                  LockSupport.parkNanos(1_000_000);
                }
              },
              task -> new Thread(task).start())
          .join();

      long graph = cuda.struct(0, 0);
      cuda.call("cuStreamEndCapture", stream, graph);
      StandIn.expectLeakOf("graph");
      cuda.call("cuStreamDestroy_v2", stream);
    }
  }

  @Test
  void aCallLeavesTheThreadsCaptureModeAsItWas() {
    try (Raw cuda = new Raw();
        DeviceContext context = open()) {
      context.stream().synchronize();

      assertThat(cuda.get("cuThreadExchangeStreamCaptureMode")).as("global").isZero();
    }
  }

  @Test
  void workOnTheNativeHandleIsOrderedWithACopyOnAnotherStream() {
    try (Raw cuda = new Raw();
        DeviceContext context = open();
        DeviceStream other = context.newStream();
        DeviceBuffer source = context.allocate(UINT8, 64);
        DeviceBuffer allocated = context.allocate(UINT8, 64);
        DeviceBuffer target = allocated.shareOn(other)) {
      cuda.call("cuMemsetD8Async", source.unsafeAddress(), 7, 64, source.stream().unsafeHandle());
      target.copyFrom(source);

      assertThat(target.getLong(63)).isEqualTo(7);
    }
  }

  @Test
  void aClosedBufferOutlastsWorkOnTheNativeHandle() {
    try (Raw cuda = new Raw();
        DeviceContext context = open()) {
      long stream = context.stream().unsafeHandle();
      try (DeviceBuffer buffer = context.allocate(UINT8, 64)) {
        long address = buffer.unsafeAddress();
        cuda.sleep(stream, 100);
        cuda.call("cuMemsetD8Async", address, 7, 64, stream);
      }
      context.trim(); // If that freed it, the stand-in would report the write.
      context.synchronize();

      assertThat(context.liveCount()).isZero();
    }
  }
}
