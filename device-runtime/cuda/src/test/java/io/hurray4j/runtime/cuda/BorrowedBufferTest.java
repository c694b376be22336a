package io.hurray4j.runtime.cuda;

import static io.hurray4j.codec.ElementType.UINT8;
import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Device;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceBuffer.MapMode;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceStream;
import io.hurray4j.runtime.StableSlot;
import io.hurray4j.runtime.View;
import io.hurray4j.runtime.cuda.standin.StandIn;
import io.hurray4j.runtime.interop.DeviceLoan;
import io.hurray4j.runtime.interop.DeviceQuota;
import io.hurray4j.runtime.interop.DeviceSharing;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A buffer of eights, and a second mapping of it as its receiver would have. */
@ExtendWith(StandIn.class)
class BorrowedBufferTest {
  private static final int SIZE = 4096;

  private final CompletableFuture<Thread> releasedOn = new CompletableFuture<>();
  private DeviceContext context;
  private DeviceSharing sender;
  private DeviceBuffer sent;
  private DeviceQuota.Mapping mapping;
  private DeviceBuffer borrowed;

  @BeforeEach
  void lend() {
    context = Device.first(DeviceTag.CUDA).open();
    sender = DeviceSharing.forPeer(context, 1 << 30, 16);
    sent = sender.context().allocate(UINT8, SIZE);
    sent.fill(8);
    context.synchronize();
    DeviceLoan loan = DeviceLoan.of(sent, Runnable::run);
    mapping =
        DeviceQuota.within(context, 1 << 30)
            .map(
                loan.sharedRange().segment().descriptor(),
                MemoryClass.STANDARD,
                loan.segmentBytes(),
                true);
    borrowed =
        mapping.borrow(
            loan.sharedRange().offset(),
            sent.handle(),
            () -> releasedOn.complete(Thread.currentThread()));
    loan.release();
  }

  @AfterEach
  void close() {
    borrowed.close();
    releasedOn.join();
    mapping.unmap();
    sent.close();
    sender.context().close();
    context.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"set", "array", "bytes", "buffer", "map", "slot"})
  void everyWayOfWritingLeavesTheSendersBytesAndReachesEveryAlias(String way) {
    try (DeviceStream side = context.newStream();
        DeviceBuffer alias = borrowed.shareOn(side);
        DeviceBuffer second = borrowed.subBuffer(UINT8, 1, 1);
        Bytes one = Bytes.copyOf(new byte[] {1});
        DeviceBuffer oneOnDevice = context.allocate(UINT8, 1);
        StableSlot slot = context.newSlot()) {
      oneOnDevice.fill(1);
      switch (way) {
        case "set" -> borrowed.set(1, 1);
        case "array" -> second.copyFrom(new byte[] {1});
        case "bytes" -> second.copyFrom(one);
        case "buffer" -> second.copyFrom(oneOnDevice);
        case "map" -> {
          try (View view = second.mapToHost(MapMode.WRITE)) {
            view.byteBuffer().put((byte) 1);
          }
        }
        default -> {
          slot.place(second);
          slot.view(UINT8, 1).fill(1);
        }
      }
      context.synchronize();
      assertThat(new long[] {alias.getLong(0), alias.getLong(1), alias.getLong(SIZE - 1)})
          .containsExactly(8, 1, 8);
      assertThat(sent.getLong(1)).isEqualTo(8);
    }
  }

  @Test
  void readingCopiesNothingAndAnAddressForWritingDoes() {
    long live = context.liveCount();
    long lent = borrowed.unsafeReadOnlyAddress();
    assertThat(borrowed.getLong(0)).isEqualTo(8);
    assertThat(context.liveCount()).isEqualTo(live);

    assertThat(borrowed.unsafeAddress())
        .isNotEqualTo(lent)
        .isEqualTo(borrowed.unsafeReadOnlyAddress());
    assertThat(borrowed.getLong(0)).isEqualTo(8);
    assertThat(context.liveCount()).isEqualTo(live + 1);
  }

  @Test
  void workThatHasRunReadiesALoanAndEndsALeaseOnTheCallersThread() {
    // From here the stream may have work that the runtime does not know of, so it has to ask.
    var unused =
        context.stream().unsafeHandle() + borrowed.unsafeReadOnlyAddress() + sent.unsafeAddress();

    DeviceLoan output = DeviceLoan.polling(sent, Runnable::run);
    assertThat(output.whenReady()).isCompleted();
    output.release();

    borrowed.close();
    assertThat(releasedOn).isCompletedWithValue(Thread.currentThread());
  }
}
