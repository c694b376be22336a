package io.hurray4j.runtime;

import static io.hurray4j.codec.ElementType.INT64;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.codec.DeviceTag;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The zeroing of a new buffer never erases what is written through another way into it. */
class PendingZeroFillTest {
  private final DeviceContext context = Device.first(DeviceTag.CPU).open();
  private final DeviceContext other = context.device().open();

  /** Keeps the stream busy, so that the zeroing of the next buffer has to wait. */
  @BeforeEach
  void stall() {
    try (DeviceBuffer scratch = context.allocate(INT64, 4 << 20)) {
      for (int i = 0; i < 30; i++) {
        scratch.fill(i);
      }
    }
  }

  @AfterEach
  void close() {
    other.close();
    context.close();
  }

  @SuppressWarnings("restricted")
  private static MemorySegment word(long address) {
    return MemorySegment.ofAddress(address).reinterpret(Long.BYTES);
  }

  @Test
  void aWriteThroughTheAddressStays() {
    try (DeviceBuffer buffer = context.allocate(INT64, 1)) {
      word(buffer.unsafeAddress()).set(JAVA_LONG, 0, 7);
      assertThat(buffer.getLong(0)).isEqualTo(7);
    }
  }

  @Test
  void aWriteThroughTheAddressOfAReassignedSubBufferStays() {
    try (DeviceBuffer buffer = context.allocate(INT64, 2);
        DeviceBuffer part = buffer.subBuffer(INT64, 1, 1)) {
      part.reassignTo(other);
      word(part.unsafeAddress()).set(JAVA_LONG, 0, 7);
      assertThat(buffer.getLong(1)).isEqualTo(7);
    }
  }

  @Test
  void aWriteOnAnotherStreamStays() {
    try (DeviceBuffer buffer = context.allocate(INT64, 1);
        DeviceBuffer alias = buffer.shareOn(other.stream())) {
      alias.fill(7);
      other.stream().synchronize();
      assertThat(buffer.getLong(0)).isEqualTo(7);
    }
  }

  @Test
  void aWriteToANewSlotStays() {
    try (StableSlot slot = context.newSlot()) {
      MemorySegment cell = word(slot.unsafeAddress());
      cell.set(JAVA_LONG, 0, 7);
      context.synchronize();
      assertThat(cell.get(JAVA_LONG, 0)).isEqualTo(7);
    }
  }

  @Test
  void aWriteThroughTheAddressInASlotStays() {
    try (StableSlot slot = other.newSlot();
        DeviceBuffer buffer = context.allocate(INT64, 1)) {
      slot.place(buffer);
      other.stream().synchronize();
      word(word(slot.unsafeAddress()).get(JAVA_LONG, 0)).set(JAVA_LONG, 0, 7);
      assertThat(buffer.getLong(0)).isEqualTo(7);
    }
  }
}
