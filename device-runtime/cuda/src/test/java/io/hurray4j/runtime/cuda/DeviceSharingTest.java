package io.hurray4j.runtime.cuda;

import static io.hurray4j.codec.ElementType.UINT8;
import static io.hurray4j.codec.MemoryClass.STANDARD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Device;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceBuffer.MapMode;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.cuda.standin.StandIn;
import io.hurray4j.runtime.interop.DeviceLoan;
import io.hurray4j.runtime.interop.DeviceSharing;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** A connection's and a store's pool of segments, and the loans of their buffers. */
@ExtendWith(StandIn.class)
class DeviceSharingTest {
  private static final long MIB = 1 << 20;

  private final List<DeviceBuffer> buffers = new ArrayList<>();
  private DeviceContext root;
  private DeviceSharing sharing;

  @BeforeEach
  void open() {
    root = Device.first(DeviceTag.CUDA).open("root", 256 * MIB);
    sharing = DeviceSharing.forPeer(root, 128 * MIB, 1024);
  }

  @AfterEach
  void close() {
    buffers.forEach(DeviceBuffer::close);
    sharing.context().close();
    root.close();
  }

  private DeviceBuffer allocate(long byteSize) {
    buffers.add(sharing.context().allocateUninitialized(UINT8, byteSize, STANDARD, 1));
    return buffers.getLast();
  }

  private static DeviceLoan lend(DeviceBuffer buffer) {
    return DeviceLoan.of(buffer, Runnable::run);
  }

  @Test
  void buffersReserveAboutTheirSize() {
    allocate(2 * MIB);
    assertThat(root.reservedBytes()).isEqualTo(2 * MIB);

    for (int i = 0; i < 200; i++) {
      assertThat(allocate(4096).getLong(4095)).as("a new segment is cleared").isZero();
    }
    assertThat(root.reservedBytes()).isEqualTo(4 * MIB);

    for (int i = 0; i < 40; i++) {
      allocate(2 * MIB);
    }
    assertThat(root.reservedBytes()).isBetween(84 * MIB, 84 * MIB * 5 / 4);
  }

  @Test
  void buffersOfAnySizeAndAlignmentNeverOverlapAndAllRoomReturns() {
    Random random = new Random(17);
    List<DeviceBuffer> live = new ArrayList<>();
    for (int step = 0; step < 2000; step++) {
      if (live.size() > 40 || (!live.isEmpty() && random.nextInt(3) == 0)) {
        live.remove(random.nextInt(live.size())).close();
        continue;
      }
      long alignment = 1L << random.nextInt(22);
      long size = 1 + random.nextLong(1L << random.nextInt(22));
      DeviceBuffer fresh =
          sharing.context().allocateUninitialized(UINT8, size, STANDARD, alignment);
      long start = fresh.unsafeAddress();
      assertThat(start % Math.max(alignment, 4096)).isZero();
      assertThat(live)
          .noneMatch(
              other ->
                  start < other.unsafeAddress() + other.byteSize()
                      && other.unsafeAddress() < start + size);
      live.add(fresh);
    }
    live.forEach(DeviceBuffer::close);
    long reserved = root.reservedBytes();
    allocate(2 * MIB).close();

    assertThat(root.reservedBytes()).as("free ranges have merged").isEqualTo(reserved);
    root.trim();
    assertThat(root.reservedBytes()).isZero();
  }

  @Test
  void aPoolHasItsOwnLimitAndItsIdleSegmentsGiveWayToItsParent() {
    allocate(100 * MIB);
    assertThatThrownBy(() -> allocate(30 * MIB))
        .isInstanceOf(NoRoomException.class)
        .hasMessageStartingWith("'connection's cuda pool' has no room");

    buffers.getFirst().close();
    root.allocateUninitialized(UINT8, 200 * MIB, STANDARD, 1).close();
  }

  @Test
  void aBufferIsCopiedToAndFromEveryClassOfAnotherGpu() {
    DeviceBuffer pooled = allocate(64);
    try (DeviceContext other = Device.all(DeviceTag.CUDA).get(1).open()) {
      for (MemoryClass memoryClass : other.device().memoryClasses()) {
        try (DeviceBuffer far = other.allocate(UINT8, 64, memoryClass)) {
          pooled.fill(5);
          far.copyFrom(pooled);
          assertThat(far.getLong(63)).isEqualTo(5);
          far.fill(6);
          pooled.copyFrom(far);
          assertThat(pooled.getLong(63)).isEqualTo(6);
        }
      }
    }
  }

  @Test
  void aLentRangeCannotBeWrittenButItsNeighbourCan() {
    DeviceBuffer whole = allocate(8192);
    buffers.add(whole.subBuffer(UINT8, 4096, 4096));
    DeviceLoan loan = lend(buffers.getLast());
    whole.set(4095, 1);

    assertThatThrownBy(() -> whole.set(4096, 1)).hasMessageContaining("a peer still holds it");

    CompletableFuture.delayedExecutor(20, TimeUnit.MILLISECONDS).execute(() -> loan.endLease(true));
    whole.fill(2);
    assertThat(whole.getLong(8191)).isEqualTo(2);
  }

  @Test
  void whatAPeerHeldWhenItWasCutOffIsNeverWrittenOrReused() {
    allocate(4096);
    DeviceBuffer buffer = allocate(4096);
    long address = buffer.unsafeAddress();
    lend(buffer).endLease(false);

    assertThatThrownBy(() -> buffer.fill(1)).hasMessageContaining("when its connection ended");
    assertThatThrownBy(() -> buffer.copyFrom(MemorySegment.ofArray(new byte[4096])))
        .isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(() -> buffer.mapToHost(MapMode.WRITE))
        .isInstanceOf(IllegalStateException.class);
    buffer.close();
    assertThat(allocate(4096).unsafeAddress()).isNotEqualTo(address);

    buffers.forEach(DeviceBuffer::close);
    assertThat(root.reservedBytes()).isZero();
  }

  @Test
  void aConnectionsPoolThatHasClosedAllocatesWhereItsPeerCannotSee() {
    assertThat(sharing.owns(allocate(4096))).isTrue();
    sharing.context().close();

    DeviceBuffer late = allocate(4096);
    late.fill(3);
    assertThat(late.getLong(4095)).isEqualTo(3);
    assertThat(sharing.owns(late)).isFalse();
  }

  @Test
  void aStoreErasesWhatItFreesAndDropsASegmentWithItsLastBuffer() {
    sharing.context().close();
    sharing = DeviceSharing.forStore(root, Allocator.global());
    DeviceBuffer kept = allocate(4096);
    DeviceBuffer deleted = allocate(4096);
    long address = deleted.unsafeAddress();
    deleted.fill(9);
    sharing.seal(deleted);
    assertThatThrownBy(() -> deleted.fill(1)).hasMessageContaining("read-only");
    deleted.close();
    root.synchronize();
    root.trim();

    DeviceBuffer next = allocate(4096);
    assertThat(next.unsafeAddress()).isEqualTo(address);
    assertThat(next.getLong(0)).isZero();
    next.close();
    kept.close();
    assertThat(root.reservedBytes()).isZero();
  }
}
