package io.hurray4j.codec;

import static io.hurray4j.codec.Faults.faultOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TagsTest {
  @Test
  void memoryClassesComeFromTheirBytes() {
    assertThat(MemoryClass.fromByte(0x00)).isEqualTo(MemoryClass.STANDARD);
    assertThat(MemoryClass.fromByte(0x01)).isEqualTo(MemoryClass.HOST_PINNED);
    assertThat(MemoryClass.fromByte(0x02)).isEqualTo(MemoryClass.UNIFIED);
    assertThat(MemoryClass.fromByte(0x03)).isEqualTo(MemoryClass.PEER);
  }

  @Test
  void memoryClassesGiveTheirBytes() {
    assertThat(MemoryClass.STANDARD.toByte()).isEqualTo(0x00);
    assertThat(MemoryClass.HOST_PINNED.toByte()).isEqualTo(0x01);
    assertThat(MemoryClass.UNIFIED.toByte()).isEqualTo(0x02);
    assertThat(MemoryClass.PEER.toByte()).isEqualTo(0x03);
  }

  @ParameterizedTest
  @CsvSource({
    "0x04, RESERVED_MEMORY_CLASS",
    "0xEF, RESERVED_MEMORY_CLASS",
    "0xFF, INVALID_MEMORY_CLASS"
  })
  void anUnassignedMemoryClassCarriesItsByte(int tag, Rule rule) {
    Finding fault = faultOf(() -> MemoryClass.fromByte(tag));
    assertThat(fault.rule()).isEqualTo(rule);
    assertThat(fault.tagByte()).hasValue(tag);
  }

  @Test
  void onlyThePrivateRangeIsPrivate() {
    assertThat(MemoryClass.STANDARD.isPrivate()).isFalse();
    assertThat(MemoryClass.fromByte(0xF0).isPrivate()).isTrue();
    assertThat(DeviceTag.OPENCL.isPrivate()).isFalse();
    assertThat(DeviceTag.fromByte(0xFE).isPrivate()).isTrue();
    assertThatThrownBy(() -> new MemoryClass.Private(0xEF)).hasMessageContaining("0xF0 to 0xFE");
    assertThatThrownBy(() -> new DeviceTag.Private(0xFF)).hasMessageContaining("0xF0 to 0xFE");
  }

  @Test
  void tagsPrintTheirNames() {
    assertThat(IntStream.of(0, 1, 2, 3, 0xF0).mapToObj(tag -> MemoryClass.fromByte(tag).toString()))
        .containsExactly("standard", "host_pinned", "unified", "peer", "private(0xF0)");
    assertThat(IntStream.range(0, 3).mapToObj(tag -> SyncMode.fromByte(tag).toString()))
        .containsExactly("producer_synced", "event", "consumer_stream");
    assertThat(IntStream.range(0, 9).mapToObj(DeviceTag::fromByte).toList())
        .hasToString("[cpu, cuda, rocm, metal, vulkan, webgpu, hexagon, level_zero, opencl]");
  }

  @Test
  void privateTagsAreEqualByValue() {
    assertThat(MemoryClass.fromByte(0xF3))
        .isEqualTo(new MemoryClass.Private(0xF3))
        .hasSameHashCodeAs(new MemoryClass.Private(0xF3))
        .isNotEqualTo(new MemoryClass.Private(0xF4));
  }

  @Test
  void aSignedByteMeansItsUnsignedValue() {
    assertThat(DeviceTag.fromByte((byte) 0xF0).toByte()).isEqualTo(0xF0);
    assertThat(faultOf(() -> SyncMode.fromByte((byte) 0xFF)).tagByte()).hasValue(0xFF);
    assertThatThrownBy(() -> DeviceTag.fromByte(256)).hasMessageContaining("not a byte");
  }
}
