package io.hurray4j.runtime;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.runtime.interop.HostMemory;
import org.junit.jupiter.api.Test;

class SliceTest {
  @Test
  void sharesTheMemoryUntilEitherSideWritesAndOutlivesTheWhole() {
    try (Allocator allocator = Allocator.host("slices", 1 << 20)) {
      Bytes whole = allocator.allocate(256, 256);
      fill(whole, 1);
      try (Bytes first = whole.slice(0, 64);
          Bytes second = whole.slice(64, 10)) {
        assertThat(allocator.allocationCount()).isOne();
        assertThat(second.alignment()).isEqualTo(64);
        fill(first, 2);
        fill(whole, 3);
        whole.close();
        assertThat(read(first)).hasSize(64).containsOnly(2);
        assertThat(read(second)).hasSize(10).containsOnly(1);
      }
    }
  }

  @Test
  void refusesARangeThatIsMisalignedOrOutside() {
    try (Allocator allocator = Allocator.host("slices", 1 << 20);
        Bytes whole = allocator.allocate(128)) {
      assertThatThrownBy(() -> whole.slice(8, 8)).hasMessageContaining("multiple of 64");
      assertThatThrownBy(() -> whole.slice(64, 65)).isInstanceOf(IndexOutOfBoundsException.class);
      assertThatThrownBy(() -> whole.slice(-64, 1)).isInstanceOf(IndexOutOfBoundsException.class);
    }
  }

  @Test
  void doesNotOfferADedicatedSegmentToPeers() {
    try (Allocator allocator = Allocator.shared("slices", 1 << 20);
        Bytes whole = allocator.allocate(8192);
        Bytes slice = whole.slice(4096, 4096)) {
      HostMemory memory = HostMemory.hold(slice);
      assertThat(memory.sharedRange()).isNull();
      memory.release();
    }
  }

  private static void fill(Bytes bytes, int value) {
    try (View view = bytes.write()) {
      view.segment().fill((byte) value);
    }
  }

  private static byte[] read(Bytes bytes) {
    try (View view = bytes.read()) {
      return view.segment().toArray(JAVA_BYTE);
    }
  }
}
