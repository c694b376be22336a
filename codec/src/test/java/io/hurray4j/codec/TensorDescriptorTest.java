package io.hurray4j.codec;

import static io.hurray4j.codec.Faults.assertFault;
import static io.hurray4j.codec.Faults.faultOf;
import static io.hurray4j.codec.Faults.hex;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TensorDescriptorTest {
  private static final String MATRIX =
      "48525259 0100 3d000000 00000000 03 01 02000000 0300000000000000 0400000000000000"
          + " 0000000000000000 01 3000000000000000 40000000 00000000";

  @Test
  void theCommonCaseIsOneLine() {
    TensorDescriptor matrix = TensorDescriptor.of(ElementType.FLOAT32, 3, 4);
    assertThat(matrix.encode()).isEqualTo(hex(MATRIX));
    assertThat(matrix).hasToString("float32 [3, 4] row_major");
    assertThat(TensorDescriptor.decode(hex("ffff" + MATRIX + "ff"), 2)).isEqualTo(matrix);
  }

  @ParameterizedTest
  @CsvSource({
    "BOOL, 9, 2",
    "UINT2, 5, 2",
    "INT4, 3, 2",
    "FLOAT6_E2M3, 1, 3",
    "FLOAT6_E3M2, 5, 6",
    "COMPLEX128, 3, 48",
    "FLOAT32, 0, 0"
  })
  void worksOutTheBufferSize(ElementType.Named type, long elements, long bytes) {
    assertThat(TensorDescriptor.of(type, elements).buffers())
        .containsExactly(BufferHandle.cpu(bytes, 64));
  }

  @Test
  void theElementCountMayPass64BitsWhileTheBytesDoNot() {
    assertThat(
            TensorDescriptor.of(ElementType.BOOL, 1L << 33, 1L << 33).buffers().get(0).byteSize())
        .isEqualTo(1L << 63);
    assertThat(faultOf(() -> TensorDescriptor.of(ElementType.UINT8, 1L << 32, 1L << 32)).rule())
        .isEqualTo(Rule.BUFFER_TOO_SMALL);
  }

  @Test
  void aCutAnywhereNamesWhereTheInputEnds() {
    byte[] whole = hex(MATRIX);
    for (int length = 0; length < whole.length; length++) {
      byte[] cut = Arrays.copyOf(whole, length);
      assertFault(Rule.DESCRIPTOR_TRUNCATED, length, () -> TensorDescriptor.decode(cut, 0));
    }
  }

  @Test
  void aHugeDeclaredLengthIsRefusedUnread() {
    byte[] bytes = hex(MATRIX.replace("3d000000", "ffffffff"));
    assertFault(Rule.LIMIT_EXCEEDED, 6, () -> TensorDescriptor.decode(bytes, 0));
  }

  @Test
  void aNewerMinorVersionKeepsItsUnknownTail() {
    byte[] bytes = hex(MATRIX.replace("0100 3d", "0107 40") + "aabbcc");
    TensorDescriptor descriptor = TensorDescriptor.decode(bytes, 0);
    assertThat(descriptor.minorVersion()).isEqualTo(7);
    assertThat(descriptor.encode()).isEqualTo(bytes);
    assertThat(descriptor.withBuffers(handle -> handle.withAlignment(4096)).encode())
        .endsWith(hex("00100000 00000000 aabbcc"));
    assertThat(descriptor.toBuilder().build().encode()).isEqualTo(hex(MATRIX));
  }

  @Test
  void negativeStridesMoveTheFirstElement() {
    TensorDescriptor flipped =
        TensorDescriptor.builder(ElementType.FLOAT32, Shape.of(3, 4))
            .layout(new Layout.Strided(List.of(-4L, 1L)))
            .build();
    assertThat(flipped.byteOffset()).isEqualTo(32);
    assertThat(flipped.buffers().get(0).byteSize()).isEqualTo(48);
  }

  @Test
  void sizesSparseAndQuantizationBuffers() {
    TensorDescriptor descriptor =
        TensorDescriptor.builder(ElementType.INT8, Shape.of(4, 5))
            .layout(new Layout.Csr(5))
            .quantization(new Quantization.PerChannel(1, 4, OptionalInt.of(3)))
            .placement(DeviceTag.CUDA, SyncMode.EVENT, MemoryClass.STANDARD)
            .build();
    assertThat(descriptor.buffers())
        .extracting(BufferHandle::byteSize)
        .containsExactly(5L, 40L, 40L, 20L, 20L);
    assertThat(descriptor.buffers()).extracting(BufferHandle::alignment).containsOnly(4096L);
  }

  @Test
  void asksForASizeThatTheFieldsLeaveOpen() {
    DescriptorBuilder builder =
        TensorDescriptor.builder(ElementType.FLOAT32, Shape.of(Shape.DYNAMIC, 4));
    assertThatThrownBy(builder::build).hasMessageContaining("set its bufferSize");
    assertThat(builder.bufferSize(0, 64).build()).hasToString("float32 [?, 4] row_major");
  }

  @Test
  void refusesFieldsThatTheWireCannotHold() {
    DescriptorBuilder builder = TensorDescriptor.builder(ElementType.FLOAT32, Shape.of(4, 4));
    assertFault(Rule.RANK_MISMATCH, 44, builder.layout(new Layout.Strided(List.of(1L)))::build);
    assertFault(
        Rule.FIELD_OUT_OF_RANGE, 44, builder.layout(new Layout.Hilbert((1L << 32) + 2))::build);
    assertFault(Rule.RANK_TOO_LARGE, 16, () -> Shape.of(new long[65]));
  }

  @Test
  void aTileOfTheLargestSizeIsNotADynamicOne() {
    Layout tiled =
        new Layout.Tiled(Shape.of(-1L), Layout.ROW_MAJOR, new Layout.Strided(List.of(1L)));
    assertThat(
            TensorDescriptor.builder(ElementType.UINT8, Shape.of(1))
                .layout(tiled)
                .build()
                .buffers())
        .containsExactly(BufferHandle.cpu(-1L, 64));
  }

  @Test
  void parametersMayFollowAnyNumberOfPrivateBuffers() {
    TensorDescriptor descriptor =
        TensorDescriptor.builder(ElementType.INT8, Shape.of(3))
            .layout(new Layout.Private(0xF0, 1, OpaqueBytes.copyOf(new byte[0])))
            .quantization(new Quantization.PerChannel(0, 2, OptionalInt.empty()))
            .bufferSize(0, 5)
            .bufferSize(1, 6)
            .build();

    assertThat(descriptor.buffers())
        .extracting(BufferHandle::byteSize)
        .containsExactly(5L, 6L, 12L);
  }

  @Test
  void badFieldsAreRefusedBeforeSizesAreWorkedOutFromThem() {
    DescriptorBuilder builder = TensorDescriptor.builder(ElementType.INT8, Shape.of(4));

    assertFault(
        Rule.TILE_SIZE_ZERO,
        36,
        builder.layout(new Layout.Tiled(Shape.of(0), Layout.ROW_MAJOR, Layout.ROW_MAJOR))::build);
    assertFault(Rule.RANK_MISMATCH, 36, builder.layout(new Layout.Morton(List.of(2L, 2L)))::build);
  }
}
